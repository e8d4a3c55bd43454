#include "ops/aten/op.h"

#include "ops/aten/promote.h"

const Arg *op_arg(const Op *op, const char *name) {
    const Arg *given = node_arg(op->node, name);
    if (given)
        return given;
    const Param *param = schema_param(op->schema, name);
    return param && param->has_default ? &param->default_value : NULL;
}

bool op_given(const Op *op, const char *name) {
    return !arg_is_none(op_arg(op, name));
}

const char *op_param(const Op *op, int index) {
    return op->schema && index < op->schema->n_params ? op->schema->params[index].name : "";
}

static void reject(Op *op, const char *name, const char *wanted) {
    infer_invalid(op->inference, "needs %s for '%s'", wanted, name);
}

Type op_tensor_from(Op *op, const Arg *arg, const char *name) {
    const Value *value = arg_as_value(arg);
    if (value && value->type->kind == TYPE_TENSOR && value->type->rank >= 0 &&
        !value->type->bounded)
        return *value->type;
    Dtype dtype = promote_number_dtype(arg);
    if (dtype == DTYPE_UNKNOWN && (value || (arg && arg->kind == ARG_RAW)))
        op_give_up(op);
    else if (dtype == DTYPE_UNKNOWN)
        reject(op, name, "a tensor");
    return (Type){.kind = TYPE_TENSOR, .dtype = dtype, .offset = sym_int(0)};
}

Type op_tensor(Op *op, const char *name) {
    return op_tensor_from(op, op_arg(op, name), name);
}

Type op_tensor_at(Op *op, int index) {
    return op_tensor(op, op_param(op, index));
}

Type op_input(Op *op) {
    return op_tensor_at(op, 0);
}

const Arg *op_list(Op *op, const char *name, int *count) {
    const Arg *arg = op_arg(op, name);
    bool is_list = arg && arg->kind == ARG_LIST;
    *count = is_list ? arg->list.count : 0;
    if (arg && (arg->kind == ARG_VALUE || arg->kind == ARG_RAW))
        op_give_up(op);
    else if (!is_list)
        reject(op, name, "a list");
    return is_list ? arg->list.items : NULL;
}

Sym op_size_from(Op *op, const Arg *arg, const char *name) {
    const Value *value = arg_as_value(arg);
    if (value && value->type->kind != TYPE_INT && value->type->kind != TYPE_BOOL)
        return NULL;
    Sym size = arg_as_sym(arg);
    if (size ? size->is_real : !value) {
        reject(op, name, "a whole number");
        return NULL;
    }
    return size;
}

Sym op_size(Op *op, const char *name) {
    return op_size_from(op, op_arg(op, name), name);
}

static int64_t plain_int(Op *op, Sym size) {
    int64_t number = 0;
    if (!sym_as_int(size, &number))
        op_give_up(op);
    return number;
}

int64_t op_int(Op *op, const char *name) {
    return plain_int(op, op_size(op, name));
}

bool op_flag(Op *op, const char *name) {
    return op_given(op, name) && op_int(op, name) != 0;
}

Sizes op_sizes(Op *op, const char *name) {
    Sizes sizes = {0};
    const Arg *arg = op_arg(op, name);
    if (arg_is_none(arg))
        return sizes;
    const Value *value = arg_as_value(arg);
    int count = arg->kind == ARG_LIST ? arg->list.count : 1;
    if (count > (int)G_N_ELEMENTS(sizes.items) || (value && value->type->kind != TYPE_INT)) {
        op_give_up(op);
        return sizes;
    }
    const Arg *items = arg->kind == ARG_LIST ? arg->list.items : arg;
    for (; sizes.count < count; sizes.count++)
        sizes.items[sizes.count] = op_size_from(op, &items[sizes.count], name);
    return sizes;
}

Sizes op_window(Op *op, const char *name, int count, Sym fallback) {
    Sizes sizes = op_sizes(op, name);
    if (sizes.count != count && (sizes.count > 1 || (sizes.count == 0 && !fallback)))
        infer_invalid(op->inference, "needs %d numbers for '%s', not %d", count, name, sizes.count);
    for (int i = sizes.count; i < count; i++)
        sizes.items[i] = sizes.count ? sizes.items[0] : fallback;
    sizes.count = count;
    return sizes;
}

int op_axis(Op *op, const char *name, int rank) {
    return infer_axis(op->inference, op_int(op, name), rank);
}

int op_axis_list(Op *op, const char *name, int rank, int *axes) {
    Sizes given = op_sizes(op, name);
    Axes seen = 0;
    int count = 0;
    for (int i = 0; i < given.count; i++) {
        int axis = infer_axis(op->inference, plain_int(op, given.items[i]), rank);
        if (seen & AXIS(axis))
            infer_invalid(op->inference, "names dim %d twice in '%s'", axis, name);
        else
            axes[count++] = axis;
        seen |= AXIS(axis);
    }
    return count;
}

