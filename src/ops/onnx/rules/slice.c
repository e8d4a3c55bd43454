/* Operators that cut, join and pad along axes. */
#include "ops/onnx/content.h"
#include "ops/onnx/rules/rules.h"

/* The axes that an operator names, or the first `count` if it names none. */
static bool listed_axes(Site *site, int rank, int count, int *axes) {
    int listed = site_axes(site, "axes", rank, axes);
    if (listed == LIST_UNKNOWN)
        return false;
    if (count > rank || (listed >= 0 && listed != count))
        return infer_invalid(site->inference, "has lists that do not fit its axes");
    if (listed == LIST_ABSENT)
        order_contiguous(count, axes);
    return true;
}

/* Wraps a negative index, and keeps it within [low, size + low]. */
static Sym clamp_index(Site *site, Sym index, Sym size, int low) {
    int64_t number = 0;
    /* Exporters spell "to the end" as the largest integer of 32 or 64 bits. */
    if (sym_as_int(index, &number) && sym_is_dynamic(size) &&
        (number >= INT32_MAX || number <= -INT32_MAX))
        return number > 0 ? sym_add(size, sym_int(low)) : sym_int(low);
    if (sym_is(index, 0) && low == 0)
        return index;
    int sign = site_sign(site, index);
    if (sign < 0)
        return range_max(site->ranges, sym_add(index, size), sym_int(low));
    return sign > 0 ? range_min(site->ranges, index, sym_add(size, sym_int(low))) : NULL;
}

/* `start` becomes the index of the first element. */
static Sym slice_size(Site *site, Sym size, Sym *start, Sym end, Sym step) {
    int direction = sym_is(step, 0) ? 0 : site_sign(site, step);
    if (sym_is(step, 0))
        infer_invalid(site->inference, "has a step of 0");
    /* Going backwards, ONNX Runtime's kernel takes these two for the start, and its loader not. */
    bool is_disputed = direction < 0 && (sym_is(end, INT64_MAX) || sym_is(end, INT32_MAX));
    if (direction == 0 || (is_disputed && !site->inference->as_loader))
        return NULL;
    *start = clamp_index(site, *start, size, direction < 0 ? -1 : 0);
    end = clamp_index(site, end, size, direction < 0 ? -1 : 0);
    if (direction < 0 && !range_always(site->ranges, sym_le(sym_int(0), *start)))
        *start = range_min(site->ranges, sym_max(*start, sym_int(0)), sym_sub(size, sym_int(1)));
    Sym length = direction > 0 ? sym_sub(end, *start) : sym_sub(*start, end);
    if (!sym_is(*start, 0) || direction < 0)
        length = range_max(site->ranges, length, sym_int(0));
    return sym_ceil_div(length, direction > 0 ? step : sym_neg(step));
}

void onnx_infer_slice(Site *site) {
    site_need_vectors(site, "starts ends axes steps");
    const Type *x = site_input(site, 0);
    Content starts, ends, steps, from, content;
    int axes[MAX_RANK];
    bool has_steps = site_arg(site, "steps");
    for (guint i = 2; site_input(site, 1)->rank == 1 && i < site->inputs->len; i++)
        if (site_input(site, i)->rank == 1)
            infer_equal_sizes(site->inference, site_input(site, 1)->sizes[0],
                              site_input(site, i)->sizes[0]);
    if (x->rank < 0 || !site_list(site, "starts", &starts) || !site_list(site, "ends", &ends) ||
        (has_steps && (!site_list(site, "steps", &steps) || steps.count != starts.count)) ||
        ends.count != starts.count || !listed_axes(site, x->rank, starts.count, axes)) {
        site_give(site, shape_of_rank(x->rank));
        return;
    }
    Type shape = shape_like(x);
    bool known = site_content(site, 0, &from);
    Walk walk = known ? content_walk(x) : (Walk){0};
    for (int i = 0; i < starts.count; i++) {
        Sym start = starts.items[i], step = has_steps ? steps.items[i] : sym_int(1);
        int axis = axes[i];
        shape.sizes[axis] = slice_size(site, x->sizes[axis], &start, ends.items[i], step);
        known = known && shape.sizes[axis] && sym_as_int(start, NULL) && sym_as_int(step, NULL);
        if (known) {
            walk.first += start->number * walk.steps[axis];
            walk.steps[axis] *= CLAMP(step->number, -MAX_CONTENT, MAX_CONTENT);
        }
    }
    known = known && content_pick(&from, walk, &shape, &content);
    site_give_content(site, shape, known ? &content : NULL);
}

static Sym even_part(Site *site, Sym size, int index, int count) {
    if (!site_arg(site, "num_outputs")) {
        infer_require(site->inference, sym_eq(sym_mod(size, sym_int(count)), sym_int(0)),
                      "a dim that splits evenly");
        return sym_floor_div(size, sym_int(count));
    }
    Sym part = sym_ceil_div(size, sym_int(count));
    return index < count - 1 ? part : sym_sub(size, sym_mul(part, sym_int(count - 1)));
}

