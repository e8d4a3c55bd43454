#include "analysis/layout/strides.h"

#include <string.h>

bool strides_need_repacking(const Value *value) {
    if (!value_is_weight(value))
        return false;
    Layout layout = type_layout(value->type, value_ranges(value));
    return layout != LAYOUT_UNKNOWN && layout != LAYOUT_CONTIGUOUS &&
           !(layout == LAYOUT_CHANNELS_LAST && value->type->rank == 4);
}

bool strides_recorded_order(const Type *type, const Ranges *ranges, Ties ties, int *order) {
    Geometry geometry;
    if (type->has_order)
        return type_dim_order(type, ranges, order);
    return type_geometry(type, ranges, &geometry) && layout_recorded_order(&geometry, ties, order);
}

/* The type with the strides of this order, if that changes only dims of size 1; else NULL. */
static const Type *in_order(const Type *type, const int *order, const Ranges *ranges) {
    const Type *dense = type_with_order(type, order, ranges);
    Type draft = *type;
    draft.has_order = false;
    /* PyTorch leaves out the `max(1, size)` even where a dynamic size may be 0. */
    Sym product = sym_int(1);
    for (int place = type->rank - 1; place >= 0; place--) {
        int i = order ? order[place] : place;
        Sym stride = type->strides[i];
        if (!range_same(ranges, stride, product) &&
            !range_same(ranges, stride, dense->strides[i])) {
            if (!sym_is(type->sizes[i], 1))
                return NULL;
            draft.strides[i] = product;
        }
        product = sym_is(type->sizes[i], 0) ? product : sym_mul(product, type->sizes[i]);
    }
    return type_intern(&draft);
}

/* The order that is left when each stride of 0 on a dim of size 1 is taken for 1. */
static bool order_without_zeros(const Type *type, const Ranges *ranges, int *order) {
    Geometry geometry;
    if (!type_geometry(type, ranges, &geometry))
        return false;
    for (int i = 0; i < type->rank; i++) {
        if (geometry.strides[i] == 0 && sym_is(type->sizes[i], 1))
            geometry.strides[i] = 1;
    }
    return layout_dim_order(&geometry, order);
}

static const Type *regenerate(const Type *type, const Ranges *ranges, Ties ties) {
    int order[MAX_RANK];
    if (strides_recorded_order(type, ranges, ties, order) &&
        order_is_channels_last(type->rank, order))
        return in_order(type, order, ranges);
    const Type *found = in_order(type, NULL, ranges);
    if (!found && order_channels_last(type->rank, order))
        found = in_order(type, order, ranges);
    if (!found && order_without_zeros(type, ranges, order))
        found = in_order(type, order, ranges);
    return found;
}

const Type *strides_canonical(const Type *type, const Ranges *ranges, Ties ties) {
    if (!type_has_shape(type) || !type_has_strides(type))
        return type;
    /* Regenerated strides can tie, and are then recorded in yet another order. */
    for (int round = 0; type && round <= MAX_RANK; round++) {
        const Type *next = regenerate(type, ranges, ties);
        if (next && memcmp(next->strides, type->strides, sizeof(Sym) * (size_t)type->rank) == 0)
            break;
        type = next;
    }
    return type;
}

bool strides_agree(const Type *a, const Type *b, const Ranges *ranges) {
    if (a == b)
        return true;
    if (!type_has_strides(a) || !type_has_strides(b))
        return !type_has_strides(a) && !type_has_strides(b);
    if (!type_same_layout(a, b, ranges))
        return false;
    int first[MAX_RANK] = {0}, second[MAX_RANK] = {0};
    return type_dim_order(a, ranges, first) == type_dim_order(b, ranges, second) &&
           memcmp(first, second, sizeof first) == 0;
}
