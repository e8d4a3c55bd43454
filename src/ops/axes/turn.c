#include "ops/axis_map.h"

#include "ops/build.h"
#include "ops/record.h"
#include "ops/schema.h"
#include "ops/sizing.h"

/* The name of the first of these arguments that the node has, if only by default. */
#define NAME(node, ...) find_name(node, (const char *const[]){__VA_ARGS__, NULL})
static const char *find_name(const Node *node, const char *const *names) {
    while (*names && arg_is_none(schema_arg(node, *names)))
        names++;
    return *names;
}

static const char *axes_name(const Node *node) {
    return NAME(node, "dim", "dims", "axis", "axes");
}

/* The argument that has a number for each axis, or two. */
static const char *list_name(const Node *node) {
    switch (family_of(node)) {
    case FAMILY_PAD:
        return axes_name(node) ? NULL : NAME(node, "pad", "pads");
    case FAMILY_TILE:
        return NAME(node, "repeats", "dims");
    case FAMILY_EXPAND:
        return NAME(node, "size", "shape");
    default:
        return NULL;
    }
}

/* Returns how many, or -1 unless all are plain numbers. `numbers` takes 2 * MAX_RANK. */
static int read_numbers(const Node *node, const char *name, int64_t *numbers) {
    Sym items[2 * MAX_RANK];
    int count = name ? sizing_read(schema_arg(node, name), items, 2 * MAX_RANK) : -1;
    for (int i = 0; i < count; i++)
        if (!sym_as_int(items[i], &numbers[i]))
            return -1;
    return count;
}

static bool has_whole_list(const Node *node, int rank) {
    int64_t numbers[2 * MAX_RANK];
    const Arg *list = list_name(node) ? node_arg(node, list_name(node)) : NULL;
    int count = list && list->kind == ARG_LIST ? list->list.count
                                               : read_numbers(node, list_name(node), numbers);
    if (family_of(node) != FAMILY_PAD)
        return count == rank;
    if (!node_arg(node, "pad"))
        return count == 2 * rank;
    /* ATen's other modes pad only the last dims. */
    return count % 2 == 0 && count >= 0 && count <= 2 * rank &&
           (!NAME(node, "mode") || arg_text_is(schema_arg(node, "mode"), "constant"));
}

static bool has_turnable_arguments(const Node *node, const AxisMap *map, int rank) {
    int64_t numbers[2 * MAX_RANK];
    int n_named = read_numbers(node, axes_name(node), numbers);
    int opset = node->graph->program->opset;
    switch (family_of(node)) {
    case FAMILY_PAD:
        return n_named > 0 || has_whole_list(node, rank);
    case FAMILY_TILE:
        return map->operands->rank == rank && has_whole_list(node, rank);
    case FAMILY_EXPAND:
        return has_whole_list(node, rank);
    case FAMILY_SLICE:
        return n_named > 0 ||
               (!axes_name(node) && read_numbers(node, NAME(node, "starts"), numbers) > 0);
    case FAMILY_QUANTIZE:
    case FAMILY_DEQUANTIZE:
        return n_named == 1 && numbers[0] >= -rank && numbers[0] < rank;
    case FAMILY_REGROUP:
        return n_named > 0 && !NAME(node, "sizes");
    case FAMILY_GATHER:
        return n_named == 1 && !NAME(node, "batch_dims");
    case FAMILY_SOFTMAX:
    case FAMILY_ALONG_AXIS:
        return n_named > 0 && !(has_fact(node, FLATTENED_ONCE) && opset > 0 && opset < 13);
    case FAMILY_CONCAT:
    case FAMILY_STACK:
    case FAMILY_SPLIT:
    case FAMILY_SELECT:
        return n_named > 0;
    case FAMILY_REDUCE:
        /* A matrix norm tells its two dims apart by their order in the list, which stays. */
        return n_named > 0 && record_of(node)->axes == AXES_OF_FAMILY;
    default:
        return false;
    }
}

int turn_rank(const Node *node, const AxisMap *map) {
    if (!map)
        return 0;
    int rank = map->operands->rank;
    if (family_of(node) != FAMILY_GATHER)
        rank = MAX(rank, map->results->rank);
    for (int i = 0; i < map->n_operands + map->n_results; i++) {
        const AxisSide *side = &map->sides[i];
        bool is_unmapped = side->rank > 0 && side->axes[0] == NO_AXIS;
        if (side->rank < 0 || side->value->type->element ||
            (is_unmapped &&
             (side == map->operands || side >= map->results || family_of(node) == FAMILY_CONCAT)))
            return 0;
    }
    bool turns = role_is_elementwise(node) || (!role_has_effects(node) && !role_is_random(node) &&
                                               has_turnable_arguments(node, map, rank));
    return turns ? rank : 0;
}

