#include "ir/type.h"

#include <string.h>

static size_t dims_of(const Type *type) {
    return (size_t)MAX(type->rank, 0);
}

static guint hash_type(gconstpointer key) {
    const Type *type = key;
    uint64_t hash = type->kind + 16 * type->dtype + (uintptr_t)type->scalar +
                    3 * (uintptr_t)type->offset + (uintptr_t)type->element + (uintptr_t)type->label;
    for (size_t i = 0; i < dims_of(type); i++)
        hash = (hash * 31 + (uintptr_t)type->sizes[i]) * 31 + (uintptr_t)type->strides[i];
    for (int i = 0; i < type->n_content; i++)
        hash = hash * 31 + (uintptr_t)type->content[i];
    return (guint)((hash * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static gboolean equal_types(gconstpointer left, gconstpointer right) {
    const Type *a = left, *b = right;
    return a->kind == b->kind && a->dtype == b->dtype && a->rank == b->rank &&
           a->offset == b->offset && a->has_order == b->has_order && a->bounded == b->bounded &&
           a->device == b->device && a->scalar == b->scalar && a->n_content == b->n_content &&
           a->element == b->element && a->label == b->label &&
           memcmp(a->sizes, b->sizes, sizeof(Sym) * dims_of(a)) == 0 &&
           memcmp(a->strides, b->strides, sizeof(Sym) * dims_of(a)) == 0 &&
           (!a->has_order || memcmp(a->order, b->order, sizeof(int) * dims_of(a)) == 0) &&
           (!a->n_content || memcmp(a->content, b->content, sizeof(Sym) * a->n_content) == 0);
}

const Type *type_intern(const Type *draft) {
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new(hash_type, equal_types);
    Type key = *draft;
    if (key.kind != TYPE_TENSOR || key.rank < 0 || key.rank > MAX_RANK)
        key.rank = RANK_UNKNOWN;
    if (key.n_content < 0 || key.n_content > MAX_CONTENT || !key.content)
        key.n_content = 0;
    key.has_order = key.has_order && key.rank >= 0 && order_is_permutation(key.rank, key.order);
    key.device = g_strcmp0(key.device, "cpu") == 0 ? NULL : g_intern_string(key.device);
    key.label = g_intern_string(key.label);
    Type *type = g_hash_table_lookup(table, &key);
    if (type)
        return type;
    type = g_memdup2(&key, sizeof key);
    for (size_t i = dims_of(type); i < MAX_RANK; i++)
        type->sizes[i] = type->strides[i] = NULL;
    type->content = g_memdup2(key.content, sizeof(Sym) * key.n_content);
    g_hash_table_add(table, type);
    return type;
}

const Type *type_unknown(void) {
    static const Type *unknown;
    return unknown ? unknown : (unknown = type_intern(&(Type){.kind = TYPE_UNKNOWN}));
}

const Type *type_none(void) {
    return type_intern(&(Type){.kind = TYPE_NONE});
}

const Type *type_opaque(const char *label) {
    return type_intern(&(Type){.kind = TYPE_OPAQUE, .rank = RANK_UNKNOWN, .label = label});
}

const Type *type_scalar(TypeKind kind, Sym scalar) {
    return type_intern(&(Type){.kind = kind, .scalar = scalar});
}

const Type *type_tensor(Dtype dtype, int rank, const Sym *sizes) {
    Type draft = {.kind = TYPE_TENSOR, .dtype = dtype, .rank = rank};
    for (int i = 0; sizes && i < MIN(rank, MAX_RANK); i++)
        draft.sizes[i] = sizes[i];
    return type_intern(&draft);
}

const Type *type_with_order(const Type *type, const int *order, const Ranges *ranges) {
    Type draft = *type;
    Sym stride = sym_int(1);
    for (int i = type->rank - 1; i >= 0; i--) {
        int dim = order ? order[i] : i;
        draft.strides[dim] = stride;
        stride = sym_mul(stride, range_max(ranges, type->sizes[dim], sym_int(1)));
    }
    draft.offset = sym_int(0);
    draft.has_order = false;
    return type_intern(&draft);
}

bool type_is_tensor(const Type *type) {
    return type->kind == TYPE_TENSOR;
}

static bool all_known(const Type *type, const Sym *dims) {
    for (int i = 0; i < type->rank; i++)
        if (!dims[i])
            return false;
    return type->kind == TYPE_TENSOR && type->rank >= 0;
}

bool type_has_shape(const Type *type) {
    return all_known(type, type->sizes);
}

bool type_has_strides(const Type *type) {
    /* A tensor of rank 0 has only its offset to show that its format has strides. */
    return all_known(type, type->strides) && (type->rank > 0 || type->offset || type->has_order);
}

bool type_is_static(const Type *type) {
    for (int i = 0; i < type->rank; i++)
        if (!sym_as_int(type->sizes[i], NULL))
            return false;
    return type_has_shape(type);
}

bool type_is_dynamic(const Type *type) {
    for (int i = 0; i < type->rank; i++)
        if (sym_is_dynamic(type->sizes[i]))
            return true;
    return type->bounded || sym_is_dynamic(type->scalar);
}

Sym type_element_count(const Type *type) {
    return type_has_shape(type) ? sym_product(type->rank, type->sizes) : NULL;
}

Truth type_is_empty(const Type *type, const Ranges *ranges) {
    Truth empty = type->rank < 0 ? TRUTH_MAYBE : TRUTH_NEVER;
    for (int i = 0; i < type->rank; i++) {
        int64_t size;
        Truth zero = sym_as_int(type->sizes[i], &size)
                         ? (size ? TRUTH_NEVER : TRUTH_ALWAYS)
                         : range_decide(ranges, sym_eq(type->sizes[i], sym_int(0)));
        empty = MAX(empty, zero);
    }
    return empty;
}

bool type_bytes(const Type *type, const Ranges *ranges, uint64_t *bytes) {
    uint64_t bits = (uint64_t)dtype_bits(type->dtype);
    if (type->rank < 0 || bits == 0)
        return false;
    for (int i = 0; i < type->rank; i++) {
        int64_t size;
        if (!range_example(ranges, type->sizes[i], &size) || size < 0 ||
            __builtin_mul_overflow(bits, size, &bits))
            return false;
    }
    *bytes = bits / 8 + (bits % 8 != 0);
    return true;
}

bool type_geometry(const Type *type, const Ranges *ranges, Geometry *geometry) {
    if (!type_has_strides(type))
        return false;
    geometry->rank = type->rank;
    for (int i = 0; i < type->rank; i++)
        if (!range_example(ranges, type->sizes[i], &geometry->sizes[i]) ||
            !range_example(ranges, type->strides[i], &geometry->strides[i]))
            return false;
    return true;
}

bool type_dim_order(const Type *type, const Ranges *ranges, int *order) {
    Geometry geometry;
    if (!type->has_order)
        return type_geometry(type, ranges, &geometry) && layout_dim_order(&geometry, order);
    memcpy(order, type->order, sizeof(int) * dims_of(type));
    return true;
}

Layout type_layout(const Type *type, const Ranges *ranges) {
    Geometry geometry;
    return type_geometry(type, ranges, &geometry) ? layout_classify(&geometry) : LAYOUT_UNKNOWN;
}

static bool same_size(const Ranges *ranges, Sym a, Sym b) {
    return a == b || range_same(ranges, a, b);
}

bool type_same_shape(const Type *a, const Type *b, const Ranges *ranges) {
    if (a == b)
        return true;
    if (a->kind != b->kind || a->dtype != b->dtype || a->rank != b->rank ||
        !same_size(ranges, a->scalar, b->scalar))
        return false;
    for (int i = 0; i < a->rank; i++)
        if (!same_size(ranges, a->sizes[i], b->sizes[i]))
            return false;
    return a->element && b->element ? type_same_shape(a->element, b->element, ranges)
                                    : a->element == b->element;
}

bool type_same_layout(const Type *a, const Type *b, const Ranges *ranges) {
    if (!type_same_shape(a, b, ranges))
        return false;
    for (int i = 0; i < a->rank; i++)
        if (!sym_is(a->sizes[i], 1) && !same_size(ranges, a->strides[i], b->strides[i]))
            return type_is_empty(a, ranges) == TRUTH_ALWAYS;
    return true;
}

const Type *type_rewrite(const Type *type, SymMap map, void *data) {
    Type draft = *type;
    Sym content[MAX_CONTENT];
    for (int i = 0; i < type->rank; i++) {
        draft.sizes[i] = sym_rewrite(type->sizes[i], map, data);
        draft.strides[i] = sym_rewrite(type->strides[i], map, data);
    }
    for (int i = 0; i < type->n_content; i++)
        content[i] = sym_rewrite(type->content[i], map, data);
    draft.content = content;
    draft.offset = sym_rewrite(type->offset, map, data);
    draft.scalar = sym_rewrite(type->scalar, map, data);
    draft.element = type->element ? type_rewrite(type->element, map, data) : NULL;
    return type_intern(&draft);
}

void type_collect_symbols(const Type *type, GPtrArray *symbols) {
    for (int i = 0; i < type->rank; i++)
        sym_collect_symbols(type->sizes[i], symbols);
    for (int i = 0; i < type->rank; i++)
        sym_collect_symbols(type->strides[i], symbols);
    for (int i = 0; i < type->n_content; i++)
        sym_collect_symbols(type->content[i], symbols);
    sym_collect_symbols(type->offset, symbols);
    sym_collect_symbols(type->scalar, symbols);
    if (type->element)
        type_collect_symbols(type->element, symbols);
}
