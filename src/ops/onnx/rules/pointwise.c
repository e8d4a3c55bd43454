/* Operators whose result has the shape of their operand, or of their operands broadcast. */
#include "ops/onnx/content.h"
#include "ops/onnx/rules/rules.h"

/* Whether there are values to follow, so that no weight is read in vain. */
static bool follows_values(const Site *site, guint position) {
    const Value *value = site_value(site, position);
    return value && (site_input(site, position)->n_content > 0 || value_is_weight(value));
}

void onnx_infer_like_first(Site *site) {
    const Type *x = site_input(site, 0);
    site_give_as(site, site_implied_dtype(site, 0) ? DTYPE_UNKNOWN : x->dtype, shape_like(x));
}

void onnx_infer_unary(Site *site) {
    const Type *x = site_input(site, 0);
    Content content;
    bool known = follows_values(site, 0) && site_content(site, 0, &content);
    for (int i = 0; known && i < content.count; i++)
        content.items[i] = content_unary(site, x->dtype, content.items[i]);
    site_give_content(site, shape_like(x), known ? &content : NULL);
}

void onnx_infer_identity(Site *site) {
    const Type *x = site_input(site, 0);
    Content content;
    if (type_is_tensor(x))
        site_give_content(site, shape_like(x), site_content(site, 0, &content) ? &content : NULL);
    else
        infer_result(site->inference, x);
}

void onnx_infer_cast(Site *site) {
    Type shape = shape_like(site_input(site, 0));
    bool is_like = !schema_param(site->schema, "to");
    shape.dtype = is_like ? site_input(site, 1)->dtype : onnx_dtype(site_int(site, "to", 0));
    if (!shape.dtype && !is_like && site->opset >= 6)
        infer_invalid(site->inference, "has a 'to' that is no dtype of ONNX");
    Content content;
    bool known = site->record->family == FAMILY_CAST && site_content(site, 0, &content);
    for (int i = 0; known && i < content.count; i++)
        content.items[i] = content_cast(site, shape.dtype, content.items[i]);
    site_give_content(site, shape, known ? &content : NULL);
}

void onnx_infer_clip(Site *site) {
    const Type *x = site_input(site, 0);
    Content content;
    bool known = x->n_content > 0 && site_content(site, 0, &content);
    for (int i = 0; known && i < content.count; i++) {
        Sym *item = &content.items[i];
        if (site_arg(site, "min"))
            *item = content_binary(site, MATH_MAX, x->dtype, *item, site_scalar(site, "min"));
        if (site_arg(site, "max"))
            *item = content_binary(site, MATH_MIN, x->dtype, *item, site_scalar(site, "max"));
    }
    site_give_content(site, shape_like(x), known ? &content : NULL);
}

static Type broadcast_inputs(Site *site) {
    Type shape = shape_like(site_input(site, 0));
    /* Before opset 7 the second operand is fitted to the first, from a given axis. */
    for (guint i = 1; site->opset >= 7 && i < site->inputs->len; i++)
        site_broadcast(site, &shape, site_input(site, i));
    return shape;
}

static bool fold_inputs(Site *site, const Type *shape, Content *content) {
    for (guint i = 0; i < site->inputs->len; i++)
        if (!follows_values(site, i) || site->opset < 7)
            return false;
    if (!content_broadcast(site, 0, shape, content))
        return false;
    for (guint i = 1; i < site->inputs->len; i++) {
        Content other;
        if (!content_broadcast(site, i, shape, &other))
            return false;
        for (int k = 0; k < content->count; k++)
            content->items[k] = content_binary(site, site->record->math, site_input(site, 0)->dtype,
                                               content->items[k], other.items[k]);
    }
    return true;
}

void onnx_infer_broadcast(Site *site) {
    Type shape = broadcast_inputs(site);
    Content content;
    site_give_content(site, shape, fold_inputs(site, &shape, &content) ? &content : NULL);
}

void onnx_infer_where(Site *site) {
    Type shape = broadcast_inputs(site);
    Content choice, yes, no;
    bool known = follows_values(site, 0) && content_broadcast(site, 0, &shape, &choice) &&
                 content_broadcast(site, 1, &shape, &yes) &&
                 content_broadcast(site, 2, &shape, &no);
    for (int i = 0; known && i < choice.count; i++)
        if (!sym_is(choice.items[i], 1) && yes.items[i] != no.items[i])
            yes.items[i] = sym_is(choice.items[i], 0) ? no.items[i] : NULL;
    site_give_content(site, shape, known ? &yes : NULL);
}

