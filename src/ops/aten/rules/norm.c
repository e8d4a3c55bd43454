/* Normalisation and softmax. */
#include "ops/aten/rules/rules.h"

static void need_per_channel(Op *op, Sym channels) {
    static const char *const names[] = {"weight", "bias", "running_mean", "running_var"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (op_given(op, names[i]))
            infer_equal_sizes(op->inference, channels, meta_count(op_tensor(op, names[i])));
}

/* The input combined with a statistic that has size 1 in every dim but `kept`. */
static Type normalized(Op *op, Type x, Axes kept) {
    Type statistic = x;
    for (int d = 0; d < x.rank; d++)
        if (!(kept & AXIS(d)))
            statistic.sizes[d] = sym_int(1);
    return META_ELEMENTWISE(op, x.dtype, x, meta_fresh(statistic));
}

void aten_infer_batch_norm(Op *op) {
    Type x = op_input(op);
    if (!op_need_rank(op, x, 2, MAX_RANK))
        return;
    need_per_channel(op, x.sizes[1]);
    op_result(op, normalized(op, x, AXIS(1)));
    bool training = op->variant == TRAINING || op_flag(op, "training");
    Type saved = op->device ? meta_vector(promote_for_math(x.dtype), x.sizes[1])
                            : meta_vector(x.dtype, training ? x.sizes[1] : sym_int(0));
    for (int i = 1; i < MIN(op->schema->n_returns, 3); i++)
        op_result(op, saved);
    /* Some forms return a workspace, and functional ones the new running statistics. */
    if (op->schema->n_returns == 4 || op->schema->n_returns == 6)
        op_result(op, meta_vector(DTYPE_UINT8, sym_int(0)));
    if (op->schema->n_returns >= 5) {
        op_result(op, meta_fresh(op_tensor(op, "running_mean")));
        op_result(op, meta_fresh(op_tensor(op, "running_var")));
    }
}

void aten_infer_instance_norm(Op *op) {
    Type x = op_input(op);
    if (!op_need_rank(op, x, 2, MAX_RANK))
        return;
    need_per_channel(op, x.sizes[1]);
    op_result(op, meta_fresh(x));
}

/* Checks normalized_shape, and returns the number of dims before it. */
static int leading_dims(Op *op, Type x) {
    Sizes shape = op_sizes(op, "normalized_shape");
    if (!op_need_rank(op, x, MAX(shape.count, 1), MAX_RANK))
        return 0;
    int leading = x.rank - shape.count;
    for (int i = 0; i < shape.count; i++)
        infer_equal_sizes(op->inference, x.sizes[leading + i], shape.items[i]);
    if (op_given(op, "weight"))
        op_need_shape(op, op_tensor(op, "weight"), shape.count, shape.items);
    if (op_given(op, "bias"))
        op_need_shape(op, op_tensor(op, "bias"), shape.count, shape.items);
    return leading;
}

static Type row_statistic(Type x, int leading, Dtype dtype) {
    for (int d = leading; d < x.rank; d++)
        x.sizes[d] = sym_int(1);
    return meta_fresh_as(x, dtype);
}

void aten_infer_layer_norm(Op *op) {
    Type x = op_input(op);
    int leading = leading_dims(op, x);
    op_result(op, normalized(op, meta_contiguous(op, x, MEMORY_CONTIGUOUS), AXIS(leading) - 1));
    for (int i = 1; i < op->schema->n_returns; i++)
        op_result(op, row_statistic(x, leading, op->device ? promote_for_math(x.dtype) : x.dtype));
}

void aten_infer_rms_norm(Op *op) {
    Type x = op_input(op);
    int leading = leading_dims(op, x);
    Type result = normalized(op, x, AXIS(leading) - 1);
    Memory format = meta_suggest(op, x);
    op_result(op, format == MEMORY_CHANNELS_LAST ? result : meta_contiguous(op, result, format));
    if (op->schema->n_returns == 2)
        op_result(op, row_statistic(x, leading, promote_for_math(x.dtype)));
}

void aten_infer_group_norm(Op *op) {
    Type x = op_input(op);
    bool native = op->schema->n_returns == 3;
    Sym groups = op_size(op, native ? "group" : "num_groups");
    if (!op_need_rank(op, x, 2, MAX_RANK) || !op_need_positive(op, groups, "at least one group"))
        return;
    need_per_channel(op, x.sizes[1]);
    infer_require(op->inference, sym_eq(sym_mod(x.sizes[1], groups), sym_int(0)),
                  "groups that divide the channels");
    Sym area = sym_product(x.rank - 2, x.sizes + 2);
    if (native) {
        infer_equal_sizes(op->inference, x.sizes[0], op_size(op, "N"));
        infer_equal_sizes(op->inference, x.sizes[1], op_size(op, "C"));
        infer_equal_sizes(op->inference, area, op_size(op, "HxW"));
    }
    x = meta_contiguous(op, x, op->device ? MEMORY_CONTIGUOUS : meta_suggest(op, x));
    if (op_given(op, "weight")) {
        op_result(op, normalized(op, x, AXIS(0) | AXIS(1)));
    } else {
        Sym grouped[] = {x.sizes[0], groups, sym_floor_div(x.sizes[1], groups), area};
        Type result = normalized(op, meta_reshape(op, x, 4, grouped, NULL), AXIS(0) | AXIS(1));
        op_result(op, meta_reshape(op, result, x.rank, x.sizes, NULL));
    }
    for (int i = 1; i < op->schema->n_returns; i++)
        op_result(op, meta_new(op, x.dtype, 2, (Sym[]){x.sizes[0], groups}));
}

/* The gradients of the input, the weight and the bias, as far as they are wanted. */
static void give_gradients(Op *op, Type input, Type parameter) {
    Sizes wanted = op_window(op, "output_mask", 3, NULL);
    for (int i = 0; i < 3; i++) {
        if (sym_is(wanted.items[i], 0))
            infer_result(op->inference, type_none());
        else
            op_result(op, i == 0 ? input : parameter);
    }
}

void aten_infer_layer_norm_backward(Op *op) {
    Type x = op_tensor(op, "input");
    Sizes shape = op_sizes(op, "normalized_shape");
    give_gradients(op, meta_fresh(x), meta_new(op, x.dtype, shape.count, shape.items));
}

void aten_infer_group_norm_backward(Op *op) {
    Type gradient = op_input(op), x = op_tensor(op, "input");
    Type result = META_ELEMENTWISE(op, x.dtype, gradient, x);
    give_gradients(op, meta_either(op, 0, meta_fresh(x), result),
                   meta_vector(x.dtype, op_size(op, "C")));
}

void aten_infer_softmax(Op *op) {
    Type x = op_input(op);
    op_axis(op, "dim", x.rank);
    Dtype dtype = op_flag(op, "half_to_float") ? DTYPE_FLOAT32 : op_dtype(op, "dtype", x.dtype);
    op_result(op, meta_fresh_as(x, dtype));
}

void aten_infer_weight_norm(Op *op) {
    Type direction = op_input(op), length = op_tensor(op, "g");
    int64_t dim = op_int(op, "dim");
    /* The public form hands these cases, made contiguous, to the fused one. */
    if (op->schema->n_returns == 1 && (dim == 0 || dim == direction.rank - 1))
        direction = meta_fresh(direction);
    Type result = META_ELEMENTWISE(op, direction.dtype, direction, length);
    op_result(op, meta_either(op, 0, result, meta_fresh(result)));
    if (op->schema->n_returns == 2)
        op_result(op, meta_fresh_as(length, promote_for_math(length.dtype)));
}
