#include "ir/arg.h"

#include "ir/model.h"
#include <inttypes.h>

Arg arg_none(void) {
    return (Arg){.kind = ARG_NONE};
}

Arg arg_value(Value *value) {
    return value ? (Arg){.kind = ARG_VALUE, .use = {.value = value}} : arg_none();
}

Arg arg_int(int64_t integer) {
    return (Arg){.kind = ARG_INT, .integer = integer};
}

Arg arg_float(double real) {
    return (Arg){.kind = ARG_FLOAT, .real = real};
}

Arg arg_bool(bool truth) {
    return (Arg){.kind = ARG_BOOL, .integer = truth};
}

Arg arg_text(ArgKind kind, const char *text) {
    return (Arg){.kind = kind, .text = text};
}

Arg arg_dtype(Dtype dtype) {
    return (Arg){.kind = ARG_DTYPE, .dtype = dtype};
}

Arg arg_list(int count, Arg *items) {
    return (Arg){.kind = ARG_LIST, .list = {count, items, ARG_NONE}};
}

Arg arg_graph(Graph *graph) {
    return (Arg){.kind = ARG_GRAPH, .graph = graph};
}

Arg arg_tensor(const Type *type, Storage *storage) {
    return (Arg){.kind = ARG_TENSOR, .tensor = {type, storage}};
}

static Arg new_list(Model *model, int count, ArgKind item_kind) {
    return (Arg){.kind = ARG_LIST, .list = {count, MODEL_NEW(model, Arg, count), item_kind}};
}

Arg arg_ints(Model *model, int count, const int64_t *integers) {
    Arg list = new_list(model, count, ARG_INT);
    for (int i = 0; i < count; i++)
        list.list.items[i] = arg_int(integers[i]);
    return list;
}

Arg arg_axes(Model *model, int count, const int *axes) {
    Arg list = new_list(model, count, ARG_INT);
    for (int i = 0; i < count; i++)
        list.list.items[i] = arg_int(axes[i]);
    return list;
}

Arg arg_values(Model *model, int count, Value *const *values) {
    Arg list = new_list(model, count, ARG_VALUE);
    for (int i = 0; i < count; i++)
        list.list.items[i] = arg_value(values[i]);
    return list;
}

bool arg_is_none(const Arg *arg) {
    return !arg || arg->kind == ARG_NONE;
}

bool arg_text_is(const Arg *arg, const char *text) {
    return arg && arg->kind != ARG_RAW && arg_holds_text(arg) && g_str_equal(arg->text, text);
}

Value *arg_as_value(const Arg *arg) {
    return arg && arg->kind == ARG_VALUE ? arg->use.value : NULL;
}

Sym arg_as_sym(const Arg *arg) {
    if (!arg)
        return NULL;
    if (arg->kind == ARG_INT || arg->kind == ARG_BOOL)
        return sym_int(arg->integer);
    if (arg->kind == ARG_FLOAT)
        return sym_float(arg->real);
    if (arg->kind != ARG_VALUE)
        return NULL;
    const Type *type = arg->use.value->type;
    return type->n_content == 1 ? type->content[0] : type->scalar;
}

bool arg_as_int(const Arg *arg, int64_t *integer) {
    return sym_as_int(arg_as_sym(arg), integer);
}

bool arg_as_double(const Arg *arg, double *real) {
    if (arg && arg->kind == ARG_FLOAT) {
        *real = arg->real;
        return true;
    }
    Sym number = arg_as_sym(arg);
    if (!number || sym_is_dynamic(number))
        return false;
    *real = number->is_real ? number->real : (double)number->number;
    return true;
}

/* How many items the argument has as a list of sizes, or -1. */
static int count_sizes(const Arg *arg) {
    const Value *value = arg_as_value(arg);
    if (value && type_is_tensor(value->type)) {
        bool known = value->type->n_content > 0 || sym_is(type_element_count(value->type), 0);
        return known ? value->type->n_content : -1;
    }
    if (arg && arg->kind == ARG_LIST)
        return arg->list.count;
    return (value ? value->type->kind == TYPE_INT : arg && arg->kind == ARG_INT) ? 1 : -1;
}

static Sym size_at(const Arg *arg, int index) {
    const Value *value = arg_as_value(arg);
    if (value && type_is_tensor(value->type))
        return value->type->content[index];
    return arg_as_sym(arg->kind == ARG_LIST ? &arg->list.items[index] : arg);
}

int arg_as_syms(const Arg *arg, Sym *out, int capacity) {
    int count = count_sizes(arg);
    if (count > capacity)
        return -1;
    for (int i = 0; i < count; i++)
        out[i] = size_at(arg, i);
    return count;
}

