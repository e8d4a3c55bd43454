/* Operators that put tensors, or copies of one, side by side, and padding. */
#include "ops/aten/rules/rules.h"

/* What is done to each operand first. */
typedef Type (*Prepare)(Op *op, Type x);

static Type as_given(G_GNUC_UNUSED Op *op, Type x) {
    return x;
}

/* cat skips a tensor of shape [0], whatever the others' rank. */
static bool is_skipped(Type x) {
    return x.rank == 1 && sym_is(x.sizes[0], 0);
}

static Memory common_format(Memory so_far, Memory next) {
    if (so_far == MEMORY_CONTIGUOUS || next == MEMORY_CONTIGUOUS)
        return MEMORY_CONTIGUOUS;
    return so_far == MEMORY_UNKNOWN ? so_far : next;
}

static Type concatenate(Op *op, Prepare prepare, int64_t axis) {
    int count, dim = -1;
    const Arg *items = op_list(op, "tensors", &count);
    if (count == 0)
        infer_invalid(op->inference, "needs at least one tensor");
    Type result = meta_vector(DTYPE_UNKNOWN, sym_int(0));
    Dtype dtype = DTYPE_UNKNOWN;
    Memory format = MEMORY_CHANNELS_LAST;
    for (int i = 0; i < count && op_ok(op); i++) {
        Type x = prepare(op, op_tensor_from(op, &items[i], "tensors"));
        dtype = i == 0 ? x.dtype : promote_pair(dtype, x.dtype);
        if (format != MEMORY_CONTIGUOUS)
            format = common_format(format, meta_suggest(op, x));
        if (is_skipped(x) || !op_need_rank(op, x, 1, MAX_RANK))
            continue;
        if (dim < 0) {
            result = x;
            dim = infer_axis(op->inference, axis, x.rank);
        } else if (op_need_rank(op, x, result.rank, result.rank)) {
            for (int d = 0; d < x.rank; d++)
                result.sizes[d] =
                    d == dim ? sym_add(result.sizes[d], x.sizes[d])
                             : infer_equal_sizes(op->inference, result.sizes[d], x.sizes[d]);
        }
    }
    result.dtype = dtype;
    return meta_in_format(op, result, format);
}

void aten_infer_cat(Op *op) {
    op_result(op, concatenate(op, as_given, op_int(op, "dim")));
}

static Type first_operand(Op *op, int *count) {
    const Arg *items = op_list(op, "tensors", count);
    return op_tensor_from(op, *count ? items : NULL, "tensors");
}

static Type with_new_dim(Op *op, Type x) {
    return meta_unsqueeze(op, x, op_axis(op, "dim", MIN(x.rank + 1, MAX_RANK)));
}

/* Unless the new dim is the last, PyTorch joins along an old one and splits that afterwards. */
void aten_infer_stack(Op *op) {
    int count;
    Type first = first_operand(op, &count);
    Type stacked = concatenate(op, with_new_dim, op_int(op, "dim"));
    int dim = op_axis(op, "dim", stacked.rank);
    if (!op_ok(op) || dim >= first.rank) {
        op_result(op, stacked);
        return;
    }
    Type joined = concatenate(op, as_given, dim);
    op_result(op, meta_reshape(op, joined, stacked.rank, stacked.sizes, NULL));
}

/* The variant is the least rank. */
static Type with_least_rank(Op *op, Type x) {
    while (x.rank < op->variant)
        x = meta_unsqueeze(op, x, x.rank == 2 ? 2 : 0);
    return x;
}

void aten_infer_stack_along(Op *op) {
    int count;
    int horizontal = first_operand(op, &count).rank > 1;
    int axis = op->variant == 1 ? horizontal : op->variant == 2 ? 0 : 2;
    op_result(op, concatenate(op, with_least_rank, axis));
}

/* Only tile takes fewer repeats than dims. */
void aten_infer_repeat(Op *op) {
    Type x = op_input(op);
    Sizes repeats = op_sizes(op, op_param(op, 1));
    if (op->variant == ALL_DIMS)
        op_need_rank(op, x, 0, repeats.count);
    while (x.rank < repeats.count && op_ok(op))
        x = meta_unsqueeze(op, x, 0);
    for (int back = 1; back <= repeats.count && op_ok(op); back++)
        x.sizes[x.rank - back] =
            sym_mul(x.sizes[x.rank - back], repeats.items[repeats.count - back]);
    op_result(op, meta_fresh(x));
}

