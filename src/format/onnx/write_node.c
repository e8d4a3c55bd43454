/* NodeProto and AttributeProto. */
#include "base/intern.h"
#include "format/onnx/proto.h"
#include "format/onnx/tensors.h"
#include "format/onnx/writer.h"
#include "ops/onnx/signature.h"

/* "com.example.Op:overload" in its parts, which the caller frees. */
static char **split_op(const char *op) {
    const char *dot = strrchr(op, '.');
    const char *name = dot ? dot + 1 : op;
    size_t length = strcspn(name, ":");
    bool is_standard =
        !dot || (g_str_has_prefix(op, ONNX_PREFIX) && name == op + strlen(ONNX_PREFIX));
    char **parts = g_new0(char *, 4);
    parts[0] = g_strndup(op, is_standard ? 0 : (size_t)(dot - op));
    parts[1] = g_strndup(name, length);
    parts[2] = g_strdup(name[length] ? name + length + 1 : "");
    return parts;
}

const char *onnx_domain_of(const char *op) {
    g_auto(GStrv) parts = split_op(op);
    return intern_text(parts[0]);
}

static int item_kind(ArgKind kind, const Param *param) {
    switch (kind) {
    case ARG_INT:
    case ARG_BOOL:
    case ARG_DTYPE:
        return param && param->type == PARAM_FLOAT ? KIND_FLOAT : KIND_INT;
    case ARG_FLOAT:
        return KIND_FLOAT;
    case ARG_STRING:
        return KIND_STRING;
    case ARG_TENSOR:
        return KIND_TENSOR;
    case ARG_GRAPH:
        return KIND_GRAPH;
    default:
        return 0;
    }
}

int onnx_attribute_kind(const Arg *arg, const Param *param) {
    if (arg->kind == ARG_TENSOR && onnx_is_sparse(arg->tensor.storage))
        return KIND_SPARSE_TENSOR;
    if (arg->kind != ARG_LIST)
        return item_kind(arg->kind, param);
    ArgKind first = arg->list.count > 0 ? arg->list.items[0].kind : arg->list.item_kind;
    int kind = item_kind(first == ARG_NONE ? ARG_INT : first, param);
    for (int i = 0; i < arg->list.count; i++) {
        int other = item_kind(arg->list.items[i].kind, param);
        bool are_numbers = MIN(kind, other) == KIND_FLOAT && MAX(kind, other) == KIND_INT;
        if (other != kind && !are_numbers)
            return 0;
        kind = MIN(kind, other);
    }
    return kind ? kind + KIND_LIST_STEP : 0;
}

typedef struct {
    Writer *writer;
    const char *name;
    const Arg *arg;
    int kind;
} AttributeDraft;

static void add_item(Writer *writer, Message *message, uint32_t number, const Arg *item) {
    bool as_float = number == ATTRIBUTE_F || number == ATTRIBUTE_FLOATS;
    if (item->kind == ARG_STRING)
        message_add_text(message, number, item->text);
    else if (item->kind == ARG_GRAPH)
        message_add_message(message, number, onnx_write_graph(writer, item->graph));
    else if (item->kind == ARG_TENSOR)
        message_add_message(message, number,
                            onnx_write_tensor(writer->file, writer->data, NULL, item->tensor.type,
                                              item->tensor.storage));
    else if (item->kind == ARG_DTYPE)
        message_add_int(message, number, onnx_dtype_code(item->dtype));
    else if (as_float)
        message_add_float(message, number,
                          item->kind == ARG_FLOAT ? (float)item->real : (float)item->integer);
    else
        message_add_int(message, number, item->integer);
}

static void fill_attribute(Message *message, uint32_t number, void *data) {
    const AttributeDraft *draft = data;
    int holder = draft->kind == KIND_SPARSE_TENSOR ? ATTRIBUTE_SPARSE_TENSOR : draft->kind + 1;
    if (number == ATTRIBUTE_NAME)
        message_add_text(message, number, draft->name);
    else if (number == ATTRIBUTE_TYPE)
        message_add_int(message, number, draft->kind);
    else if ((int)number == holder && draft->arg->kind != ARG_LIST)
        add_item(draft->writer, message, number, draft->arg);
    else if ((int)number == holder)
        for (int i = 0; i < draft->arg->list.count; i++)
            add_item(draft->writer, message, number, &draft->arg->list.items[i]);
}