Axes op_axes(Op *op, const char *name, int rank) {
    int list[MAX_RANK];
    Axes axes = 0;
    for (int i = op_axis_list(op, name, rank, list); i-- > 0;)
        axes |= AXIS(list[i]);
    return axes;
}

Dtype op_dtype(Op *op, const char *name, Dtype fallback) {
    const Arg *arg = op_arg(op, name);
    if (arg_is_none(arg))
        return fallback;
    return arg->kind == ARG_DTYPE ? arg->dtype : DTYPE_UNKNOWN;
}

bool op_text_is(const Op *op, const char *name, const char *text) {
    return arg_text_is(op_arg(op, name), text);
}

bool op_ok(const Op *op) {
    return !op->gave_up && op->inference->status != INFER_INVALID;
}

bool op_need_rank(Op *op, Type tensor, int lowest, int highest) {
    if (tensor.rank >= lowest && tensor.rank <= highest)
        return op_ok(op);
    if (lowest == highest)
        infer_invalid(op->inference, "needs a tensor of rank %d, not %d", lowest, tensor.rank);
    else if (tensor.rank < lowest)
        infer_invalid(op->inference, "needs a rank of at least %d, not %d", lowest, tensor.rank);
    else
        infer_invalid(op->inference, "needs a rank of at most %d, not %d", highest, tensor.rank);
    return false;
}

bool op_need_positive(Op *op, Sym size, const char *what) {
    return infer_require(op->inference, sym_le(sym_int(1), size), what) && op_ok(op);
}

bool op_need_shape(Op *op, Type tensor, int rank, const Sym *sizes) {
    if (!op_need_rank(op, tensor, rank, rank))
        return false;
    for (int d = 0; d < rank; d++)
        infer_equal_sizes(op->inference, tensor.sizes[d], sizes[d]);
    return op_ok(op);
}

Dtype op_same_dtype(Op *op, Dtype a, Dtype b) {
    if (a != b && a != DTYPE_UNKNOWN && b != DTYPE_UNKNOWN && !op->autocast)
        infer_invalid(op->inference, "needs operands of one dtype, not %s and %s", dtype_name(a),
                      dtype_name(b));
    return a == DTYPE_UNKNOWN ? b : a;
}

void op_give_up(Op *op) {
    if (op->inference->status != INFER_INVALID)
        op->gave_up = true;
}

void op_result(Op *op, Type tensor) {
    for (int d = 0; d < tensor.rank; d++) {
        int64_t size = 0;
        if (sym_as_int(tensor.sizes[d], &size) && size < 0)
            infer_invalid(op->inference, "would give dim %d the size %" G_GINT64_FORMAT, d, size);
    }
    tensor.device = op->device;
    tensor.has_order = false;
    tensor.n_content = 0;
    tensor.content = NULL;
    infer_result(op->inference, type_intern(&tensor));
}

const Type *op_stored(const Op *op, int result) {
    return result < op->node->n_results ? op->node->results[result]->type : type_unknown();
}

Sym op_data_size(const Op *op, int result, int dim) {
    const Type *stored = op_stored(op, result);
    return type_is_tensor(stored) && dim < stored->rank ? stored->sizes[dim] : NULL;
}

static Sym lift_small_example(Sym part, void *ranges) {
    const Range *range = part->kind == SYM_SYMBOL ? ranges_find(ranges, part) : NULL;
    return range && range->has_example && range->example < 2 ? sym_int(2) : part;
}

static bool has_small_example(const Ranges *ranges, Sym size) {
    if (size->kind == SYM_SYMBOL)
        return lift_small_example(size, (void *)ranges) != size;
    for (int i = 0; i < size->n_args; i++)
        if (has_small_example(ranges, size->args[i]))
            return true;
    return false;
}

bool op_probe(const Op *op, Sym size, int64_t *number) {
    if (!sym_is_dynamic(size))
        return sym_as_int(size, number);
    if (has_small_example(op->ranges, size))
        size = sym_rewrite(size, lift_small_example, (void *)op->ranges);
    return range_example(op->ranges, size, number);
}

static Sym lift_lowest(Sym part, void *ranges) {
    const Range *range = part->kind == SYM_SYMBOL ? ranges_find(ranges, part) : NULL;
    return range && range->has_example && range->min == 0 ? sym_add(part, sym_int(2)) : part;
}

bool op_always(const Op *op, Sym condition) {
    if (!sym_is_dynamic(condition))
        return sym_is(condition, 1);
    return range_always(op->ranges, condition) ||
           (!op->inference->at_all_sizes &&
            range_always(op->ranges, sym_rewrite(condition, lift_lowest, (void *)op->ranges)));
}
