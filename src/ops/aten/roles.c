#include "ops/aten/role_families.h"

#include <string.h>

static AtenFamily family_of(const Node *node) {
    return aten_traits(node)->family;
}

static Value *first_tensor(const Node *node) {
    Value *value = arg_as_value(aten_nth_arg(node, 0));
    return value && type_is_tensor(value->type) ? value : NULL;
}

static bool is_known(const Node *node) {
    const AtenTraits *traits = aten_traits(node);
    return traits->family != FAMILY_NONE || (traits->schema && node->n_bodies == 0);
}

static bool is_elementwise(const Node *node) {
    const AtenTraits *traits = aten_traits(node);
    if (traits->family == FAMILY_DROPOUT)
        return aten_is_idle_dropout(node);
    /* These take only a dtype from their second tensor, or have tensors for their parameters. */
    bool has_one_source = traits->family == FAMILY_CAST || strstr(traits->stem, "quantize");
    if (has_one_source && node->operands && node->operands->next_operand)
        return false;
    return traits->is_elementwise && !(traits->schema->tags & TAG_RANDOM);
}

/* Reads a list of axes, or a lone one. Returns how many, or -1. */
static int read_axes(const Arg *arg, int rank, int *axes) {
    int64_t given[MAX_RANK];
    int count = arg_as_ints(arg, given, MAX_RANK);
    for (int i = 0; i < count; i++) {
        if (given[i] < -rank || given[i] >= rank)
            return -1;
        axes[i] = (int)(given[i] < 0 ? given[i] + rank : given[i]);
    }
    return count;
}

static bool swapped_axes(int rank, int a, int b, int *axes) {
    order_contiguous(rank, axes);
    axes[a] = b;
    axes[b] = a;
    return true;
}

static bool moved_axes(int rank, int count, const int *from, const int *to, int *axes) {
    bool moved[MAX_RANK] = {false};
    for (int i = 0; i < rank; i++)
        axes[i] = -1;
    for (int i = 0; i < count; i++) {
        if (moved[from[i]] || axes[to[i]] >= 0)
            return false;
        moved[from[i]] = true;
        axes[to[i]] = from[i];
    }
    for (int i = 0, next = 0; i < rank; i++) {
        while (next < rank && moved[next])
            next++;
        if (axes[i] < 0)
            axes[i] = next++;
    }
    return true;
}

static bool permuted_axes(const Node *node, int rank, int *axes) {
    int from[MAX_RANK] = {0}, to[MAX_RANK] = {0};
    switch (family_of(node)) {
    case FAMILY_PERMUTE:
        return read_axes(aten_nth_arg(node, 1), rank, axes) == rank;
    case FAMILY_SWAP:
    case FAMILY_MOVE: {
        int count = read_axes(aten_nth_arg(node, 1), rank, from);
        if (count < 1 || read_axes(aten_nth_arg(node, 2), rank, to) != count)
            return false;
        return family_of(node) == FAMILY_SWAP ? swapped_axes(rank, from[0], to[0], axes)
                                              : moved_axes(rank, count, from, to, axes);
    }
    case FAMILY_SWAP_LAST:
        return rank >= 2 && swapped_axes(rank, rank - 2, rank - 1, axes);
    default:
        for (int i = 0; i < rank; i++)
            axes[i] = rank - 1 - i;
        return true;
    }
}

static Value *permute(const Node *node, int *axes) {
    const AtenTraits *traits = aten_traits(node);
    if (traits->family < FAMILY_PERMUTE || traits->family > FAMILY_MOVE || traits->is_in_place)
        return NULL;
    Value *source = first_tensor(node);
    bool has_rank = source && source->type->rank >= 0;
    return has_rank && permuted_axes(node, source->type->rank, axes) ? source : NULL;
}

static Value *reshape(const Node *node) {
    const AtenTraits *traits = aten_traits(node);
    bool reshapes = traits->family == FAMILY_STRICT_VIEW || traits->family == FAMILY_RESHAPE ||
                    traits->family == FAMILY_REGROUP;
    /* `view.dtype` reinterprets bytes. */
    return reshapes && !traits->is_in_place && !node_arg(node, "dtype") ? first_tensor(node) : NULL;
}

static bool is_strict_view(const Node *node) {
    const AtenTraits *traits = aten_traits(node);
    return traits->family == FAMILY_STRICT_VIEW && !traits->is_copy && !node_arg(node, "dtype");
}

static bool is_literal_number(const Arg *arg, double wanted) {
    double number;
    return arg && arg->kind != ARG_VALUE && arg_as_double(arg, &number) && number == wanted;
}

