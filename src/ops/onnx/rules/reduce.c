/* Reductions and losses. */
#include "ops/onnx/content.h"
#include "ops/onnx/rules/rules.h"

static Type reduced(const Site *site, const Type *x, const bool *is_reduced) {
    Type shape = shape_of_rank(0);
    for (int i = 0; i < x->rank; i++)
        if (!is_reduced[i] || site_int(site, "keepdims", 1))
            shape_push(&shape, is_reduced[i] ? sym_int(1) : x->sizes[i]);
    return shape;
}

/* All of the operand's elements in one. */
static Sym fold_all(Site *site) {
    Math math = site->record->math;
    Dtype dtype = site_input(site, 0)->dtype;
    Content content;
    if (!math || dtype_category(dtype) != CATEGORY_INT || !site_content(site, 0, &content) ||
        content.count == 0)
        return NULL;
    for (int i = 1; i < content.count; i++)
        content.items[0] = content_binary(site, math, dtype, content.items[0], content.items[i]);
    return content.items[0];
}

static void give_for_unknown_axes(Site *site, const Type *x) {
    Content axes;
    if (site_int(site, "keepdims", 1))
        site_give(site, shape_of_rank(x->rank));
    else if (site_list(site, "axes", &axes))
        site_give(site, shape_of_rank(x->rank - axes.count));
}

void onnx_infer_reduce(Site *site) {
    site_need_vectors(site, "axes");
    const Type *x = site_input(site, 0);
    int64_t axes[MAX_CONTENT];
    int count = site_ints(site, "axes", axes);
    if (count == LIST_UNKNOWN) {
        give_for_unknown_axes(site, x);
        return;
    }
    bool takes_all = count <= 0 && !site_int(site, "noop_with_empty_axes", 0);
    if (x->rank < 0 && !(takes_all && !site_int(site, "keepdims", 1)))
        return;
    bool is_reduced[MAX_RANK];
    for (int i = 0; i < MAX_RANK; i++)
        is_reduced[i] = takes_all;
    for (int i = 0; i < count; i++)
        is_reduced[infer_axis(site->inference, axes[i], x->rank)] = true;
    Type shape = reduced(site, x, is_reduced);
    shape.dtype = x->dtype;
    site_give_content(site, shape, &(Content){1, {fold_all(site)}});
}

void onnx_infer_arg_reduce(Site *site) {
    const Type *x = site_input(site, 0);
    bool is_reduced[MAX_RANK] = {false};
    if (x->rank < 0)
        return;
    is_reduced[site_axis(site, 0, x->rank)] = true;
    site_give(site, reduced(site, x, is_reduced));
}

void onnx_infer_determinant(Site *site) {
    Type shape = shape_like(site_input(site, 0));
    if (!site_has_rank(site, &shape, 2, MAX_RANK))
        return;
    shape.rank -= 2;
    site_give(site, shape);
}

void onnx_infer_loss(Site *site) {
    const Type *scores = site_input(site, 0), *labels = site_input(site, 1);
    if (scores->rank > 0 && labels->rank > 0)
        infer_equal_sizes(site->inference, scores->sizes[0], labels->sizes[0]);
    site_give(site,
              site_text_is(site, "reduction", "none") ? shape_like(labels) : shape_of_rank(0));
    site_give(site, shape_like(scores));
}