static Message *write_attribute(Writer *writer, Span original, const char *name, const Arg *arg,
                                const Param *param) {
    Wire *wire = writer->file->wire;
    AttributeDraft draft = {writer, name, arg, onnx_attribute_kind(arg, param)};
    const Span *raw =
        arg->kind == ARG_RAW ? g_hash_table_lookup(writer->file->raw_attributes, arg->text) : NULL;
    if (raw)
        return message_patch(wire, *raw, FIELD_BIT(ATTRIBUTE_NAME), fill_attribute, &draft);
    if (!draft.kind)
        wire_fail(wire, "ONNX cannot store what the attribute '%s' holds", name);
    uint32_t replaced = FIELD_BIT(ATTRIBUTE_TP) | FIELD_BIT(ATTRIBUTE_TYPE_PROTOS);
    for (uint32_t number = ATTRIBUTE_NAME; number <= ATTRIBUTE_GRAPHS; number++)
        replaced |= FIELD_BIT(number);
    for (uint32_t number = ATTRIBUTE_TYPE; number <= ATTRIBUTE_SPARSE_TENSORS; number++)
        replaced |= FIELD_BIT(number);
    return message_patch(wire, original, replaced, draft.kind ? fill_attribute : NULL, &draft);
}

/* Whether the argument's bytes in the file may be out of date, though it is what was read. */
static bool needs_rewriting(const Writer *writer, const Arg *arg) {
    if (arg->kind == ARG_LIST) {
        for (int i = 0; i < arg->list.count; i++)
            if (needs_rewriting(writer, &arg->list.items[i]))
                return true;
        return false;
    }
    if (arg->kind == ARG_VALUE)
        return g_hash_table_contains(writer->aliases, arg->use.value);
    if (arg->kind == ARG_TENSOR)
        return data_writer_takes(writer->data, arg->tensor.storage);
    return arg->kind == ARG_GRAPH;
}

typedef struct {
    const Arg *arg;
    Span span;
} ReadAttribute;

/* The attributes of the node that this one is, or stands for, by name. */
static GHashTable *attributes_as_read(Wire *wire, const NodeRecord *record) {
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Span rest = record ? record->span : (Span){0};
    Field field;
    for (int i = 0; record && i < record->n_args; i++) {
        const NamedArg *named = &record->args[i];
        if (named->role == ROLE_KEYWORD && wire_next_of(wire, &rest, CALL_ATTRIBUTE, &field)) {
            ReadAttribute read = {&named->arg, field.payload};
            g_hash_table_insert(table, (char *)named->name, g_memdup2(&read, sizeof read));
        }
    }
    return table;
}

static void add_attributes(Writer *writer, Message *message, const Node *node) {
    g_autoptr(GHashTable) as_read = attributes_as_read(writer->file->wire, node->origin);
    const Schema *schema = schema_of(node);
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *named = &node->args[i];
        if (named->arg.kind == ARG_NONE || !onnx_is_attribute(node, named))
            continue;
        const ReadAttribute *read = g_hash_table_lookup(as_read, named->name);
        if (read && arg_equal(read->arg, &named->arg) && !needs_rewriting(writer, &named->arg))
            message_add_span(message, CALL_ATTRIBUTE, read->span);
        else
            message_add_message(message, CALL_ATTRIBUTE,
                                write_attribute(writer, read ? read->span : (Span){0}, named->name,
                                                &named->arg, schema_param(schema, named->name)));
    }
}

static void append_scopes(GString *name, const Module *module) {
    if (!module)
        return;
    append_scopes(name, module->parent);
    const char *outer = module->parent ? module->parent->path : "";
    size_t length = strlen(outer);
    bool is_nested = g_str_has_prefix(module->path, outer) && module->path[length] == '.';
    g_string_append_printf(name, "%s%s/", module->parent ? "" : "/",
                           module->path + (is_nested ? length + 1 : 0));
}

/* It spells the node's module, so that the node folds there when the file is opened again. */
static const char *make_node_name(Writer *writer, const Node *node) {
    GString *name = g_string_new(NULL);
    append_scopes(name, node->module);
    g_string_append(name, node_short_op(node));
    do
        g_string_append_printf(name, "_%u", g_hash_table_size(writer->made_names));
    while (g_hash_table_contains(node->graph->nodes_by_name, name->str) ||
           g_hash_table_contains(writer->made_names, name->str));
    char *made = g_string_free(name, false);
    g_hash_table_add(writer->made_names, made);
    return made;
}

