#include "ops/aten/aten.h"

static bool is_known(const Node *node) {
    return family_of(node) >= FAMILY_CONTROL || (aten_form(node)->schema && node->n_bodies == 0);
}

static bool is_elementwise(const Node *node) {
    Family family = family_of(node);
    if (family == FAMILY_DROPOUT)
        return aten_is_idle_dropout(node);
    /* These take only a dtype from their second tensor, or have tensors for their parameters. */
    bool has_one_source = family >= FAMILY_CAST || has_fact(node, TAKES_PARAMETERS);
    if (has_one_source && node->operands && node->operands->next_operand)
        return false;
    return !(aten_form(node)->schema->tags & TAG_RANDOM);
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

static bool permute(const Node *node, int rank, int *axes) {
    int from[MAX_RANK] = {0}, to[MAX_RANK] = {0}, variant = record_of(node)->variant;
    if (aten_form(node)->name->in_place)
        return false;
    switch (variant) {
    case SWAPS_TWO:
    case MOVES: {
        int count = read_axes(aten_nth_arg(node, 1), rank, from);
        if (count < 1 || read_axes(aten_nth_arg(node, 2), rank, to) != count)
            return false;
        return variant == SWAPS_TWO ? swapped_axes(rank, from[0], to[0], axes)
                                    : moved_axes(rank, count, from, to, axes);
    }
    case SWAPS_LAST:
        return rank >= 2 && swapped_axes(rank, rank - 2, rank - 1, axes);
    case REVERSES:
        for (int i = 0; i < rank; i++)
            axes[i] = rank - 1 - i;
        return true;
    default:
        return read_axes(aten_nth_arg(node, 1), rank, axes) == rank;
    }
}

/* `view.dtype` reinterprets bytes. */
static bool reshapes(const Node *node) {
    return !aten_form(node)->name->in_place && !node_arg(node, "dtype");
}

static bool is_strict_view(const Node *node) {
    return !aten_form(node)->name->is_copy && !node_arg(node, "dtype");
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

static bool has_neutral_operand(const Node *node) {
    Math math = record_of(node)->math;
    if (math == MATH_ADD || math == MATH_SUB)
        return is_literal_number(aten_nth_arg(node, 1), 0);
    return (math == MATH_MUL || math == MATH_DIV || math == MATH_POW) &&
           is_literal_number(aten_nth_arg(node, 1), 1) &&
           arg_is_none(node_arg(node, "rounding_mode"));
}

static bool keeps_values(const Node *node) {
    switch (family_of(node)) {
    case FAMILY_CAST:
    case FAMILY_IDENTITY:
    /* These pick or repeat elements in order, so the same shape means the same values. */
    case FAMILY_SLICE:
    case FAMILY_EXPAND:
    case FAMILY_TILE:
        return true;
    case FAMILY_DROPOUT:
        return aten_is_idle_dropout(node);
    case FAMILY_PAD:
        return pads_nothing(node);
    case FAMILY_ELEMENTWISE:
        return has_neutral_operand(node);
    default:
        return false;
    }
}

static Value *noop(const Node *node) {
    return keeps_values(node) && !aten_writes(node, NULL) ? first_tensor(node) : NULL;
}

static int queried_axis(const Node *node, int rank) {
    int axes[MAX_RANK] = {0};
    return read_axes(node_arg(node, "dim"), rank, axes) == 1 ? axes[0] : -1;
}

static bool asserts_metadata(const Node *node) {
    return family_of(node) == FAMILY_ASSERT && record_of(node)->variant == OF_METADATA;
}

static Value *dtype_assert(const Node *node) {
    bool is_shapeless = asserts_metadata(node) && arg_is_none(node_arg(node, "size")) &&
                        arg_is_none(node_arg(node, "stride"));
    return is_shapeless ? first_tensor(node) : NULL;
}

static bool reads_storage(const Node *node) {
    if (family_of(node) != FAMILY_VIEW)
        return has_fact(node, READS_STORAGE) ||
               (asserts_metadata(node) && !arg_is_none(node_arg(node, "stride")));
    /* Bytes regrouped into wider or narrower elements have to lie side by side. */
    const Value *source = first_tensor(node), *result = node_result(node);
    return source && result && dtype_bits(source->type->dtype) != dtype_bits(result->type->dtype);
}

const RoleTable aten_roles = {
    .is_known = is_known,
    .effects = aten_effects,
    .writes = aten_writes,
    .reshapes_in_place = aten_reshapes_in_place,
    .alias = aten_alias,
    .is_elementwise = is_elementwise,
    .permute = permute,
    .reshapes = reshapes,
    .is_strict_view = is_strict_view,
    .noop = noop,
    .queried_axis = queried_axis,
    .dtype_assert = dtype_assert,
    .reads_storage = reads_storage,
    .grid_sampler = aten_grid_sampler,
};