/* The second operand is broadcast to the first, and never the other way. */
void onnx_infer_fitted(Site *site) {
    Type shape = shape_like(site_input(site, 0));
    if (site->opset >= 7)
        site_broadcast(site, &shape, site_input(site, 1));
    onnx_infer_like_first(site);
}

void onnx_infer_quantized_binary(Site *site) {
    Type shape = shape_like(site_input(site, 0));
    site_broadcast(site, &shape, site_input(site, 3));
    site_give_as(site, site_input(site, 0)->dtype, shape);
}

void onnx_infer_dropout(Site *site) {
    onnx_infer_like_first(site);
    site_give(site, shape_like(site_input(site, 0)));
}

void onnx_infer_along_axis(Site *site) {
    const Type *x = site_input(site, 0);
    int64_t axis = 0;
    if (x->rank >= 0 && node_arg(site->node, "axis") &&
        sym_as_int(site_scalar(site, "axis"), &axis))
        infer_axis(site->inference, axis, x->rank);
    onnx_infer_like_first(site);
}

/* One scale for the whole tensor has no use for the axis. */
static void check_scales(Site *site) {
    const Type *x = site_input(site, 0), *scale = site_input(site, 1);
    if (x->rank >= 0 && scale->rank == 1 && !site_int(site, "block_size", 0) &&
        range_always(site->ranges, sym_lt(sym_int(1), scale->sizes[0])))
        infer_equal_sizes(site->inference, x->sizes[site_axis(site, 1, x->rank)], scale->sizes[0]);
}

void onnx_infer_quantize(Site *site) {
    check_scales(site);
    Dtype dtype = onnx_dtype(site_int(site, "output_dtype", 0));
    if (!dtype)
        dtype = site_value(site, 2) ? site_input(site, 2)->dtype : DTYPE_UINT8;
    site_give_as(site, dtype, shape_like(site_input(site, 0)));
}

void onnx_infer_dequantize(Site *site) {
    check_scales(site);
    Dtype dtype = onnx_dtype(site_int(site, "output_dtype", 0));
    site_give_as(site, dtype ? dtype : site_input(site, 1)->dtype, shape_like(site_input(site, 0)));
}

void onnx_infer_dynamic_quantize(Site *site) {
    site_give(site, shape_like(site_input(site, 0)));
    site_give(site, shape_of_rank(0));
    site_give(site, shape_of_rank(0));
}

void onnx_infer_like_with_dtype(Site *site) {
    const Type *x = site_input(site, 0);
    Dtype dtype = site_arg(site, "dtype") ? onnx_dtype(site_int(site, "dtype", 0)) : x->dtype;
    site_give_as(site, dtype, shape_like(x));
}

void onnx_infer_channel_norm(Site *site) {
    const Type *x = site_input(site, 0), *scale = site_input(site, 1);
    for (guint i = 1; x->rank >= 2 && i < site->inputs->len; i++)
        if (site_int(site, "spatial", 1) && site_has_rank(site, site_input(site, i), 1, 1))
            infer_equal_sizes(site->inference, x->sizes[1], site_input(site, i)->sizes[0]);
    onnx_infer_like_first(site);
    for (int i = 1; i < site->node->n_results; i++)
        site_give(site, shape_like(scale));
}

void onnx_infer_layer_norm(Site *site) {
    const Type *x = site_input(site, 0);
    Type statistics = shape_like(x), fitted = shape_like(x);
    site_broadcast(site, &fitted, site_input(site, 1));
    site_broadcast(site, &fitted, site_input(site, 2));
    for (int i = x->rank < 0 ? 0 : site_axis(site, -1, x->rank); i < x->rank; i++)
        statistics.sizes[i] = sym_int(1);
    onnx_infer_like_first(site);
    for (int i = 1; i < site->node->n_results; i++)
        site_give_as(site, onnx_dtype(site_int(site, "stash_type", 1)), statistics);
}

void onnx_infer_skip_layer_norm(Site *site) {
    const Type *x = site_input(site, 0);
    Type statistics = shape_like(x), fitted = shape_like(x);
    site_broadcast(site, &fitted, site_input(site, 1));
    if (x->rank > 0)
        statistics.sizes[x->rank - 1] = sym_int(1);
    onnx_infer_like_first(site);
    site_give_as(site, DTYPE_FLOAT32, statistics);
    site_give_as(site, DTYPE_FLOAT32, statistics);
    site_give_as(site, x->dtype, shape_like(x));
}