static bool pads_nothing(const Node *node) {
    int64_t amounts[2 * MAX_RANK];
    int count = arg_as_ints(aten_nth_arg(node, 1), amounts, 2 * MAX_RANK);
    for (int i = 0; i < count; i++) {
        if (amounts[i] != 0)
            return false;
    }
    return count >= 0;
}

static bool keeps_values(const Node *node) {
    switch (family_of(node)) {
    case FAMILY_CAST:
    case FAMILY_IDENTITY:
    case FAMILY_SUBSET:
        return true;
    case FAMILY_DROPOUT:
        return aten_is_idle_dropout(node);
    case FAMILY_PAD:
        return pads_nothing(node);
    case FAMILY_UNIT_ZERO:
        return is_literal_number(aten_nth_arg(node, 1), 0);
    case FAMILY_UNIT_ONE:
        return is_literal_number(aten_nth_arg(node, 1), 1) &&
               arg_is_none(node_arg(node, "rounding_mode"));
    default:
        return false;
    }
}

static Value *noop(const Node *node) {
    return keeps_values(node) && !aten_writes(node, NULL) ? first_tensor(node) : NULL;
}

static Value *size_query(const Node *node, int *axis) {
    Value *tensor = family_of(node) == FAMILY_SIZE ? first_tensor(node) : NULL;
    int axes[MAX_RANK] = {0};
    if (tensor && read_axes(node_arg(node, "dim"), tensor->type->rank, axes) == 1)
        *axis = axes[0];
    return tensor;
}

static bool asserts_metadata(const Node *node) {
    return g_str_equal(aten_traits(node)->stem, "_assert_tensor_metadata");
}

static Value *dtype_assert(const Node *node) {
    bool is_shapeless = asserts_metadata(node) && arg_is_none(node_arg(node, "size")) &&
                        arg_is_none(node_arg(node, "stride"));
    return is_shapeless ? first_tensor(node) : NULL;
}

static bool concat(const Node *node, GPtrArray *parts, int64_t *axis) {
    const Arg *list = family_of(node) == FAMILY_CONCAT ? node_arg(node, "tensors") : NULL;
    if (!list || list->kind != ARG_LIST || !arg_as_int(schema_arg(node, "dim"), axis) ||
        aten_writes(node, NULL))
        return false;
    for (int i = 0; i < list->list.count; i++) {
        Value *part = arg_as_value(&list->list.items[i]);
        if (!part)
            return false;
        g_ptr_array_add(parts, part);
    }
    return true;
}

static bool is_fill(const Node *node) {
    return family_of(node) == FAMILY_FILL;
}

static bool reads_storage(const Node *node) {
    switch (family_of(node)) {
    case FAMILY_STORAGE:
        return true;
    case FAMILY_STRICT_VIEW: {
        /* Bytes regrouped into wider or narrower elements have to lie side by side. */
        const Value *source = first_tensor(node), *result = node_result(node);
        return source && result &&
               dtype_bits(source->type->dtype) != dtype_bits(result->type->dtype);
    }
    default:
        return g_str_equal(aten_traits(node)->stem, "view_as_complex") ||
               (asserts_metadata(node) && !arg_is_none(node_arg(node, "stride")));
    }
}

/* The 2 in "max_pool2d_with_indices"; 0 if the name has none. */
static int spatial_dims_in_name(const char *name) {
    const char *digit = strpbrk(name, "123");
    return digit ? *digit - '0' : 0;
}

static bool image(const Node *node, ImageRole *role) {
    const AtenTraits *traits = aten_traits(node);
    if (traits->family != FAMILY_CONVOLUTION && traits->family != FAMILY_WINDOW &&
        traits->family != FAMILY_SAMPLER)
        return false;
    role->image = first_tensor(node);
    if (!role->image)
        return false;
    int rank = role->image->type->rank, named = spatial_dims_in_name(traits->stem);
    role->n_spatial = named ? named : rank - 2;
    role->batched = rank == role->n_spatial + 2;
    return role->n_spatial > 0 && (role->batched || rank == role->n_spatial + 1);
}

const RoleTable *aten_role_table(void) {
    static const RoleTable table = {
        .has_strides = true,
        .is_known = is_known,
        .effects = aten_effects,
        .writes = aten_writes,
        .reshapes_in_place = aten_reshapes_in_place,
        .alias = aten_alias,
        .is_elementwise = is_elementwise,
        .permute = permute,
        .reshape = reshape,
        .is_strict_view = is_strict_view,
        .noop = noop,
        .size_query = size_query,
        .dtype_assert = dtype_assert,
        .concat = concat,
        .is_fill = is_fill,
        .reads_storage = reads_storage,
        .image = image,
        .grid_sampler = aten_grid_sampler,
    };
    return &table;
}
