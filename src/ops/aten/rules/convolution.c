/* Convolutions and pooling over 1 to 3 dims, and their unfolded forms. */
#include "ops/aten/rules/rules.h"

static Memory preferred_format(const Op *op, Type x, Type weight) {
    Memory of_input = meta_suggest(op, x), of_weight = meta_suggest(op, weight);
    if (of_input == MEMORY_CHANNELS_LAST || of_weight == MEMORY_CHANNELS_LAST)
        return MEMORY_CHANNELS_LAST;
    return of_input == of_weight ? of_input : MEMORY_UNKNOWN;
}

static Type lay_out(Op *op, Type result, Type x, Type weight) {
    if (result.rank == 3) {
        /* It runs as a 2-D convolution, on a contiguous input. */
        Memory format = preferred_format(op, meta_fresh(meta_unsqueeze(op, x, 2)),
                                         meta_unsqueeze(op, weight, 2));
        return meta_remove_dim(meta_in_format(op, meta_unsqueeze(op, result, 2), format), 2);
    }
    Memory format = preferred_format(op, x, weight);
    Type preferred =
        meta_in_format(op, result, sym_is(meta_count(x), 0) ? MEMORY_CONTIGUOUS : format);
    if (result.rank == 4)
        return preferred;
    /* In 3-D only oneDNN keeps channels last. torch.export turns it off; ExecuTorch need not. */
    return op->name->is_edge ? meta_either(op, 0, meta_fresh(result), preferred)
                             : meta_fresh(result);
}

/* One for each of the kernel's dims. No stride means the kernel's size. */
static void read_windows(Op *op, Sizes kernel, Window *windows) {
    Sym zero = sym_int(0), one = sym_int(1);
    Sizes strides =
        op_sizes(op, "stride").count > 0 ? op_window(op, "stride", kernel.count, one) : kernel;
    const Arg *padding = op_arg(op, "padding");
    Sizes pads =
        op_window(op, padding && padding->kind == ARG_STRING ? "" : "padding", kernel.count, zero);
    Sizes dilations = op_window(op, "dilation", kernel.count, one);
    for (int i = 0; i < kernel.count; i++) {
        windows[i] = (Window){kernel.items[i], dilations.items[i], strides.items[i], pads.items[i],
                              pads.items[i]};
        op_need_positive(op, kernel.items[i], "a positive kernel size");
        op_need_positive(op, strides.items[i], "a positive stride");
        op_need_positive(op, dilations.items[i], "a positive dilation");
        infer_require(op->inference, sym_le(zero, pads.items[i]), "no negative padding");
    }
}

static Type convolve(Op *op, Type x, Type weight) {
    bool transposed =
        op->record->family == FAMILY_TRANSPOSED_CONVOLUTION || op_flag(op, "transposed");
    Sym groups = op_size(op, "groups");
    op_need_positive(op, groups, "at least one group");
    Sizes kernel = {.count = weight.rank - 2};
    for (int i = 0; i < kernel.count; i++)
        kernel.items[i] = weight.sizes[i + 2];
    Window windows[MAX_RANK];
    read_windows(op, kernel, windows);
    Sizes extra = op_window(op, transposed ? "output_padding" : "", kernel.count, sym_int(0));

    Type result = x;
    Sym grouped = sym_mul(weight.sizes[1], groups);
    result.dtype = op_same_dtype(op, x.dtype, weight.dtype);
    infer_equal_sizes(op->inference, x.sizes[1], transposed ? weight.sizes[0] : grouped);
    infer_require(op->inference, sym_eq(sym_mod(weight.sizes[0], groups), sym_int(0)),
                  "groups that divide the weight's first dim");
    result.sizes[1] = transposed ? grouped : weight.sizes[0];
    if (op_given(op, "bias"))
        op_need_shape(op, op_tensor(op, "bias"), 1, &result.sizes[1]);
    for (int i = 0; i < kernel.count && !op_text_is(op, "padding", "same"); i++)
        result.sizes[i + 2] =
            transposed ? sym_add(window_reach(windows[i], x.sizes[i + 2]), extra.items[i])
                       : window_positions(op->inference, windows[i], x.sizes[i + 2], false);
    return lay_out(op, result, x, weight);
}

void aten_infer_convolution(Op *op) {
    Type x = op_input(op), weight = op_tensor(op, "weight");
    int dims = op->record->spatial;
    /* Only conv1d, conv2d and so on fix the rank, and take an input without a batch. */
    bool fits =
        dims ? op_need_rank(op, weight, dims + 2, dims + 2) &&
                   op_need_rank(op, x, weight.rank - 1, weight.rank)
             : op_need_rank(op, weight, 3, 5) && op_need_rank(op, x, weight.rank, weight.rank);
    if (!fits)
        return;
    if (x.rank == weight.rank)
        op_result(op, convolve(op, x, weight));
    else
        op_result(op, meta_remove_dim(convolve(op, meta_unsqueeze(op, x, 0), weight), 0));
}

