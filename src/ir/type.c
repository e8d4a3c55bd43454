#include "ir/type.h"

#include "base/intern.h"
#include <string.h>

static size_t dims_of(const Type *type) {
    return (size_t)MAX(type->rank, 0);
}

static guint hash_type(gconstpointer key) {
    const Type *type = key;
    uint64_t hash = type->kind + 16 * type->dtype + (uintptr_t)type->scalar +
                    3 * (uintptr_t)type->offset + (uintptr_t)type->element + (uintptr_t)type->label;
    hash += 5 * (uintptr_t)type->shown + 7 * (uintptr_t)type->assumption.subject;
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
           a->element == b->element && a->label == b->label && a->is_default == b->is_default &&
           a->shown == b->shown && a->assumption.kind == b->assumption.kind &&
           a->assumption.subject == b->assumption.subject &&
           memcmp(a->sizes, b->sizes, sizeof(Sym) * dims_of(a)) == 0 &&
           memcmp(a->strides, b->strides, sizeof(Sym) * dims_of(a)) == 0 &&
           (!a->has_order || memcmp(a->order, b->order, sizeof(int) * dims_of(a)) == 0) &&
           (!a->n_content || memcmp(a->content, b->content, sizeof(Sym) * a->n_content) == 0);
}

static const Type *intern(const Type *draft, const Type *shown, Assumption assumption) {
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new(hash_type, equal_types);
    Type key = *draft;
    key.shown = shown;
    key.assumption = assumption;
    if (key.kind != TYPE_TENSOR || key.rank < 0 || key.rank > MAX_RANK)
        key.rank = RANK_UNKNOWN;
    if (key.n_content < 0 || key.n_content > MAX_CONTENT || !key.content)
        key.n_content = 0;
    key.has_order = key.has_order && key.rank >= 0 && order_is_permutation(key.rank, key.order);
    key.device = g_strcmp0(key.device, "cpu") == 0 ? NULL : intern_text(key.device);
    key.label = intern_text(key.label);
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

const Type *type_intern(const Type *draft) {
    return intern(draft, NULL, (Assumption){ASSUMED_NOTHING});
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

const Type *type_without_strides(const Type *type) {
    Type draft = *type;
    memset((void *)draft.strides, 0, sizeof draft.strides);
    draft.offset = NULL;
    return type_intern(&draft);
}

const Type *type_proved(const Type *type) {
    if (!type->shown && !type->is_default)
        return type;
    Type draft = *type;
    draft.is_default = false;
    return type_intern(&draft);
}

const Type *type_shown(const Type *type) {
    return type->shown ? type->shown : type_proved(type);
}

/* Nothing that is proved goes unshown, or is marked for its spelling alone. */
static Sym shown_size(const Ranges *ranges, Sym proved, Sym shown) {
    return (shown ? range_same(ranges, proved, shown) : !sym_has_unless(proved)) ? proved : shown;
}

const Type *type_assume(const Type *proved, const Type *shown, Assumption assumption,
                        const Ranges *ranges) {
    proved = type_proved(proved);
    shown = type_shown(shown);
    if (shown == proved || shown->kind == TYPE_UNKNOWN)
        return proved;
    Type draft = *shown;
    Sym content[MAX_CONTENT];
    if (shown->kind == proved->kind) {
        draft.dtype = shown->dtype ? shown->dtype : proved->dtype;
        draft.rank = shown->rank < 0 ? proved->rank : shown->rank;
    }
    for (int i = 0; draft.rank == proved->rank && i < draft.rank; i++)
        draft.sizes[i] = shown_size(ranges, proved->sizes[i], shown->sizes[i]);
    if (proved->n_content > 0 && sym_is(type_element_count(&draft), proved->n_content)) {
        for (int i = 0; i < proved->n_content; i++)
            content[i] = shown_size(ranges, proved->content[i],
                                    i < shown->n_content ? shown->content[i] : NULL);
        draft.n_content = proved->n_content;
        draft.content = content;
    }
    shown = type_intern(&draft);
    if (assumption.kind == ASSUMED_NOTHING)
        assumption.kind = ASSUMED_DECLARED;
    return shown == proved ? proved : intern(proved, shown, assumption);
}

const Type *type_shown_element(const Type *type) {
    const Type *shown = type_shown(type)->element;
    return shown && type->element ? type_assume(type->element, shown, type->assumption, NULL)
                                  : shown;
}

static const Type *without_sizes(const Type *type) {
    if (type->element)
        return type_intern(&(Type){.kind = type->kind, .element = without_sizes(type->element)});
    return type_is_tensor(type) ? type_tensor(type->dtype, RANK_UNKNOWN, NULL) : type;
}

const Type *type_declared(const Type *type) {
    return type_assume(without_sizes(type_shown(type)), type, (Assumption){ASSUMED_DECLARED}, NULL);
}

static Sym name_for(Sym size) {
    g_autofree char *text = size && size->n_args > 0 ? sym_to_string(size) : NULL;
    return text ? sym_symbol(text) : size;
}

const Type *type_with_named_sizes(const Type *type) {
    Type named = *type, shown = *type_shown(type);
    for (int i = 0; i < type->rank; i++) {
        named.sizes[i] = name_for(type->sizes[i]);
        shown.sizes[i] = sym_read_name(shown.sizes[i]);
    }
    if (type->element) {
        const Type *element = type_with_named_sizes(type->element);
        named.element = type_proved(element);
        shown.element = type_shown(element);
    }
    return type_assume(type_intern(&named), type_intern(&shown), (Assumption){ASSUMED_NAME}, NULL);
}

const Type *type_as_default(const Type *type) {
    Type draft = *type;
    draft.is_default = true;
    return intern(&draft, type_shown(type), (Assumption){ASSUMED_DEFAULT});
}

bool type_size_is_assumed(const Type *type, int dim) {
    const Type *shown = type->shown;
    return shown && shown->sizes[dim] &&
           (shown->rank != type->rank || shown->sizes[dim] != type->sizes[dim]);
}

bool type_content_is_assumed(const Type *type, int index) {
    const Type *shown = type->shown;
    return shown && shown->content[index] &&
           (shown->n_content != type->n_content || shown->content[index] != type->content[index]);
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
        /* Bounds settle most sizes, and cost far less than a proof. */
        if (range_of(ranges, type->sizes[i]).min > 0)
            continue;
        Truth zero = range_decide(ranges, sym_eq(type->sizes[i], sym_int(0)));
        empty = MAX(empty, zero);
    }
    return empty;
}

bool type_bytes(const Type *type, const Ranges *ranges, uint64_t *bytes) {
    type = type_shown(type);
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

typedef struct {
    SymMap map;
    void *data;
} Renaming;

/* A name such as `past + 1` follows `past`, as it will once it is saved. */
static Sym rewrite_name(Sym part, void *data) {
    const Renaming *renaming = data;
    Sym mapped = renaming->map(part, renaming->data);
    if (mapped != part)
        return mapped;
    Sym parsed = sym_read_name(part);
    if (parsed == part)
        return part;
    mapped = sym_rewrite(parsed, renaming->map, renaming->data);
    return mapped == parsed ? part : name_for(mapped);
}

const Type *type_rewrite(const Type *type, SymMap map, void *data) {
    Type draft = *type;
    Sym content[MAX_CONTENT];
    Renaming renaming = {map, data};
    for (int i = 0; i < type->rank; i++) {
        draft.sizes[i] = sym_rewrite(type->sizes[i], rewrite_name, &renaming);
        draft.strides[i] = sym_rewrite(type->strides[i], map, data);
    }
    for (int i = 0; i < type->n_content; i++)
        content[i] = sym_rewrite(type->content[i], rewrite_name, &renaming);
    draft.content = content;
    draft.offset = sym_rewrite(type->offset, map, data);
    draft.scalar = sym_rewrite(type->scalar, map, data);
    draft.element = type->element ? type_rewrite(type->element, map, data) : NULL;
    if (!type->shown || type->is_default)
        return type->is_default ? type : type_intern(&draft);
    Assumption assumption = {type->assumption.kind,
                             sym_rewrite(type->assumption.subject, rewrite_name, &renaming)};
    return type_assume(type_intern(&draft), type_rewrite(type->shown, map, data), assumption, NULL);
}

void type_collect_symbols(const Type *type, GPtrArray *symbols) {
    type = type_shown(type);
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
