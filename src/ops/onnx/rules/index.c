/* Operators that pick elements by index or by value. */
#include "ops/onnx/content.h"
#include "ops/onnx/rules/rules.h"

static Type gathered(const Type *x, const Type *indices, int axis) {
    Type shape = shape_of_rank(0);
    shape_push_dims(&shape, x, 0, axis);
    shape_push_dims(&shape, indices, 0, indices->rank);
    shape_push_dims(&shape, x, axis + 1, x->rank);
    return shape;
}

static bool gather_content(const Site *site, int axis, const Content *indices, const Type *shape,
                           Content *content) {
    const Type *x = site_input(site, 0);
    Content from;
    if (!content_blank(shape, content) || !site_content(site, 0, &from) || from.count == 0)
        return false;
    int64_t size = x->sizes[axis]->number, inner = content_walk(x).steps[axis];
    for (int i = 0; i < content->count; i++) {
        int64_t index = 0, outer = i / inner / indices->count;
        if (sym_as_int(indices->items[i / inner % indices->count], &index) && index >= -size &&
            index < size)
            content->items[i] =
                from.items[(outer * size + (index + size) % size) * inner + i % inner];
    }
    return true;
}

static void require_in_range(Site *site, const Content *indices, Sym size) {
    int64_t reach = 0, index = 0;
    for (int i = 0; i < indices->count; i++)
        if (sym_as_int(indices->items[i], &index))
            reach = MAX(reach, index < 0 ? -(index + 1) : index);
    if (content_says_something(indices))
        infer_require(site->inference, sym_lt(sym_int(reach), size), "an index within the dim");
}

void onnx_infer_gather(Site *site) {
    const Type *x = site_input(site, 0), *indices = site_input(site, 1);
    if (!site_has_rank(site, x, 1, MAX_RANK) || indices->rank < 0)
        return;
    int axis = site_axis(site, 0, x->rank);
    Type shape = gathered(x, indices, axis);
    Content picks, content;
    bool known = site_content(site, 1, &picks);
    if (known)
        require_in_range(site, &picks, x->sizes[axis]);
    known = known && gather_content(site, axis, &picks, &shape, &content);
    site_give_content(site, shape, known ? &content : NULL);
}

void onnx_infer_gather_quantized(Site *site) {
    const Type *x = site_input(site, 0), *indices = site_input(site, 1);
    Type shape = shape_of_rank(RANK_UNKNOWN);
    if (site_has_rank(site, x, 1, MAX_RANK) && indices->rank >= 0)
        shape = gathered(x, indices,
                         infer_axis(site->inference, site_int(site, "gather_axis", 0), x->rank));
    if (shape.rank > 0 && x->dtype == DTYPE_UINT8) /* each byte packs several elements */
        shape.sizes[shape.rank - 1] = sym_mul(shape.sizes[shape.rank - 1],
                                              sym_floor_div(sym_int(8), site_scalar(site, "bits")));
    site_give_as(site, site_input(site, 2)->dtype, shape);
}

void onnx_infer_gather_elements(Site *site) {
    const Type *x = site_input(site, 0), *indices = site_input(site, 1);
    if (x->rank >= 0 && site_has_rank(site, indices, x->rank, x->rank)) {
        int axis = site_axis(site, 0, x->rank);
        for (int i = 0; i < x->rank; i++)
            if (i != axis)
                infer_require(site->inference, sym_le(indices->sizes[i], x->sizes[i]),
                              "indices no larger than its data");
    }
    site_give(site, shape_like(indices));
}

void onnx_infer_gather_nd(Site *site) {
    const Type *x = site_input(site, 0), *indices = site_input(site, 1);
    int64_t depth = 0, batch = site_int(site, "batch_dims", 0);
    if (x->rank < 0 || !site_has_rank(site, indices, 1, MAX_RANK) ||
        !sym_as_int(indices->sizes[indices->rank - 1], &depth))
        return;
    if (batch < 0 || batch >= indices->rank || depth < 0 || depth > x->rank - batch) {
        infer_invalid(site->inference, "has indices that reach past the dims of its data");
        return;
    }
    Type shape = shape_of_rank(0);
    shape_push_dims(&shape, indices, 0, indices->rank - 1);
    shape_push_dims(&shape, x, (int)(batch + depth), x->rank);
    site_give_as(site, x->dtype, shape);
}

