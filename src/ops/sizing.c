#include "ops/sizing.h"

#include "ir/weights/tensor.h"
#include "ops/dialect.h"

static const SizingTable *table_of(const Node *node) {
    return operators_of(node)->sizing;
}

Sizing sizing_of(const Node *node) {
    Sizing sizing = node->kind == NODE_OPERATOR && table_of(node) ? table_of(node)->classify(node)
                                                                  : (Sizing){SIZING_NONE};
    const Value *result = node_result(node);
    bool has_operand =
        sizing.kind == SIZING_FILL || (sizing.operand && sizing.operand->type->rank >= 0);
    bool has_result = result && result->type->kind != TYPE_NONE ? result->type->rank >= 0
                                                                : sizing.kind == SIZING_ECHO;
    return has_operand && has_result ? sizing : (Sizing){SIZING_NONE};
}

bool sizing_set(Node *node, const Sym *wanted, const Sym *had, GError **error) {
    /* A plan goes by what is shown, which may be more than is proved. */
    if (sizing_of(node).kind == SIZING_NONE)
        return decline(error, "its rank is only assumed");
    return table_of(node)->set(node, wanted, had, error);
}

Value *sizing_expand(Node *before, Value *value, const Sym *sizes, GError **error) {
    Arg shape;
    return build_shape(before, value->type->rank, sizes, &shape, error)
               ? table_of(before)->expand(before, value, shape, error)
               : NULL;
}

int sizing_read(const Arg *arg, Sym *numbers, int capacity) {
    const Value *value = arg_as_value(arg);
    int64_t count, stored[MAX_CONTENT];
    if (!value || !type_is_tensor(value->type) || value->type->n_content > 0)
        return arg_as_syms(arg, numbers, capacity);
    if (!sym_as_int(type_element_count(value->type), &count) || count > MIN(capacity, MAX_CONTENT))
        return -1;
    bool is_known = value->storage && dtype_category(value->type->dtype) == CATEGORY_INT &&
                    tensor_read_ints(value->type, value->storage, 0, (uint64_t)count, stored, NULL);
    for (int i = 0; i < count; i++)
        numbers[i] = is_known ? sym_int(stored[i]) : NULL;
    return (int)count;
}

bool sizing_scale_counts(int rank, Sym *counts, const Sym *wanted, const Sym *had) {
    for (int i = 0; i < rank; i++)
        if (wanted[i] != had[i] &&
            !(counts[i] = sym_exact_div(sym_mul(counts[i], wanted[i]), had[i])))
            return false;
    return true;
}

int sizing_dim_to_leave_open(const Node *node, const Sym *wanted) {
    int open = -1;
    for (int i = 0; i < node_result(node)->type->rank; i++) {
        /* Beside a size of 0, -1 could be anything. */
        if (range_of(graph_ranges(node->graph), wanted[i]).min < 1)
            return -1;
        if (open < 0 && sym_is_dynamic(wanted[i]))
            open = i;
    }
    return open;
}

bool sizing_is_known(const Value *value) {
    const Type *type = value->type;
    if (value->kind != VALUE_RESULT || value->storage || role_has_effects(value->producer))
        return false;
    if (type->kind == TYPE_INT || type->kind == TYPE_BOOL)
        return sym_as_int(type->scalar, NULL);
    for (int i = 0; i < type->n_content; i++)
        if (!sym_as_int(type->content[i], NULL))
            return false;
    /* Floats are left alone: the runtime rounds them at each step, and inference does not. */
    DtypeCategory category = dtype_category(type->dtype);
    return type->n_content > 0 && sym_is(type_element_count(type), type->n_content) &&
           (category == CATEGORY_INT || category == CATEGORY_BOOL);
}

static Arg with_literal(Model *model, Arg arg, const Value *value) {
    if (arg_as_value(&arg) == value) {
        int64_t number = value->type->scalar->number;
        return value->type->kind == TYPE_BOOL ? arg_bool(number != 0) : arg_int(number);
    }
    if (arg.kind == ARG_LIST) {
        Arg *items = MODEL_NEW(model, Arg, arg.list.count);
        for (int i = 0; i < arg.list.count; i++)
            items[i] = with_literal(model, arg.list.items[i], value);
        arg.list.items = items;
    }
    return arg;
}

static Value *make_constant(Node *user, const Value *value, GError **error) {
    const Type *type = value->type;
    size_t size = (size_t)type->n_content * sizeof(int64_t);
    g_autofree void *bytes = g_malloc0(size);
    for (int i = 0; i < type->n_content; i++) {
        if (!dtype_encode_int(type->dtype, bytes, (uint64_t)i, type->content[i]->number)) {
            decline(error, "its value does not fit %s", dtype_name(type->dtype));
            return NULL;
        }
    }
    GBytes *packed =
        g_bytes_new(bytes, (size_t)type->n_content * (size_t)dtype_bits(type->dtype) / 8);
    g_autofree char *name = g_strconcat(value->name, "_value", NULL);
    return build_constant(user, name, type->dtype, type->rank, type->sizes,
                          storage_in_memory(user->graph->model, packed), error);
}

bool sizing_inline(Node *user, Value *value, Value **constant, GError **error) {
    if (!type_is_tensor(value->type)) {
        g_autofree NamedArg *args = g_memdup2(user->args, sizeof(NamedArg) * user->n_args);
        for (int i = 0; i < user->n_args; i++)
            args[i].arg = with_literal(user->graph->model, args[i].arg, value);
        edit_set_args(user, user->n_args, args);
        return true;
    }
    if (!*constant && !(*constant = make_constant(value->producer, value, error)))
        return false;
    FOR_EACH_OPERAND(use, user)
        if (use->value == value)
            edit_set_use(use, *constant);
    return true;
}
