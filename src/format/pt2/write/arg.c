/* The schema's Argument. Its kind follows from what the Arg holds. */
#include "format/pt2/write/writer.h"

/* What an argument is, or what all the items of a list are between them. */
enum {
    HAS_NONE = 1 << 0,
    HAS_TENSOR = 1 << 1,
    HAS_INT = 1 << 2,
    HAS_FLOAT = 1 << 3,
    HAS_BOOL = 1 << 4,
    HAS_STRING = 1 << 5,
    HAS_SYM_INT = 1 << 6,
    HAS_SYM_FLOAT = 1 << 7,
    HAS_SYM_BOOL = 1 << 8,
    HAS_OTHER = 1 << 9,
    HAS_VALUE = HAS_TENSOR | HAS_SYM_INT | HAS_SYM_FLOAT | HAS_SYM_BOOL,
};

typedef enum { ITEM_BARE, ITEM_FLOAT, ITEM_NAME, ITEM_SYM, ITEM_SYM_FLOAT, ITEM_OPTIONAL } ItemForm;

typedef struct {
    const char *key;
    int depth;
    unsigned allowed;
    ItemForm form;
} ListKind;

static const ListKind optional_tensors = {"as_optional_tensors", 1, HAS_TENSOR | HAS_NONE,
                                          ITEM_OPTIONAL};

/* The first that fits is taken. Operands of control flow may mix tensors and sizes. */
static const ListKind *const list_kinds[] = {
    &(ListKind){"as_ints", 1, HAS_INT, ITEM_BARE},
    &(ListKind){"as_floats", 1, HAS_INT | HAS_FLOAT, ITEM_FLOAT},
    &(ListKind){"as_bools", 1, HAS_BOOL, ITEM_BARE},
    &(ListKind){"as_strings", 1, HAS_STRING, ITEM_BARE},
    &(ListKind){"as_sym_ints", 1, HAS_INT | HAS_SYM_INT, ITEM_SYM},
    &(ListKind){"as_sym_bools", 1, HAS_BOOL | HAS_SYM_BOOL, ITEM_SYM},
    &(ListKind){"as_sym_floats", 1, HAS_INT | HAS_FLOAT | HAS_SYM_FLOAT, ITEM_SYM_FLOAT},
    &(ListKind){"as_tensors", 1, HAS_VALUE, ITEM_NAME},
    &optional_tensors,
    &(ListKind){"as_int_lists", 2, HAS_INT, ITEM_BARE},
    &(ListKind){"as_float_lists", 2, HAS_INT | HAS_FLOAT, ITEM_FLOAT},
    &(ListKind){"as_nested_tensors", 2, HAS_TENSOR, ITEM_NAME},
};

static unsigned class_of_value(const Value *value) {
    switch (value->type->kind) {
    case TYPE_INT:
        return HAS_SYM_INT;
    case TYPE_FLOAT:
        return HAS_SYM_FLOAT;
    case TYPE_BOOL:
        return HAS_SYM_BOOL;
    default:
        return HAS_TENSOR;
    }
}

static unsigned class_of_kind(ArgKind kind) {
    switch (kind) {
    case ARG_NONE:
        return HAS_NONE;
    case ARG_VALUE:
        return HAS_TENSOR;
    case ARG_INT:
        return HAS_INT;
    case ARG_FLOAT:
        return HAS_FLOAT;
    case ARG_BOOL:
        return HAS_BOOL;
    case ARG_STRING:
        return HAS_STRING;
    default:
        return HAS_OTHER;
    }
}

static unsigned classes_at_depth(const Arg *arg, int depth) {
    if (depth == 0)
        return arg->kind == ARG_VALUE ? class_of_value(arg->use.value) : class_of_kind(arg->kind);
    if (arg->kind != ARG_LIST)
        return HAS_OTHER;
    if (arg->list.count == 0 && depth == 1)
        return class_of_kind(arg->list.item_kind) & ~(HAS_NONE | HAS_OTHER);
    unsigned classes = 0;
    for (int i = 0; i < arg->list.count; i++)
        classes |= classes_at_depth(&arg->list.items[i], depth - 1);
    return classes;
}

static const ListKind *find_list_kind(const Arg *list) {
    unsigned classes[] = {0, classes_at_depth(list, 1), classes_at_depth(list, 2)};
    for (size_t i = 0; i < G_N_ELEMENTS(list_kinds); i++)
        if (!(classes[list_kinds[i]->depth] & ~list_kinds[i]->allowed))
            return list_kinds[i];
    return NULL;
}

static bool is_dict(const Arg *list) {
    const Arg *first = list->list.items;
    return list->list.count % 2 == 1 && first->kind == ARG_RAW &&
           g_str_equal(first->text, DICT_MARK);
}

static const char *list_key(const Arg *list) {
    if (!is_dict(list)) {
        const ListKind *kind = find_list_kind(list);
        return kind ? kind->key : NULL;
    }
    for (int i = 1; i < list->list.count; i += 2)
        if (list->list.items[i].kind != ARG_STRING || !pt2_arg_key(&list->list.items[i + 1]))
            return NULL;
    return "as_string_to_argument";
}

static const char *value_key(const Value *value) {
    if (value->type->kind == TYPE_OPAQUE && g_strcmp0(value->type->label, TOKEN_LABEL) != 0)
        return "as_custom_obj";
    unsigned class = class_of_value(value);
    return class == HAS_SYM_INT     ? "as_sym_int"
           : class == HAS_SYM_FLOAT ? "as_sym_float"
           : class == HAS_SYM_BOOL  ? "as_sym_bool"
                                    : "as_tensor";
}