void onnx_infer_split(Site *site) {
    site_need_vectors(site, "split");
    enum { MAX_PARTS = 1 << 16 };
    const Type *x = site_input(site, 0);
    Content parts = {0}, from, content;
    bool is_listed = site_arg(site, "split"), has_parts = site_list(site, "split", &parts);
    int count = site->node->n_results;
    if (count == 0)
        count =
            has_parts ? parts.count : (int)CLAMP(site_int(site, "num_outputs", 0), 0, MAX_PARTS);
    if (!site_has_rank(site, x, 1, MAX_RANK))
        return;
    if (site->opset >= 18 && is_listed == (site_arg(site, "num_outputs") != NULL))
        infer_invalid(site->inference, "needs either 'split' or 'num_outputs'");
    if (has_parts && parts.count != count) {
        infer_invalid(site->inference, "has %d results and %d sizes", count, parts.count);
        return;
    }
    int axis = site_axis(site, 0, x->rank);
    bool known = site_content(site, 0, &from);
    Walk walk = known ? content_walk(x) : (Walk){0};
    Sym start = sym_int(0);
    for (int i = 0; i < count; i++) {
        Type shape = shape_like(x);
        shape.sizes[axis] = has_parts   ? parts.items[i]
                            : is_listed ? NULL
                                        : even_part(site, x->sizes[axis], i, count);
        known =
            known && sym_as_int(start, NULL) && start->number >= 0 && start->number <= from.count;
        walk.first = known ? start->number * walk.steps[axis] : 0;
        known = known && content_pick(&from, walk, &shape, &content);
        site_give_content(site, shape, known ? &content : NULL);
        start = sym_add(start, shape.sizes[axis]);
    }
    if (has_parts)
        infer_equal_sizes(site->inference, x->sizes[axis], start);
}

static bool concat_content(const Site *site, const Type *shape, int axis, Content *content) {
    Content part;
    if (!content_blank(shape, content) || content->count == 0)
        return false;
    int rows = (int)sym_product(axis, shape->sizes)->number, row = content->count / rows, used = 0;
    for (guint i = 0; i < site->inputs->len; i++) {
        if (!site_content(site, i, &part) || part.count % rows || used + part.count / rows > row)
            return false;
        int width = part.count / rows;
        for (int k = 0; k < part.count; k++)
            content->items[k / width * row + used + k % width] = part.items[k];
        used += width;
    }
    return true;
}

/* The parts are the inputs `first`, `first + step`... */
static Type concat_shape(Site *site, guint first, guint step, int *axis) {
    Type shape = shape_of_rank(RANK_UNKNOWN);
    Sym total = sym_int(0);
    for (guint i = first; i < site->inputs->len; i += step) {
        const Type *part = site_input(site, i);
        if (!site_has_rank(site, part, MAX(shape.rank, 1),
                           shape.rank < 0 ? MAX_RANK : shape.rank)) {
            total = NULL;
            continue;
        }
        if (shape.rank < 0) {
            shape = shape_like(part);
            *axis = site_axis(site, 1, part->rank);
        }
        for (int k = 0; k < shape.rank; k++)
            if (k != *axis)
                shape.sizes[k] = infer_equal_sizes(site->inference, shape.sizes[k], part->sizes[k]);
        total = sym_add(total, part->sizes[*axis]);
    }
    shape.sizes[*axis] = total;
    return shape;
}

void onnx_infer_concat(Site *site) {
    int axis = 0;
    Type shape = concat_shape(site, 0, 1, &axis);
    Content content;
    site_give_content(site, shape, concat_content(site, &shape, axis, &content) ? &content : NULL);
}

/* After the result's scale and zero point, each part comes with its own. */
void onnx_infer_quantized_concat(Site *site) {
    int axis = 0;
    site_give_as(site, site_input(site, 1)->dtype, concat_shape(site, 2, 3, &axis));
}

void onnx_infer_pad(Site *site) {
    site_need_vectors(site, "pads");
    const Type *x = site_input(site, 0);
    Type shape = shape_of_rank(x->rank);
    Content pads;
    int axes[MAX_RANK];
    if (x->rank >= 0 && site_list(site, site->opset < 2 ? "paddings" : "pads", &pads) &&
        listed_axes(site, x->rank, pads.count / 2, axes)) {
        int count = pads.count / 2;
        if (pads.count % 2 || (!site_arg(site, "axes") && count != x->rank))
            infer_invalid(site->inference, "needs two pads for each axis");
        shape = shape_like(x);
        for (int i = 0; i < count; i++)
            shape.sizes[axes[i]] =
                sym_add(x->sizes[axes[i]], sym_add(pads.items[i], pads.items[count + i]));
    }
    site_give(site, shape);
}

void onnx_infer_center_crop_pad(Site *site) {
    const Type *x = site_input(site, 0);
    Type shape = shape_of_rank(x->rank);
    Content sizes;
    int axes[MAX_RANK];
    if (x->rank >= 0 && site_list(site, "shape", &sizes) &&
        listed_axes(site, x->rank, sizes.count, axes)) {
        shape = shape_like(x);
        for (int i = 0; i < sizes.count; i++)
            shape.sizes[axes[i]] = sizes.items[i];
    }
    site_give(site, shape);
}