static void use_domain(Writer *writer, const Program *program, const char *op) {
    const ProgramRecord *record = program->origin;
    const char *domain = onnx_domain_of(op);
    if (!g_hash_table_contains(record->domains, domain) &&
        !g_ptr_array_find(writer->new_domains, domain, NULL))
        g_ptr_array_add(writer->new_domains, (char *)domain);
}

typedef struct {
    Writer *writer;
    const Node *node;
} NodeDraft;

static void fill_node(Message *message, uint32_t number, void *data) {
    Writer *writer = ((NodeDraft *)data)->writer;
    const Node *node = ((NodeDraft *)data)->node;
    if (number == CALL_INPUT) {
        g_autoptr(GPtrArray) inputs = onnx_inputs(node);
        for (guint i = 0; i < inputs->len; i++)
            message_add_text(message, number, onnx_saved_name(writer, inputs->pdata[i]));
    } else if (number == CALL_OUTPUT) {
        for (int i = 0; i < node->n_results; i++)
            message_add_text(message, number, onnx_saved_name(writer, node->results[i]));
    } else if (number == CALL_NAME) {
        message_add_text(message, number, node->name ? node->name : make_node_name(writer, node));
    } else if (number == CALL_ATTRIBUTE) {
        add_attributes(writer, message, node);
    } else if (number != CALL_DEVICES) {
        g_auto(GStrv) parts = split_op(node->op);
        const char *part = parts[number == CALL_DOMAIN ? 0 : number == CALL_OP_TYPE ? 1 : 2];
        if (*part)
            message_add_text(message, number, part);
    }
}

static bool is_as_read(const Writer *writer, const Node *node) {
    if (!node->origin || node->created || node->edits)
        return false;
    for (int i = 0; i < node->n_args; i++)
        if (needs_rewriting(writer, &node->args[i].arg))
            return false;
    for (int i = 0; i < node->n_results; i++)
        if (g_hash_table_contains(writer->aliases, node->results[i]))
            return false;
    return true;
}

void onnx_write_node(Writer *writer, Message *graph, uint32_t number, const Node *node) {
    const NodeRecord *record = node->origin;
    if (is_as_read(writer, node)) {
        message_add_span(graph, number, record->span);
        return;
    }
    uint32_t replaced = FIELD_BIT(CALL_INPUT) | FIELD_BIT(CALL_OUTPUT) | FIELD_BIT(CALL_ATTRIBUTE);
    bool is_new = node->created || !record;
    if (is_new || node->name)
        replaced |= FIELD_BIT(CALL_NAME);
    if (is_new || node->op != record->op) {
        replaced |= FIELD_BIT(CALL_OP_TYPE) | FIELD_BIT(CALL_DOMAIN) | FIELD_BIT(CALL_OVERLOAD) |
                    FIELD_BIT(CALL_DEVICES);
        use_domain(writer, node->graph->program, node->op);
    }
    message_add_message(graph, number,
                        message_patch(writer->file->wire, record ? record->span : (Span){0},
                                      replaced, fill_node, &(NodeDraft){writer, node}));
}

void onnx_write_identity(Writer *writer, Message *graph, uint32_t number, const Value *value,
                         const char *name) {
    Message *node = message_new();
    message_add_text(node, CALL_INPUT, onnx_saved_name(writer, value));
    message_add_text(node, CALL_OUTPUT, name);
    message_add_text(node, CALL_OP_TYPE, "Identity");
    message_add_message(graph, number, node);
    use_domain(writer, value->producer->graph->program, "onnx.Identity");
}

void onnx_write_constant(Writer *writer, Message *graph, uint32_t number, const Value *weight) {
    Arg tensor = arg_tensor(weight->type, weight->storage);
    Message *node = message_new();
    message_add_text(node, CALL_OUTPUT, onnx_saved_name(writer, weight));
    message_add_text(node, CALL_OP_TYPE, "Constant");
    message_add_message(node, CALL_ATTRIBUTE,
                        write_attribute(writer, (Span){0}, "value", &tensor, NULL));
    message_add_message(graph, number, node);
    use_domain(writer, weight->producer->graph->program, "onnx.Constant");
}
