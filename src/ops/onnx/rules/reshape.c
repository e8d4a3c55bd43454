/* Operators that give their operand's elements another shape or order. */
#include "ops/onnx/content.h"
#include "ops/onnx/rules/rules.h"

static void give_reshaped(Site *site, Type shape) {
    Content content;
    site_give_content(site, shape, site_content(site, 0, &content) ? &content : NULL);
}

/* Dims that a 0 copies cancel on both sides, so that their sizes need not be known. */
static void balance(Site *site, const Type *x, Type *shape, const bool *copied, int open) {
    Sym have = x->rank < 0 ? NULL : sym_int(1), fixed = sym_int(1);
    for (int i = 0; i < x->rank; i++)
        have = copied[i] && !sym_is(x->sizes[i], 0) ? have : sym_mul(have, x->sizes[i]);
    for (int i = 0; i < shape->rank; i++)
        if (i != open && (!copied[i] || sym_is(shape->sizes[i], 0)))
            fixed = sym_mul(fixed, shape->sizes[i]);
    if (open < 0) {
        infer_require(site->inference, sym_eq(have, fixed), "as many elements as its operand has");
        return;
    }
    /* The kernel makes up a size here, but the loader refuses. */
    if (site->inference->as_loader && sym_is(fixed, 0))
        infer_invalid(site->inference, "has a -1 beside a size of 0");
    shape->sizes[open] = sym_exact_div(have, fixed);
    if (!shape->sizes[open]) {
        infer_require(site->inference, sym_eq(sym_mod(have, fixed), sym_int(0)),
                      "sizes that divide its operand's count of elements");
        shape->sizes[open] = sym_floor_div(have, fixed);
    }
}

/* A size that is computed may come out as 0, which copies a dim, or as -1. */
static Sym stated_size(Site *site, Sym size, int dim, bool has_open) {
    const Type *x = site_input(site, 0);
    if (!sym_is_dynamic(size))
        return size;
    if (!has_open && !site_assumes(site, sym_le(sym_int(0), size)))
        return NULL;
    Sym copy = dim < x->rank ? x->sizes[dim] : NULL;
    if (site_int(site, "allowzero", 0) || (x->rank >= 0 && dim >= x->rank) ||
        range_implies(site->ranges, size, 0, copy) || site_assumes(site, sym_lt(sym_int(0), size)))
        return size;
    return sym_unless(size, 0, copy);
}

void onnx_infer_reshape(Site *site) {
    site_need_vectors(site, "shape");
    const Type *x = site_input(site, 0);
    Content sizes;
    if (!site_list(site, "shape", &sizes) || sizes.count > MAX_RANK)
        return;
    Type shape = shape_of_rank(sizes.count);
    bool copied[MAX_RANK] = {false}, zero_copies = !site_int(site, "allowzero", 0);
    int open = -1;
    bool has_open = false;
    for (int i = 0; i < sizes.count; i++)
        has_open |= sym_is(sizes.items[i], -1);
    for (int i = 0; i < sizes.count; i++) {
        Sym size = sizes.items[i];
        copied[i] = zero_copies && sym_is(size, 0);
        if (copied[i] && x->rank >= 0 && i >= x->rank)
            infer_invalid(site->inference, "has a 0 that copies dim %d, which its operand lacks",
                          i);
        else if (copied[i])
            shape.sizes[i] = x->rank < 0 ? NULL : x->sizes[i];
        else if (sym_is(size, -1) && open < 0)
            open = i;
        else
            shape.sizes[i] = stated_size(site, size, i, has_open);
    }
    balance(site, x, &shape, copied, open);
    give_reshaped(site, shape);
}

void onnx_infer_flatten(Site *site) {
    const Type *x = site_input(site, 0);
    if (x->rank < 0) {
        site_give(site, shape_of_rank(2));
        return;
    }
    int axis = site_int(site, "axis", 1) == x->rank ? x->rank : site_axis(site, 1, x->rank);
    give_reshaped(site,
                  SHAPE(sym_product(axis, x->sizes), sym_product(x->rank - axis, x->sizes + axis)));
}