void aten_infer_repeat_interleave(Op *op) {
    Type x = op_input(op);
    if (!op_given(op, "dim"))
        x = meta_vector(x.dtype, meta_count(x));
    int dim = op_given(op, "dim") ? op_axis(op, "dim", x.rank) : 0;
    if (!op_need_rank(op, x, 1, MAX_RANK))
        return;
    if (op_given(op, "output_size"))
        x.sizes[dim] = op_size(op, "output_size");
    else if (g_str_equal(op->name->overload, "self_int"))
        x.sizes[dim] = sym_mul(x.sizes[dim], op_size(op, "repeats"));
    else
        x.sizes[dim] = op_data_size(op, 0, dim);
    op_result(op, meta_fresh(x));
}

void aten_infer_diag_embed(Op *op) {
    Type x = op_input(op);
    if (!op_need_rank(op, x, 1, MAX_RANK - 1))
        return;
    int a = op_axis(op, "dim1", x.rank + 1), b = op_axis(op, "dim2", x.rank + 1);
    Sym offset = op_size(op, "offset");
    Sym side = sym_add(x.sizes[x.rank - 1], sym_max(offset, sym_neg(offset)));
    if (a == b) {
        infer_invalid(op->inference, "needs two different dims for a diagonal");
        return;
    }
    x = meta_insert_dim(op, meta_remove_dim(x, x.rank - 1), MIN(a, b), side, NULL);
    op_result(op, meta_fresh(meta_insert_dim(op, x, MAX(a, b), side, NULL)));
}

void aten_infer_diag(Op *op) {
    Type x = op_input(op);
    Sym offset = op_size(op, "diagonal");
    if (!op_need_rank(op, x, 1, 2))
        return;
    Sym side = sym_add(x.sizes[0], sym_max(offset, sym_neg(offset)));
    op_result(op, x.rank == 1 ? meta_new(op, x.dtype, 2, (Sym[]){side, side})
                              : meta_fresh(meta_diagonal(op, x, offset, 0, 1)));
}

/* Padding. The amounts come in pairs, the last dim's first. */
static Type padded(Op *op, Type x, Sizes amounts, PadMode mode) {
    int dims = amounts.count / 2;
    if (amounts.count % 2)
        infer_invalid(op->inference, "needs two amounts for each padded dim");
    if (!op_need_rank(op, x, mode == CONSTANT ? dims : dims + 1,
                      mode == CONSTANT ? MAX_RANK : dims + 2))
        return x;
    for (int i = 0; i < 2 * dims && mode == REFLECT; i++)
        infer_require(op->inference, sym_lt(amounts.items[i], x.sizes[x.rank - 1 - i / 2]),
                      "less padding than there is to reflect");
    for (int i = 0; i < 2 * dims; i++)
        x.sizes[x.rank - 1 - i / 2] = sym_add(x.sizes[x.rank - 1 - i / 2], amounts.items[i]);
    return x;
}

static bool only_crops(Sizes amounts) {
    int64_t amount = 0;
    for (int i = 0; i < amounts.count; i++)
        if (!sym_as_int(amounts.items[i], &amount) || amount > 0)
            return false;
    return true;
}

static void give_padded(Op *op, PadMode mode) {
    Type x = op_input(op);
    Sizes amounts = op_sizes(op, op_param(op, 1));
    Type result = padded(op, x, amounts, mode);

    if (mode == CONSTANT && only_crops(amounts))
        op_result(op, meta_clone(op, result));
    else if (mode == CONSTANT || (mode != CIRCULAR && x.rank == 4 && amounts.count == 4))
        op_result(op, meta_in_format(op, result, meta_suggest(op, x)));
    else
        op_result(op, meta_fresh(result));
}

void aten_infer_pad_in_mode(Op *op) {
    give_padded(op, (PadMode)op->variant);
}

void aten_infer_pad(Op *op) {
    static const char *const modes[] = {"constant", "reflect", "replicate", "circular"};
    for (PadMode mode = CONSTANT; mode <= CIRCULAR; mode++) {
        if (op_text_is(op, "mode", modes[mode])) {
            give_padded(op, mode);
            return;
        }
    }
    infer_invalid(op->inference, "needs constant, reflect, replicate or circular for 'mode'");
}