static bool is_json_object(const char *text) {
    g_autoptr(Pull) pull = pull_from_text(text, (Span){0, (uint32_t)strlen(text)});
    pull_open_union(pull);
    return pull_finish(pull, NULL);
}

const char *pt2_arg_key(const Arg *arg) {
    static const char *const keys[] = {
        [ARG_NONE] = "as_none",     [ARG_INT] = "as_int",
        [ARG_FLOAT] = "as_float",   [ARG_BOOL] = "as_bool",
        [ARG_STRING] = "as_string", [ARG_DTYPE] = "as_scalar_type",
        [ARG_LAYOUT] = "as_layout", [ARG_MEMORY_FORMAT] = "as_memory_format",
        [ARG_DEVICE] = "as_device", [ARG_GRAPH] = "as_graph",
        [ARG_TENSOR] = NULL,
    };
    if (arg->kind == ARG_VALUE)
        return value_key(arg->use.value);
    if (arg->kind == ARG_LIST)
        return list_key(arg);
    if (arg->kind == ARG_RAW)
        return is_json_object(arg->text) ? "" : NULL;
    if (arg->kind == ARG_LAYOUT || arg->kind == ARG_MEMORY_FORMAT)
        return codes_from_word(arg->kind, arg->text) ? keys[arg->kind] : NULL;
    return keys[arg->kind];
}

void pt2_write_value(Writer *writer, const Value *value) {
    const ValueRecord *record = value->origin;
    if (record && record->literal) {
        g_string_append(writer->out, record->literal);
        return;
    }
    const char *key = value_key(value);
    g_string_append_printf(writer->out, "{\"%s\": {\"%s\": ", key,
                           g_str_has_prefix(key, "as_sym") ? "as_name" : "name");
    emit_string(writer->out, value->name);
    if (g_str_equal(key, "as_custom_obj"))
        emit_between(writer->out, ", \"class_fqn\": ", value->type->label, "");
    g_string_append(writer->out, "}}");
}

static void write_literal(Writer *writer, const Arg *arg) {
    GString *out = writer->out;
    if (arg->kind == ARG_NONE)
        g_string_append(out, writer->record->major >= SCHEMA_CURRENT ? "true" : "[]");
    else if (arg->kind == ARG_INT)
        g_string_append_printf(out, "%" G_GINT64_FORMAT, arg->integer);
    else if (arg->kind == ARG_FLOAT)
        pt2_write_float(writer, arg->real);
    else if (arg->kind == ARG_BOOL)
        g_string_append(out, arg->integer ? "true" : "false");
    else if (arg->kind == ARG_STRING)
        emit_string(out, arg->text);
    else if (arg->kind == ARG_DTYPE)
        g_string_append_printf(out, "%d", codes_from_dtype(arg->dtype, writer->record->major));
    else if (arg->kind == ARG_DEVICE)
        pt2_write_device(writer, arg->text);
    else
        g_string_append_printf(out, "%d", codes_from_word(arg->kind, arg->text));
}

static void write_item(Writer *writer, Arg item, ItemForm form) {
    if (item.kind == ARG_INT && (form == ITEM_FLOAT || form == ITEM_SYM_FLOAT))
        item = arg_float((double)item.integer);
    if (form == ITEM_BARE || form == ITEM_FLOAT)
        write_literal(writer, &item);
    else if (item.kind == ARG_VALUE && form != ITEM_OPTIONAL)
        emit_between(writer->out,
                     form == ITEM_NAME ? "{\"name\": " : "{\"as_name\": ", item.use.value->name,
                     "}");
    else
        pt2_write_arg(writer, &item, false);
}

static void write_items(Writer *writer, const Arg *list, ItemForm form) {
    g_string_append_c(writer->out, '[');
    for (int i = 0; i < list->list.count; i++) {
        const Arg *item = &list->list.items[i];
        emit_comma(writer->out);
        if (item->kind == ARG_LIST)
            write_items(writer, item, form);
        else
            write_item(writer, *item, form);
    }
    g_string_append_c(writer->out, ']');
}

static void write_list(Writer *writer, const Arg *list, bool items_optional) {
    if (is_dict(list)) {
        g_string_append(writer->out, "{\"as_string_to_argument\": {");
        for (int i = 1; i < list->list.count; i += 2) {
            emit_key(writer->out, list->list.items[i].text);
            pt2_write_arg(writer, &list->list.items[i + 1], false);
        }
        g_string_append(writer->out, "}}");
        return;
    }
    const ListKind *kind = items_optional && classes_at_depth(list, 1) == HAS_TENSOR
                               ? &optional_tensors
                               : find_list_kind(list);
    g_string_append_printf(writer->out, "{\"%s\": ", kind->key);
    write_items(writer, list, kind->form);
    g_string_append_c(writer->out, '}');
}

void pt2_write_arg(Writer *writer, const Arg *arg, bool items_optional) {
    GString *out = writer->out;
    if (arg->kind == ARG_VALUE) {
        pt2_write_value(writer, arg->use.value);
    } else if (arg->kind == ARG_LIST) {
        write_list(writer, arg, items_optional);
    } else if (arg->kind == ARG_RAW) {
        g_string_append(out, arg->text);
    } else if (arg->kind == ARG_GRAPH) {
        emit_between(out, "{\"as_graph\": {\"name\": ", arg->graph->name, ", \"graph\": ");
        pt2_write_graph(writer, arg->graph);
        g_string_append(out, "}}");
    } else {
        g_string_append_printf(out, "{\"%s\": ", pt2_arg_key(arg));
        write_literal(writer, arg);
        g_string_append_c(out, '}');
    }
}