void onnx_infer_squeeze(Site *site) {
    site_need_vectors(site, "axes");
    const Type *x = site_input(site, 0);
    int axes[MAX_RANK];
    int count = x->rank < 0 ? LIST_UNKNOWN : site_axes(site, "axes", x->rank, axes);
    if (count == LIST_UNKNOWN || (count == 0 && x->rank > 0))
        return; /* runtimes disagree on an empty list */
    bool dropped[MAX_RANK] = {false};
    for (int i = 0; i < count && x->rank > 0; i++) {
        infer_require(site->inference, sym_eq(x->sizes[axes[i]], sym_int(1)), "a dim of size 1");
        dropped[axes[i]] = true;
    }
    Type shape = shape_of_rank(0);
    for (int i = 0; i < x->rank; i++) {
        if (count == LIST_ABSENT) {
            Truth is_one = range_decide(site->ranges, sym_eq(x->sizes[i], sym_int(1)));
            if (is_one == TRUTH_MAYBE) {
                infer_require(site->inference, sym_ne(x->sizes[i], sym_int(1)),
                              "sizes that decide which dims go");
                return;
            }
            dropped[i] = is_one == TRUTH_ALWAYS;
        }
        if (!dropped[i])
            shape_push(&shape, x->sizes[i]);
    }
    give_reshaped(site, shape);
}

void onnx_infer_unsqueeze(Site *site) {
    const Type *x = site_input(site, 0);
    Content list;
    if (x->rank < 0 || !site_list(site, "axes", &list) || x->rank + list.count > MAX_RANK)
        return;
    Type shape = shape_of_rank(x->rank + list.count);
    int axes[MAX_RANK];
    if (site_axes(site, "axes", shape.rank, axes) == list.count) {
        for (int i = 0; i < list.count; i++)
            shape.sizes[axes[i]] = sym_int(1);
        for (int i = 0, next = 0; i < shape.rank; i++)
            if (!shape.sizes[i])
                shape.sizes[i] = x->sizes[next++];
    }
    give_reshaped(site, shape);
}

void onnx_infer_transpose(Site *site) {
    const Type *x = site_input(site, 0);
    int64_t listed[MAX_CONTENT];
    int count = site_ints(site, "perm", listed), axes[MAX_RANK];
    if (x->rank < 0 || count == LIST_UNKNOWN) {
        site_give(site, shape_of_rank(count));
        return;
    }
    for (int i = 0; i < x->rank; i++)
        axes[i] = i < count ? (int)CLAMP(listed[i], -1, MAX_RANK) : x->rank - 1 - i;
    if ((count >= 0 && count != x->rank) || !order_is_permutation(x->rank, axes)) {
        infer_invalid(site->inference, "has a 'perm' that is no order of its operand's %d dims",
                      x->rank);
        return;
    }
    Type shape = shape_of_rank(x->rank);
    Content from, content;
    bool known = site_content(site, 0, &from);
    Walk own = known ? content_walk(x) : (Walk){0}, walk = {0};
    for (int i = 0; i < x->rank; i++) {
        shape.sizes[i] = x->sizes[axes[i]];
        walk.steps[i] = own.steps[axes[i]];
    }
    known = known && content_pick(&from, walk, &shape, &content);
    site_give_content(site, shape, known ? &content : NULL);
}

void onnx_infer_expand(Site *site) {
    Content sizes, content;
    if (!site_list(site, "shape", &sizes))
        return;
    Type shape = shape_of_rank(0);
    for (int i = 0; i < sizes.count; i++)
        shape_push(&shape, sizes.items[i]);
    site_broadcast(site, &shape, site_input(site, 0));
    site_give_content(site, shape, content_broadcast(site, 0, &shape, &content) ? &content : NULL);
}

void onnx_infer_tile(Site *site) {
    site_need_vectors(site, "repeats");
    const Type *x = site_input(site, 0);
    Content repeats, from, content;
    Type shape = shape_of_rank(x->rank);
    if (x->rank >= 0 && site_list(site, "repeats", &repeats)) {
        if (repeats.count != x->rank)
            infer_invalid(site->inference, "needs one repeat for each of %d dims", x->rank);
        for (int i = 0; i < MIN(x->rank, repeats.count); i++)
            shape.sizes[i] = sym_mul(x->sizes[i], repeats.items[i]);
    }
    bool known = x->rank == 1 && site_content(site, 0, &from) && content_blank(&shape, &content);
    for (int i = 0; known && from.count > 0 && i < content.count; i++)
        content.items[i] = from.items[i % from.count];
    site_give_content(site, shape, known ? &content : NULL);
}