void onnx_infer_one_hot(Site *site) {
    const Type *indices = site_input(site, 0);
    if (indices->rank < 0)
        return;
    int axis = site_axis(site, -1, indices->rank + 1);
    Type shape = shape_of_rank(0);
    shape_push_dims(&shape, indices, 0, axis);
    shape_push(&shape, site_scalar(site, "depth"));
    shape_push_dims(&shape, indices, axis, indices->rank);
    site_give(site, shape);
}

void onnx_infer_top_k(Site *site) {
    site_need_vectors(site, "K");
    Type shape = shape_like(site_input(site, 0));
    if (!site_has_rank(site, &shape, 1, MAX_RANK))
        return;
    int axis = site_axis(site, -1, shape.rank);
    Sym k = site_scalar(site, site->opset < 10 ? "k" : "K");
    infer_require(site->inference, sym_le(k, shape.sizes[axis]), "a k within the dim");
    shape.sizes[axis] = k ? k : site_data_size(site, 0, axis);
    site_give(site, shape);
    site_give(site, shape);
}

void onnx_infer_non_zero(Site *site) {
    int rank = site_input(site, 0)->rank;
    site_give(site, SHAPE(rank > 0 ? sym_int(rank) : NULL, site_data_size(site, 0, 1)));
}

/* Some of the operand along "axis", or of all its elements if there is none. */
static Type selection(Site *site, int *axis) {
    Type shape = site_arg(site, "axis") ? shape_like(site_input(site, 0)) : shape_of_rank(1);
    *axis = shape.rank > 0 ? site_axis(site, 0, shape.rank) : 0;
    shape.sizes[*axis] = site_data_size(site, 0, *axis);
    return shape;
}

void onnx_infer_compress(Site *site) {
    int axis = 0;
    site_give(site, selection(site, &axis));
}

void onnx_infer_unique(Site *site) {
    const Type *x = site_input(site, 0);
    int axis = 0;
    Type shape = selection(site, &axis);
    Sym all = x->rank <= 0             ? NULL
              : site_arg(site, "axis") ? x->sizes[axis]
                                       : sym_product(x->rank, x->sizes);
    site_give(site, shape);
    site_give(site, SHAPE(shape.sizes[axis]));
    site_give(site, SHAPE(all));
    site_give(site, SHAPE(shape.sizes[axis]));
}

void onnx_infer_non_max_suppression(Site *site) {
    site_give(site, SHAPE(site_data_size(site, 0, 0), sym_int(3)));
}

void onnx_infer_tf_idf(Site *site) {
    Type shape = shape_like(site_input(site, 0));
    const Arg *indexes = site_arg(site, "ngram_indexes");
    if (!site_has_rank(site, &shape, 1, 2) || !indexes || indexes->kind != ARG_LIST)
        return;
    Sym last = sym_int(0);
    for (int i = 0; i < indexes->list.count; i++)
        last = sym_max(last, arg_as_sym(&indexes->list.items[i]));
    shape.sizes[shape.rank - 1] = sym_add(last, sym_int(1));
    site_give(site, shape);
}

void onnx_infer_string_normalizer(Site *site) {
    Type shape = shape_like(site_input(site, 0));
    if (shape.rank > 0 && site_arg(site, "stopwords"))
        shape.sizes[shape.rank - 1] = site_data_size(site, 0, shape.rank - 1);
    site_give(site, shape);
}

void onnx_infer_string_split(Site *site) {
    Type shape = shape_like(site_input(site, 0));
    shape_push(&shape, site_data_size(site, 0, MAX(shape.rank, 0)));
    site_give(site, shape);
    site_give(site, shape_like(site_input(site, 0)));
}