int arg_as_ints(const Arg *arg, int64_t *out, int capacity) {
    int count = count_sizes(arg);
    if (count > capacity)
        return -1;
    for (int i = 0; i < count; i++)
        if (!sym_as_int(size_at(arg, i), &out[i]))
            return -1;
    return count;
}

bool arg_holds_text(const Arg *arg) {
    return arg->kind == ARG_STRING || arg->kind == ARG_MEMORY_FORMAT || arg->kind == ARG_LAYOUT ||
           arg->kind == ARG_DEVICE || arg->kind == ARG_RAW;
}

/* What tells apart two arguments of one kind, unless they hold text or items. */
static uint64_t identity_of(const Arg *arg) {
    switch (arg->kind) {
    case ARG_VALUE:
        return arg->use.value->id;
    case ARG_INT:
    case ARG_BOOL:
    case ARG_FLOAT:
        return (uint64_t)arg->integer;
    case ARG_DTYPE:
        return arg->dtype;
    case ARG_LIST:
        return (uint64_t)arg->list.count;
    case ARG_GRAPH:
        return (uintptr_t)arg->graph;
    case ARG_TENSOR:
        return (uintptr_t)arg->tensor.storage;
    default:
        return 0;
    }
}

bool arg_equal(const Arg *a, const Arg *b) {
    if (arg_is_none(a) || arg_is_none(b))
        return arg_is_none(a) && arg_is_none(b);
    if (a->kind != b->kind || identity_of(a) != identity_of(b))
        return false;
    for (int i = 0; a->kind == ARG_LIST && i < a->list.count; i++)
        if (!arg_equal(&a->list.items[i], &b->list.items[i]))
            return false;
    if (a->kind == ARG_TENSOR)
        return a->tensor.type == b->tensor.type;
    return !arg_holds_text(a) || g_str_equal(a->text, b->text);
}

guint arg_hash(const Arg *arg) {
    if (arg_is_none(arg))
        return 0;
    uint64_t identity = identity_of(arg);
    guint hash = arg_holds_text(arg) ? g_str_hash(arg->text) : (guint)(identity ^ identity >> 32);
    for (int i = 0; arg->kind == ARG_LIST && i < arg->list.count; i++)
        hash = hash * 1000003 + arg_hash(&arg->list.items[i]);
    return hash * 31 + arg->kind;
}

char *arg_as_json(const Arg *arg) {
    int count = arg && arg->kind == ARG_LIST ? arg->list.count : 0;
    /* Too short a list may well be sizes. */
    if (count < (int)strlen("{\"a\":0}") || arg->list.items[0].kind != ARG_INT ||
        arg->list.items[0].integer != '{')
        return NULL;
    g_autofree char *text = g_malloc0((size_t)count + 1);
    for (int i = 0; i < count; i++) {
        const Arg *item = &arg->list.items[i];
        if (item->kind != ARG_INT || item->integer <= 0 || item->integer > G_MAXUINT8)
            return NULL;
        text[i] = (char)item->integer;
    }
    return text[count - 1] == '}' && g_utf8_validate(text, count, NULL) ? g_steal_pointer(&text)
                                                                        : NULL;
}

void arg_append(GString *out, const Arg *arg) {
    g_autofree char *json = arg_as_json(arg);
    if (json) {
        g_string_append(out, json);
        return;
    }
    switch (arg ? arg->kind : ARG_NONE) {
    case ARG_NONE:
        g_string_append(out, "none");
        break;
    case ARG_VALUE:
        g_string_append(out, arg->use.value->name);
        break;
    case ARG_INT:
        g_string_append_printf(out, "%" PRId64, arg->integer);
        break;
    case ARG_FLOAT:
        sym_append(out, sym_float(arg->real));
        break;
    case ARG_BOOL:
        g_string_append(out, arg->integer ? "true" : "false");
        break;
    case ARG_STRING:
        g_string_append_printf(out, "\"%s\"", arg->text);
        break;
    case ARG_DTYPE:
        g_string_append(out, arg->dtype ? dtype_name(arg->dtype) : "?");
        break;
    case ARG_LIST:
        g_string_append_c(out, '[');
        for (int i = 0; i < arg->list.count; i++) {
            g_string_append(out, i ? ", " : "");
            arg_append(out, &arg->list.items[i]);
        }
        g_string_append_c(out, ']');
        break;
    case ARG_GRAPH:
        g_string_append_printf(out, "graph(%s)", arg->graph->name);
        break;
    case ARG_TENSOR:
        type_append(out, arg->tensor.type);
        break;
    default:
        g_string_append(out, arg->text);
    }
}
