/* Convolutions of 1 to 3 dims, plain and transposed, and their unfolded forms. */
#include "ops/aten/rules/rules.h"
#include "ops/aten/rules/window.h"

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

static Sym transposed_size(Op *op, const Window *window, int i, Sym size) {
    Sizes extra = op_window(op, "output_padding", window->kernel.count, sym_int(0));
    Sym reach = sym_mul(sym_sub(size, sym_int(1)), window->stride.items[i]);
    Sym trimmed = sym_sub(window_span(window, i), sym_mul(window->padding.items[i], sym_int(2)));
    return sym_add(sym_add(reach, trimmed), extra.items[i]);
}

static Type convolve(Op *op, Type x, Type weight) {
    bool transposed =
        op->record->family == FAMILY_TRANSPOSED_CONVOLUTION || op_flag(op, "transposed");
    Sym groups = op_size(op, "groups");
    op_need_positive(op, groups, "at least one group");
    Sizes kernel = {.count = weight.rank - 2};
    for (int i = 0; i < kernel.count; i++)
        kernel.items[i] = weight.sizes[i + 2];
    Window window = window_read(op, kernel);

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
        result.sizes[i + 2] = transposed ? transposed_size(op, &window, i, x.sizes[i + 2])
                                         : window_positions(op, &window, i, x.sizes[i + 2]);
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

void aten_infer_im2col(Op *op) {
    Type x = op_input(op);
    Window window = window_read(op, op_window(op, "kernel_size", 2, NULL));
    if (!op_need_rank(op, x, 3, 4))
        return;
    Sym *last = x.sizes + x.rank - 3;
    last[0] = sym_mul(last[0], sym_product(2, window.kernel.items));
    last[1] = sym_mul(window_positions(op, &window, 0, last[1]),
                      window_positions(op, &window, 1, last[2]));
    op_result(op, meta_fresh(meta_remove_dim(x, x.rank - 1)));
}

void aten_infer_col2im(Op *op) {
    Type x = op_input(op);
    Window window = window_read(op, op_window(op, "kernel_size", 2, NULL));
    Sizes image = op_window(op, "output_size", 2, NULL);
    if (!op_need_rank(op, x, 2, 3))
        return;
    Sym *last = x.sizes + x.rank - 2, patch = sym_product(2, window.kernel.items);
    infer_require(op->inference, sym_eq(sym_mod(last[0], patch), sym_int(0)), "whole patches");
    infer_equal_sizes(op->inference, last[1],
                      sym_mul(window_positions(op, &window, 0, image.items[0]),
                              window_positions(op, &window, 1, image.items[1])));
    last[0] = sym_floor_div(last[0], patch);
    last[1] = image.items[0];
    op_result(op, meta_fresh(meta_append_dim(op, x, image.items[1])));
}
