/* Operators that give an image another size: upsampling, shuffles and samplers. */
#include <math.h>

#include "ops/aten/rules/rules.h"

static Sym scaled_size(Sym size, const Arg *factor) {
    double scale = 0;
    int64_t number = 0;
    if (!arg_as_double(factor, &scale) || !(scale > 0 && scale < 0x1p30))
        return NULL;
    if (sym_as_int(size, &number))
        return fabs((double)number * scale) < 0x1p62 ? sym_int((int64_t)((double)number * scale))
                                                     : NULL;
    /* A short binary fraction multiplies exactly, so whole numbers can say it. */
    for (int64_t parts = 1; parts <= 1024; parts *= 2)
        if (scale * (double)parts == floor(scale * (double)parts))
            return sym_floor_div(sym_mul(size, sym_int((int64_t)(scale * (double)parts))),
                                 sym_int(parts));
    Sym product = sym_mul(sym_call("ToFloat", 1, &size), sym_float(scale));
    return sym_call("TruncToInt", 1, &product);
}

void aten_infer_upsample(Op *op) {
    int dims = op->record->spatial, count = 0;
    Type x = op_input(op), result = x;
    if (!op_need_rank(op, x, dims + 2, dims + 2))
        return;
    if (op_given(op, "output_size")) {
        Sizes sizes = op_window(op, "output_size", dims, NULL);
        for (int i = 0; i < dims; i++)
            result.sizes[i + 2] = sizes.items[i];
    } else {
        const Arg *factors = op_list(op, "scale_factors", &count);
        if (count != dims)
            infer_invalid(op->inference, "needs an output size, or %d scale factors", dims);
        for (int i = 0; i < MIN(count, dims); i++)
            result.sizes[i + 2] = scaled_size(x.sizes[i + 2], &factors[i]);
    }
    /* In 1-D, nearest keeps the order of the other two dims, as indexing does. */
    result.strides[2] = sym_int(0);
    op_result(op, op->variant == LIKE_OPERAND ? meta_like(op, result)
                                              : meta_in_format(op, result, meta_suggest(op, x)));
}

static Sym divided(Op *op, Sym size, Sym factor) {
    infer_require(op->inference, sym_eq(sym_mod(size, factor), sym_int(0)),
                  "a size that the factor divides");
    return sym_floor_div(size, factor);
}

void aten_infer_pixel_shuffle(Op *op) {
    Type x = op_input(op), result = x;
    Sym factor = op_size(op, op_param(op, 1)), area = sym_mul(factor, factor);
    if (!op_need_rank(op, x, 3, MAX_RANK) || !op_need_positive(op, factor, "a positive factor"))
        return;
    Sym *last = result.sizes + x.rank - 3;
    bool up = op->variant == SHUFFLE;
    last[0] = up ? divided(op, last[0], area) : sym_mul(last[0], area);
    for (int i = 1; i < 3; i++)
        last[i] = up ? sym_mul(last[i], factor) : divided(op, last[i], factor);
    op_result(op, meta_in_format(op, result, meta_suggest(op, x)));
}

void aten_infer_channel_shuffle(Op *op) {
    Type x = op_input(op);
    Sym groups = op_size(op, "groups");
    if (!op_need_rank(op, x, 3, MAX_RANK) || !op_need_positive(op, groups, "at least one group"))
        return;
    divided(op, x.sizes[1], groups);
    op_result(op, meta_fresh(x));
}

/* The image and the result have their channels at dim 1. */
static Type sample(Op *op, Type image, Type grid) {
    if (!op_need_rank(op, image, 4, 5) || !op_need_rank(op, grid, image.rank, image.rank))
        return image;
    infer_equal_sizes(op->inference, grid.sizes[grid.rank - 1], sym_int(grid.rank - 2));
    image.sizes[0] = infer_equal_sizes(op->inference, image.sizes[0], grid.sizes[0]);
    for (int d = 2; d < image.rank; d++)
        image.sizes[d] = grid.sizes[d - 1];
    return meta_fresh(image);
}

void aten_infer_grid_sampler(Op *op) {
    Type image = op_input(op);
    op_result(op, sample(op, image, op_tensor(op, "grid")));
}

/* Of all that tosa.CUSTOM may stand for, only the grid sampler is known. It works in NHWC. */
void aten_infer_tosa_custom(Op *op) {
    const Arg *name = op_arg(op, "operator_name");
    if (!name || name->kind != ARG_STRING ||
        !g_str_has_prefix(name->text, "torch.nn.functional.grid_sample")) {
        op->inference->status = INFER_NO_RULE;
        return;
    }
    int count;
    const Arg *inputs = op_list(op, "inputs", &count);
    /* The int8 form also takes the grid's scale and zero point. */
    if (count != 2 && count != 4) {
        infer_invalid(op->inference, "needs an image and a grid");
        return;
    }
    Type image = op_tensor_from(op, &inputs[0], "inputs");
    Type grid = op_tensor_from(op, &inputs[1], "inputs");
    if (!op_need_rank(op, image, 4, 4))
        return;
    Type result = sample(op, meta_permute(image, (int[]){0, 3, 1, 2}), grid);
    op_result(op, meta_fresh(meta_permute(result, (int[]){0, 2, 3, 1})));
}

void aten_infer_affine_grid(Op *op) {
    Type theta = op_input(op);
    Sizes sizes = op_sizes(op, "size");
    Type image = meta_new(op, theta.dtype, sizes.count, sizes.items);
    if (!op_need_rank(op, image, 4, 5))
        return;
    Sym dims = sym_int(image.rank - 2);
    op_need_shape(op, theta, 3, (Sym[]){image.sizes[0], dims, sym_int(image.rank - 1)});
    op_result(op, meta_fresh(meta_append_dim(op, meta_remove_dim(image, 1), dims)));
}

void aten_infer_roi_align(Op *op) {
    Type image = op_input(op), boxes = op_tensor(op, "rois");
    if (!op_need_rank(op, image, 4, 4) || !op_need_rank(op, boxes, 2, 2))
        return;
    Sym sizes[] = {boxes.sizes[0], image.sizes[1], op_size(op, "pooled_height"),
                   op_size(op, "pooled_width")};
    op_result(op, meta_new(op, image.dtype, 4, sizes));
}
