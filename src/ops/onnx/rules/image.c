/* Operators that resample or regroup an image. */
#include "ops/onnx/content.h"
#include "ops/onnx/rules/rules.h"
#include <math.h>

/* One scale for all axes, by which the image just fits in `sizes`, or just covers them. */
static void keep_aspect_ratio(const Site *site, const Type *x, const int *axes, Content *sizes) {
    bool fits = site_text_is(site, "keep_aspect_ratio_policy", "not_larger"), known = true;
    double scale = fits ? INFINITY : 0, from[MAX_RANK], to = 0;
    for (int i = 0; known && i < sizes->count; i++) {
        known = content_number(x->sizes[axes[i]], &from[i]) && from[i] > 0 &&
                content_number(sizes->items[i], &to);
        if (known)
            scale = fits ? MIN(scale, to / from[i]) : MAX(scale, to / from[i]);
    }
    for (int i = 0; i < sizes->count; i++)
        sizes->items[i] = known ? content_real(DTYPE_FLOAT64, round(scale * from[i])) : NULL;
}

void onnx_infer_resize(Site *site) {
    const Type *x = site_input(site, 0);
    Content list;
    int axes[MAX_RANK];
    int count = x->rank < 0 ? LIST_UNKNOWN : site_axes(site, "axes", x->rank, axes);
    if (count == LIST_ABSENT)
        order_contiguous(count = x->rank, axes);
    /* Of `sizes` and `scales`, the one that is not used may be an empty tensor. */
    bool by_scales = site_list(site, "scales", &list) && list.count > 0;
    if (by_scales && count >= 0 && list.count != count)
        infer_invalid(site->inference, "needs %d scales, not %d", count, list.count);
    bool by_sizes = site_list(site, "sizes", &list) && list.count > 0;
    if (by_sizes && by_scales)
        infer_invalid(site->inference, "takes sizes or scales, not both");
    if (by_sizes && count >= 0 && list.count != count)
        infer_invalid(site->inference, "needs %d sizes, not %d", count, list.count);
    if (count == LIST_UNKNOWN || !(by_sizes || site_list(site, "scales", &list)) ||
        list.count != count) {
        site_give(site, shape_of_rank(x->rank));
        return;
    }
    if (by_sizes && site_arg(site, "keep_aspect_ratio_policy") &&
        !site_text_is(site, "keep_aspect_ratio_policy", "stretch"))
        keep_aspect_ratio(site, x, axes, &list);
    Type shape = shape_like(x);
    for (int i = 0; i < count; i++)
        shape.sizes[axes[i]] =
            by_sizes ? list.items[i] : content_scale(x->sizes[axes[i]], list.items[i]);
    site_give(site, shape);
}

static Sym divided(Site *site, Sym size, Sym divisor) {
    infer_require(site->inference, sym_eq(sym_mod(size, divisor), sym_int(0)),
                  "sizes that its block size divides");
    return sym_floor_div(size, divisor);
}

void onnx_infer_blocks(Site *site) {
    const Type *x = site_input(site, 0);
    if (!site_has_rank(site, x, 4, 4))
        return;
    Sym block = site_scalar(site, "blocksize"), area = sym_mul(block, block);
    if (site->record->variant == TO_SPACE)
        site_give(site, SHAPE(x->sizes[0], divided(site, x->sizes[1], area),
                              sym_mul(x->sizes[2], block), sym_mul(x->sizes[3], block)));
    else
        site_give(site,
                  SHAPE(x->sizes[0], sym_mul(x->sizes[1], area), divided(site, x->sizes[2], block),
                        divided(site, x->sizes[3], block)));
}

void onnx_infer_grid_sample(Site *site) {
    const Type *x = site_input(site, 0), *grid = site_input(site, 1);
    if (!site_has_rank(site, x, 3, MAX_RANK) || !site_has_rank(site, grid, x->rank, x->rank))
        return;
    infer_equal_sizes(site->inference, grid->sizes[x->rank - 1], sym_int(x->rank - 2));
    Type shape =
        SHAPE(infer_equal_sizes(site->inference, x->sizes[0], grid->sizes[0]), x->sizes[1]);
    shape_push_dims(&shape, grid, 1, grid->rank - 1);
    site_give_as(site, x->dtype, shape);
}

void onnx_infer_affine_grid(Site *site) {
    const Type *theta = site_input(site, 0);
    Content size;
    if (!site_list(site, "size", &size) || size.count < 4)
        return;
    Type shape = SHAPE(infer_equal_sizes(site->inference, size.items[0],
                                         theta->rank == 3 ? theta->sizes[0] : NULL));
    for (int i = 2; i < size.count; i++)
        shape_push(&shape, size.items[i]);
    shape_push(&shape, sym_int(size.count - 2));
    site_give(site, shape);
}

void onnx_infer_regions(Site *site) {
    const Type *x = site_input(site, 0), *regions = site_input(site, 1);
    Content pooled = {2, {site_scalar(site, "output_height"), site_scalar(site, "output_width")}};
    if (schema_param(site->schema, "pooled_shape") &&
        (!site_list(site, "pooled_shape", &pooled) || pooled.count != 2))
        return;
    site_give(site, SHAPE(regions->rank == 2 ? regions->sizes[0] : NULL,
                          x->rank == 4 ? x->sizes[1] : NULL, pooled.items[0], pooled.items[1]));
}

void onnx_infer_image_decoder(Site *site) {
    site_give(site, SHAPE(site_data_size(site, 0, 0), site_data_size(site, 0, 1),
                          sym_int(site_text_is(site, "pixel_format", "Grayscale") ? 1 : 3)));
}