void aten_infer_convolution_backward(Op *op) {
    Type gradient = op_input(op), x = op_tensor(op, "input"), weight = op_tensor(op, "weight");
    Sizes wanted = op_window(op, "output_mask", 3, NULL);
    if (!op_need_rank(op, weight, 3, 5) || !op_need_rank(op, x, weight.rank, weight.rank) ||
        !op_need_rank(op, gradient, weight.rank, weight.rank))
        return;
    Type results[] = {lay_out(op, x, x, weight), lay_out(op, weight, x, weight),
                      meta_vector(gradient.dtype, gradient.sizes[1])};
    for (int i = 0; i < 3; i++) {
        if (sym_is(wanted.items[i], 0))
            infer_result(op->inference, type_none());
        else
            op_result(op, results[i]);
    }
}

static Sym count_patches(Op *op, Sizes kernel, const Sym *image) {
    Window windows[MAX_RANK] = {0};
    read_windows(op, kernel, windows);
    Sym rows = window_positions(op->inference, windows[0], image[0], false);
    return sym_mul(rows, window_positions(op->inference, windows[1], image[1], false));
}

void aten_infer_im2col(Op *op) {
    Type x = op_input(op);
    Sizes kernel = op_window(op, "kernel_size", 2, NULL);
    if (!op_need_rank(op, x, 3, 4))
        return;
    Sym *last = x.sizes + x.rank - 3;
    last[0] = sym_mul(last[0], sym_product(2, kernel.items));
    last[1] = count_patches(op, kernel, last + 1);
    op_result(op, meta_fresh(meta_remove_dim(x, x.rank - 1)));
}

void aten_infer_col2im(Op *op) {
    Type x = op_input(op);
    Sizes kernel = op_window(op, "kernel_size", 2, NULL);
    Sizes image = op_window(op, "output_size", 2, NULL);
    if (!op_need_rank(op, x, 2, 3))
        return;
    Sym *last = x.sizes + x.rank - 2, patch = sym_product(2, kernel.items);
    infer_require(op->inference, sym_eq(sym_mod(last[0], patch), sym_int(0)), "whole patches");
    infer_equal_sizes(op->inference, last[1], count_patches(op, kernel, image.items));
    last[0] = sym_floor_div(last[0], patch);
    last[1] = image.items[0];
    op_result(op, meta_fresh(meta_append_dim(op, x, image.items[1])));
}

static Type lay_out_pooled(Op *op, Type result, Type x) {
    int dims = op->record->spatial;
    if (op->variant & ALWAYS_CONTIGUOUS || x.rank != dims + 2)
        return meta_fresh(result);
    if (dims > 1)
        return meta_in_format(op, result, meta_suggest(op, x));
    /* It runs as 2-D pooling. */
    Memory format = meta_suggest(op, meta_unsqueeze(op, x, 2));
    return meta_remove_dim(meta_in_format(op, meta_unsqueeze(op, result, 2), format), 2);
}

static void give_pooled(Op *op, Type result) {
    op_result(op, result);
    result.dtype = DTYPE_INT64;
    if (op->schema->n_returns == 2)
        op_result(op, result);
}

void aten_infer_pool(Op *op) {
    int dims = op->record->spatial;
    Type x = op_input(op), result = x;
    Window windows[MAX_RANK] = {0};
    read_windows(op, op_window(op, "kernel_size", dims, NULL), windows);
    if (!op_need_rank(op, x, dims + 1, dims + 2))
        return;
    for (int i = 0, d = x.rank - dims; i < dims; i++, d++)
        result.sizes[d] =
            window_positions(op->inference, windows[i], x.sizes[d], op_flag(op, "ceil_mode"));
    give_pooled(op, lay_out_pooled(op, result, x));
}

void aten_infer_to_output_size(Op *op) {
    int dims = op->record->spatial;
    Type x = op_input(op), result = x;
    Sizes sizes = op_window(op, "output_size", dims, NULL);
    if (!op_need_rank(op, x, dims + 1, dims + 2))
        return;
    for (int i = 0; i < dims; i++)
        result.sizes[x.rank - dims + i] = sizes.items[i];
    if (op->variant & MEAN_IF_GLOBAL && sym_is(sym_product(dims, sizes.items), 1))
        op->variant &= ~ALWAYS_CONTIGUOUS;
    give_pooled(op, lay_out_pooled(op, result, x));
}

void aten_infer_pool_backward(Op *op) {
    Type x = op_tensor(op, "self");
    op_result(op, meta_in_format(op, x, meta_suggest(op, x)));
}