/* The axes that indices bring go where the one that they pick from goes. */
static int place_of(const AxisMap *map, int rank, const int *turn, int axis) {
    for (int place = 0; place < rank; place++)
        if (axis < rank ? turn[place] == axis : map->actions[turn[place]] == AXIS_PICKED)
            return place;
    return rank;
}

int turn_of_side(const AxisMap *map, int rank, const int *turn, const AxisSide *side, int *order) {
    if (side->rank == 0 || (side < map->results && !axis_map_has_order(map, side)))
        return 0;
    if (side->broadcasts) {
        memcpy(order, turn, sizeof(int) * (size_t)rank);
        return rank;
    }
    for (int place = 0, count = 0; place <= rank; place++)
        for (int dim = 0; dim < side->rank; dim++)
            if (place_of(map, rank, turn, side->axes[dim]) == place)
                order[count++] = dim;
    return side->rank;
}

bool turn_for_side(int rank, const AxisSide *side, const int *order, int *turn) {
    order_contiguous(rank, turn);
    for (int dim = 0; dim < side->rank; dim++) {
        if (side->axes[dim] == NO_AXIS || side->axes[dim] >= rank)
            return false;
        turn[side->axes[dim]] = side->axes[order[dim]];
    }
    return true;
}

/* In the form that the argument has, or else that `like` has. */
static bool set_numbers(Node *node, const char *name, const Arg *like, int count,
                        const int64_t *numbers, GError **error) {
    Model *model = node->graph->model;
    const Value *old = arg_as_value(like);
    Arg arg = like->kind == ARG_LIST ? arg_ints(model, count, numbers) : arg_int(numbers[0]);
    if (old && type_is_tensor(old->type)) {
        const Type *type = old->type;
        size_t size = (size_t)count * (size_t)dtype_bits(type->dtype) / 8;
        void *bytes = g_malloc0(size);
        for (int i = 0; i < count; i++)
            dtype_encode_int(type->dtype, bytes, (uint64_t)i, numbers[i]);
        arg = arg_value(build_constant(node, name, type->dtype, type->rank, type->sizes,
                                       storage_in_memory(model, g_bytes_new_take(bytes, size)),
                                       error));
        if (arg.kind == ARG_NONE)
            return false;
    }
    edit_set_arg(node, name, arg);
    return true;
}

/* ATen lists pairs from the last dim on, and may stop early. */
static void turn_pairs(Node *node, int rank, const int *turn) {
    const Arg *list = node_arg(node, "pad");
    Arg items[2 * MAX_RANK];
    int count = 0;
    for (int i = 0; i < 2 * rank; i++) {
        int from = 2 * (rank - 1 - turn[rank - 1 - i / 2]) + i % 2;
        items[i] = from < list->list.count ? list->list.items[from] : arg_int(0);
        count = sym_is(arg_as_sym(&items[i]), 0) && i > 1 ? count : i / 2 * 2 + 2;
    }
    edit_set_arg(node, "pad", arg_list(count, items));
}

static bool turn_list(Node *node, const char *name, int rank, const int *turn, GError **error) {
    const Arg *list = node_arg(node, name);
    int64_t old[2 * MAX_RANK], numbers[2 * MAX_RANK] = {0};
    Arg items[2 * MAX_RANK];
    int count = list->kind == ARG_LIST ? list->list.count : read_numbers(node, name, old);
    for (int i = 0; i < count; i++) {
        int from = i - i % rank + turn[i % rank];
        if (list->kind == ARG_LIST)
            items[i] = list->list.items[from];
        else
            numbers[i] = old[from];
    }
    if (list->kind != ARG_LIST)
        return set_numbers(node, name, list, count, numbers, error);
    edit_set_arg(node, name, arg_list(count, items));
    return true;
}

bool turn_arguments(Node *node, int rank, const int *turn, GError **error) {
    if (role_is_elementwise(node))
        return true;
    if (node_arg(node, "pad")) {
        turn_pairs(node, rank, turn);
        return true;
    }
    if (list_name(node))
        return turn_list(node, list_name(node), rank, turn, error);
    /* A Slice with no axes is for the first few. */
    const char *name = axes_name(node), *like = name ? name : "starts";
    int64_t axes[2 * MAX_RANK] = {0};
    int back[MAX_RANK], count = read_numbers(node, like, axes);
    bool moves = false;
    role_invert_axes(rank, turn, back);
    for (int i = 0; i < count; i++) {
        int64_t axis = !name ? i : axes[i] < 0 ? axes[i] + rank : axes[i];
        if (axis < 0 || axis >= rank)
            return decline(error, "%s has no dim %" G_GINT64_FORMAT, node_name(node), axes[i]);
        axes[i] = back[axis];
        moves |= axes[i] != axis;
    }
    return !moves ||
           set_numbers(node, name ? name : "axes", schema_arg(node, like), count, axes, error);
}
