#include "ops/axis_map.h"

#include "ops/schema.h"
#include "ops/shapes.h"
#include "ops/sizing.h"

#include <string.h>

/* A map under way, with the first operand and result at hand. */
typedef struct {
    const Node *node;
    AxisMap *map;
    AxisSide *first, *result;
} Mapper;

const Type *axis_side_type(const Value *value) {
    return value->type->element ? value->type->element : value->type;
}

static Sym size_of(const AxisSide *side, int dim) {
    return axis_side_type(side->value)->sizes[dim];
}

static bool are_same(const Mapper *m, Sym a, Sym b) {
    return a && (a == b || range_same(graph_ranges(m->node->graph), a, b));
}

/* The first of these arguments that the operator has. ATen and ONNX differ mostly in such words. */
#define ARG(m, ...) find_arg(m, (const char *const[]){__VA_ARGS__, NULL})
static const Arg *find_arg(const Mapper *m, const char *const *names) {
    for (; *names; names++)
        if (!arg_is_none(schema_arg(m->node, *names)))
            return schema_arg(m->node, *names);
    return NULL;
}

static bool is_set(const Arg *flag) {
    return flag && !sym_is(arg_as_sym(flag), 0);
}

static AxisSide *side_of(const Mapper *m, const Arg *arg) {
    AxisSide *side = m->map->operands;
    for (const Use *use = m->node->operands; use && arg; use = use->next_operand, side++)
        if (use == &arg->use)
            return side;
    return NULL;
}

/* Returns the first of them. */
static int add_axes(const Mapper *m, int count, AxisAction action) {
    int first = m->map->n_axes;
    for (int i = 0; i < count && m->map->n_axes < MAX_AXES; i++)
        m->map->actions[m->map->n_axes++] = action;
    return first;
}

/* Lays `count` dims from `dim` along the axes from `axis`, as far as there are both. */
static void lay(const Mapper *m, AxisSide *side, int dim, int axis, int count) {
    for (int i = 0; side && i < count; i++)
        if (dim + i >= 0 && dim + i < side->rank && axis + i >= 0 && axis + i < m->map->n_axes)
            side->axes[dim + i] = axis + i;
}

/* Lays all dims so that the last comes just before the axis `end`, as broadcasting does. */
static void lay_before(const Mapper *m, AxisSide *side, int end) {
    lay(m, side, 0, end - side->rank, side->rank);
    side->broadcasts = true;
}

#define FOR_EACH_SIDE(side, sides, count)                                                          \
    for (AxisSide *side = (sides); (side) < (sides) + (count); (side)++)
#define FOR_EACH_INPUT(side, m) FOR_EACH_SIDE(side, (m)->map->operands, (m)->map->n_operands)
#define FOR_EACH_OUTPUT(side, m) FOR_EACH_SIDE(side, (m)->map->results, (m)->map->n_results)

/* Reads a list of axes into `axes`, which takes MAX_RANK. Returns how many, or -1. */
static int read_axes(const Arg *arg, int rank, int *axes) {
    Sym given[MAX_RANK];
    int count = sizing_read(arg, given, MAX_RANK);
    for (int i = 0; i < count; i++) {
        int64_t axis;
        if (!sym_as_int(given[i], &axis) || axis < -rank || axis >= rank)
            return -1;
        axes[i] = (int)(axis < 0 ? axis + rank : axis);
    }
    return count;
}

static const Arg *axes_arg(const Mapper *m) {
    return ARG(m, "dim", "dims", "dimension", "axis", "axes");
}

/* The one axis that the arguments name, or -1. */
static int named_axis(const Mapper *m, int rank) {
    int axes[MAX_RANK];
    return read_axes(axes_arg(m), rank, axes) == 1 ? axes[0] : -1;
}

static bool map_broadcast(const Mapper *m) {
    int rank = m->result->rank, channels = schema_arg(m->node, "axis") ? named_axis(m, rank) : -1;
    Family family = family_of(m->node);
    bool only_first = family == FAMILY_CAST || family == FAMILY_EXPAND || family == FAMILY_TILE ||
                      has_fact(m->node, TAKES_PARAMETERS);
    add_axes(m, rank, AXIS_KEPT);
    FOR_EACH_INPUT(side, m) {
        if (side != m->first && side->rank == 1 && channels >= 0)
            lay(m, side, 0, channels, 1);
        else if (side == m->first || !only_first)
            lay_before(m, side, rank);
    }
    FOR_EACH_OUTPUT(side, m)
    lay_before(m, side, rank);
    return true;
}

/* A tile or a resize, which works along the axes whose sizes it changes. */
static bool map_resized(const Mapper *m, AxisAction action) {
    int rank = m->result->rank, missing = rank - m->first->rank;
    for (int i = 0; i < rank; i++)
        add_axes(m, 1,
                 i >= missing && are_same(m, size_of(m->first, i - missing), size_of(m->result, i))
                     ? AXIS_KEPT
                     : action);
    lay_before(m, m->first, rank);
    lay_before(m, m->result, rank);
    return true;
}

static bool map_permute(const Mapper *m) {
    int axes[MAX_RANK];
    if (!role_permute(m->node, axes))
        return false;
    lay(m, m->first, 0, add_axes(m, m->first->rank, AXIS_KEPT), m->first->rank);
    for (int i = 0; i < m->first->rank; i++)
        lay(m, m->result, i, axes[i], 1);
    return true;
}

static Sym count_elements(const AxisSide *side, int first, int end) {
    return sym_product(end - first, axis_side_type(side->value)->sizes + first);
}

/* A dim stays whole if as many elements lie before it, or after it, as did. */
static bool map_reshape(const Mapper *m) {
    const AxisSide *from = m->first, *to = m->result;
    for (int i = 0, next = 0; i < from->rank; i++) {
        int k = next;
        while (k < to->rank &&
               !(are_same(m, size_of(from, i), size_of(to, k)) &&
                 (are_same(m, count_elements(from, 0, i), count_elements(to, 0, k)) ||
                  are_same(m, count_elements(from, i + 1, from->rank),
                           count_elements(to, k + 1, to->rank)))))
            k++;
        lay(m, m->first, i, add_axes(m, 1, k < to->rank ? AXIS_KEPT : AXIS_MIXED), 1);
        lay(m, m->result, k, i, 1);
        next = k < to->rank ? k + 1 : next;
    }
    return true;
}

/* Lays a tensor that has every axis, or all but those that the operator works along. */
static void lay_whole_or_rest(const Mapper *m, AxisSide *side, unsigned named) {
    int rank = m->map->n_axes;
    bool is_whole = side->rank == rank;
    if (!is_whole && side->rank != rank - __builtin_popcount(named))
        return;
    for (int axis = 0, dim = 0; axis < rank; axis++)
        if (is_whole || !(named >> axis & 1))
            lay(m, side, dim++, axis, 1);
}

/* ONNX's later operands are lists and scales, unless they are parts to be joined. */
static void lay_all(const Mapper *m, unsigned named, bool joins) {
    FOR_EACH_INPUT(side, m)
    if (side == m->first || joins || !m->node->graph->dialect->only_tensors)
        lay_whole_or_rest(m, side, named);
    FOR_EACH_OUTPUT(side, m)
    lay_whole_or_rest(m, side, named);
}

/* It works along the axes that an argument names, or all if none does, and may drop or add them. */
static bool map_named(const Mapper *m, AxisAction action, bool joins) {
    int rank = MAX(m->first->rank, m->result->rank), axes[MAX_RANK];
    int count = axes_arg(m) ? read_axes(axes_arg(m), rank, axes) : 0;
    unsigned named = count > 0 ? 0 : (1U << rank) - 1;
    for (int i = 0; i < count; i++)
        named |= 1U << axes[i];
    /* Before opset 13, a softmax took in all dims from its axis on. */
    int opset = m->node->graph->program->opset;
    if (count > 0 && opset > 0 && opset < 13 && has_fact(m->node, FLATTENED_ONCE))
        named |= (1U << rank) - (1U << axes[0]);
    for (int i = 0; i < rank; i++)
        add_axes(m, 1, !(named >> i & 1) ? AXIS_KEPT : count > 0 ? action : AXIS_MIXED);
    lay_all(m, named, joins);
    return true;
}

/* Each window is a new last dim. */
static bool map_windows(const Mapper *m) {
    int rank = m->first->rank, axis = named_axis(m, rank);
    for (int i = 0; i < rank; i++)
        add_axes(m, 1, i == axis ? AXIS_MIXED : AXIS_KEPT);
    lay(m, m->first, 0, 0, rank);
    lay(m, m->result, 0, 0, rank);
    return axis >= 0;
}

static bool is_all(const Arg *list, int index, int64_t number) {
    Sym items[MAX_RANK];
    return !list || (sizing_read(list, items, MAX_RANK) > index && sym_is(items[index], number));
}

static bool map_slice(const Mapper *m) {
    const Arg *starts = ARG(m, "start", "starts"), *steps = ARG(m, "step", "steps");
    int rank = m->first->rank, axes[MAX_RANK];
    Sym items[MAX_RANK];
    order_contiguous(rank, axes);
    int count = axes_arg(m) ? read_axes(axes_arg(m), rank, axes) : sizing_read(starts, items, rank);
    add_axes(m, rank, count < 0 ? AXIS_MIXED : AXIS_KEPT);
    for (int i = 0; i < count; i++)
        m->map->actions[axes[i]] =
            is_all(starts, i, 0) && is_all(steps, i, 1) ? AXIS_CUT : AXIS_MIXED;
    lay_all(m, 0, false);
    return true;
}

/* ATen lists pairs from the last dim on; ONNX, all the starts and then all the ends. */
static bool map_pad(const Mapper *m) {
    const Arg *pairs = ARG(m, "pad", "padding");
    int rank = m->first->rank, axes[MAX_RANK];
    Sym amounts[2 * MAX_RANK];
    int count = sizing_read(pairs ? pairs : ARG(m, "pads", "paddings"), amounts, 2 * rank);
    for (int i = 0; i < rank; i++)
        axes[i] = pairs ? rank - 1 - i : i;
    bool is_known = count >= 0 && (!axes_arg(m) || 2 * read_axes(axes_arg(m), rank, axes) == count);
    add_axes(m, rank, is_known ? AXIS_KEPT : AXIS_MIXED);
    for (int i = 0; is_known && i < count / 2 * 2; i++)
        if (!sym_is(amounts[i], 0))
            m->map->actions[axes[pairs ? i / 2 : i % (count / 2)]] = AXIS_MIXED;
    lay_all(m, 0, false);
    return true;
}

/* Of a gather and a scatter alike: what is indexed, and the elements at the indexed places. */
typedef struct {
    AxisSide *data, *places, *indices;
} Indexing;

static Indexing begin_indexing(const Mapper *m) {
    bool scatters = family_of(m->node) == FAMILY_SCATTER;
    lay(m, m->first, 0, add_axes(m, m->first->rank, AXIS_KEPT), m->first->rank);
    if (scatters)
        lay(m, m->result, 0, 0, m->first->rank);
    return (Indexing){
        m->first, scatters ? side_of(m, ARG(m, "src", "source", "values", "updates")) : m->result,
        side_of(m, ARG(m, "index", "indices"))};
}

static void pick(const Mapper *m, int axis, const AxisSide *indices) {
    m->map->actions[axis] = AXIS_PICKED;
    m->map->picked_by[axis] = indices ? indices->value : NULL;
}

/* The places have the axes that are not picked from, and the `count` from `own` at dim `at`. */
static void lay_places(const Mapper *m, const Indexing *indexing, int at, int own, int count) {
    int axes[MAX_AXES], rank = 0;
    for (int axis = 0; axis <= indexing->data->rank; axis++) {
        for (int i = 0; axis == at && i < count; i++)
            axes[rank++] = own + i;
        if (axis < indexing->data->rank && m->map->actions[axis] != AXIS_PICKED)
            axes[rank++] = axis;
    }
    for (int i = 0; indexing->places && i < rank; i++)
        lay(m, indexing->places, indexing->places->rank - rank + i, axes[i], 1);
}

/* Indices of any shape take the place of one axis. */
static bool map_take(const Mapper *m) {
    Indexing indexing = begin_indexing(m);
    const Arg *named = ARG(m, "dim", "axis", "gather_axis");
    int axis[MAX_RANK] = {0};
    if (!indexing.indices || indexing.indices->rank < 0 || m->first->rank < 1 ||
        (named && read_axes(named, m->first->rank, axis) != 1))
        return false;
    /* ATen takes a lone index for a list of one. */
    int count = MAX(indexing.indices->rank, ARG(m, "index") != NULL);
    int own = add_axes(m, count, AXIS_KEPT);
    pick(m, axis[0], indexing.indices);
    lay(m, indexing.indices, 0, own, count);
    lay_places(m, &indexing, axis[0], own, count);
    return true;
}

/* One index for each element. */
static bool map_elements(const Mapper *m) {
    Indexing indexing = begin_indexing(m);
    int axis = named_axis(m, m->first->rank), own = add_axes(m, 1, AXIS_KEPT);
    if (axis < 0)
        return false;
    pick(m, axis, indexing.indices);
    lay_places(m, &indexing, axis, own, 1);
    indexing.places = indexing.indices;
    lay_places(m, &indexing, axis, own, 1);
    return true;
}

/* The last dim of the indices holds coordinates. */
static bool map_coordinates(const Mapper *m) {
    Indexing indexing = begin_indexing(m);
    int64_t shared = 0, depth;
    arg_as_int(ARG(m, "batch_dims"), &shared);
    int rank = indexing.indices ? indexing.indices->rank - 1 : -1;
    if (shared < 0 || rank < shared || !sym_as_int(size_of(indexing.indices, rank), &depth) ||
        depth > m->first->rank - shared)
        return false;
    int count = rank - (int)shared, own = add_axes(m, count, AXIS_KEPT);
    for (int i = 0; i < depth; i++)
        pick(m, (int)shared + i, i == 0 ? indexing.indices : NULL);
    lay(m, indexing.indices, 0, 0, (int)shared);
    lay(m, indexing.indices, (int)shared, own, count);
    lay_places(m, &indexing, (int)shared, own, count);
    return true;
}

/* NumPy's indexing. The indices broadcast together, and go first unless they are neighbours. */
static bool map_index(const Mapper *m) {
    Indexing indexing = begin_indexing(m);
    const Arg *list = ARG(m, "indices");
    int count = 0, at = -1, axis = 0, own = m->map->n_axes;
    for (int i = 0; list && list->kind == ARG_LIST && i < list->list.count; i++, axis++) {
        AxisSide *index = side_of(m, &list->list.items[i]);
        if (axis >= m->first->rank || (index && index->rank < 0))
            return false;
        if (!index)
            continue;
        /* A mask with one value to write is a `where`. */
        if (index->value->type->dtype == DTYPE_BOOL || index->value->type->dtype == DTYPE_UINT8) {
            lay(m, index, 0, axis, index->rank);
            return m->map->n_operands <= 3 && indexing.places && indexing.places != m->result &&
                   indexing.places->rank == 0;
        }
        at = at < 0 ? axis : m->map->actions[axis - 1] == AXIS_PICKED ? at : 0;
        count = MAX(count, index->rank);
        pick(m, axis, index);
    }
    add_axes(m, count, AXIS_KEPT);
    FOR_EACH_INPUT(side, m)
    if (side != indexing.data && side != indexing.places)
        lay_before(m, side, own + count);
    lay_places(m, &indexing, at, own, count);
    return at >= 0;
}

/* The first `kept` dims are those of a batch. Other operands may be weights of any shape, so one
 * has them too only if it starts with the same sizes, and those vary. */
static bool map_leading(const Mapper *m, int kept) {
    int rank = m->first->rank;
    kept = CLAMP(kept, 0, MIN(rank, m->result->rank));
    /* Some join or move these dims too, given vectors or unusual arguments. */
    for (int i = 0; i < kept; i++)
        if (size_of(m->first, i) && size_of(m->result, i) &&
            !range_alike(graph_ranges(m->node->graph), size_of(m->first, i), size_of(m->result, i)))
            kept = i;
    add_axes(m, kept, AXIS_KEPT);
    add_axes(m, rank - kept, AXIS_MIXED);
    lay(m, m->first, 0, 0, rank);
    FOR_EACH_INPUT(side, m) {
        bool agrees = side->rank >= kept && record_of(m->node)->axes != AXES_ALL, varies = false;
        for (int i = 0; agrees && i < kept; i++) {
            agrees = are_same(m, size_of(side, i), size_of(m->first, i));
            varies |= sym_is_dynamic(size_of(side, i));
        }
        lay(m, side, 0, 0, agrees && varies ? kept : 0);
    }
    FOR_EACH_OUTPUT(side, m)
    lay(m, side, 0, 0, side->rank == rank ? rank : kept);
    return true;
}

static bool map_image(const Mapper *m, bool keeps_channels) {
    ImageRole image;
    if (has_fact(m->node, CHANNELS_LAST))
        return map_leading(m, 1);
    return role_image(m->node, &image) && map_leading(m, image.batched + keeps_channels);
}

static bool map_batch_norm(const Mapper *m, bool trains) {
    for (int i = 0; i < m->first->rank; i++)
        add_axes(m, 1, trains && i != 1 ? AXIS_MIXED : AXIS_KEPT);
    FOR_EACH_SIDE(side, m->map->sides, m->map->n_operands + m->map->n_results)
    lay(m, side, 0, side->rank == 1, side->rank);
    return true;
}

static bool map_layer_norm(const Mapper *m) {
    const Arg *shape = ARG(m, "normalized_shape");
    return map_leading(m, shape && shape->kind == ARG_LIST ? m->first->rank - shape->list.count
                                                           : named_axis(m, m->first->rank));
}

/* Its last dims are `other` and `summed`, or the reverse; a vector has only the second. */
static void lay_factor(const Mapper *m, AxisSide *side, int other, int summed, bool sums_first) {
    lay(m, side, 0, m->map->n_axes - 1 - side->rank, side->rank - 2);
    lay(m, side, side->rank - (sums_first ? 1 : 2), other, 1);
    lay(m, side, side->rank - (sums_first && side->rank > 1 ? 2 : 1), summed, 1);
}

static bool map_matmul(const Mapper *m) {
    AxisSide *added = side_of(m, ARG(m, "C", "bias")), *a = m->first;
    AxisSide *b = side_of(m, ARG(m, "B", "b", "W", "mat2", "batch2", "vec", "tensor", "other"));
    if (ARG(m, "mat1", "mat", "batch1")) {
        added = a;
        a = side_of(m, ARG(m, "mat1", "mat", "batch1"));
    }
    if (!a || !b || a->rank < 1 || b->rank < 1 || is_set(ARG(m, "transBatchA")) ||
        is_set(ARG(m, "transBatchB")))
        return false;
    int rows = MAX(MAX(a->rank, b->rank) - 2, 0), columns = rows + 1;
    add_axes(m, rows + 2, AXIS_KEPT);
    int summed = add_axes(m, 1, AXIS_MIXED);
    lay_factor(m, a, rows, summed, is_set(ARG(m, "transA")));
    lay_factor(m, b, columns, summed, !is_set(ARG(m, "transB")));
    lay(m, m->result, 0, 0, rows + 2);
    if (a->rank == 1)
        lay(m, m->result, rows, columns, 1);
    for (int i = 1; added && i <= MIN(added->rank, m->result->rank); i++)
        added->axes[added->rank - i] = m->result->axes[m->result->rank - i];
    return true;
}

/* A mask is laid over [batch, heads, queries, keys], whatever the rank of the queries. */
static bool map_attention(const Mapper *m) {
    bool has_heads = !m->node->graph->dialect->only_tensors;
    int kept = has_heads ? m->first->rank - 2 : 1;
    AxisSide *mask = side_of(m, ARG(m, "attn_mask"));
    map_leading(m, kept);
    if (mask) {
        memset(mask->axes, NO_AXIS, sizeof mask->axes);
        lay(m, mask, mask->rank - (has_heads ? m->first->rank : 4), 0, kept);
    }
    return true;
}

/* Only the batch is mapped. States have it second in ATen; ONNX's steps have a dim of directions.
 */
static bool map_recurrent(const Mapper *m) {
    if (m->first->rank != 3)
        return map_leading(m, ARG(m, "num_layers") ? 0 : m->first->rank - 1);
    bool goes_first = is_set(ARG(m, "batch_first", "layout"));
    int state_dim = !is_set(ARG(m, "layout"));
    add_axes(m, 1, AXIS_KEPT);
    FOR_EACH_SIDE(side, m->map->sides, m->map->n_operands + m->map->n_results) {
        if (side == m->first || side == m->result)
            lay(m, side, goes_first ? 0 : side->rank - 2, 0, 1);
        else if (side->rank == 3 && side != side_of(m, ARG(m, "W")) &&
                 side != side_of(m, ARG(m, "R")))
            lay(m, side, state_dim, 0, 1);
    }
    lay(m, side_of(m, ARG(m, "sequence_lens")), 0, 0, 1);
    return true;
}

static bool map_einsum(const Mapper *m) {
    Equation equation = {m->map->n_operands};
    for (int i = 0; i < MIN(equation.n_operands, MAX_TERMS); i++)
        equation.operands[i].rank = m->map->operands[i].rank;
    if (!equation_parse(&equation, ARG(m, "equation")) || equation.n_dims > MAX_AXES)
        return false;
    lay(m, m->result, 0, add_axes(m, equation.n_outputs, AXIS_KEPT), equation.n_outputs);
    add_axes(m, equation.n_dims - equation.n_outputs, AXIS_MIXED);
    for (int i = 0; i < equation.n_operands; i++)
        for (int dim = 0; dim < equation.operands[i].rank; dim++)
            lay(m, &m->map->operands[i], dim, equation_dim(&equation, i, dim), 1);
    return true;
}

static AxisKind axes_of_family(Family family) {
    static const AxisKind by_family[FAMILY_COUNT] = {
        [FAMILY_ELEMENTWISE] = AXES_BROADCAST,
        [FAMILY_IDENTITY] = AXES_BROADCAST,
        [FAMILY_CAST] = AXES_BROADCAST,
        [FAMILY_QUANTIZE] = AXES_BROADCAST,
        [FAMILY_DEQUANTIZE] = AXES_BROADCAST,
        [FAMILY_DROPOUT] = AXES_BROADCAST,
        [FAMILY_EXPAND] = AXES_BROADCAST,
        [FAMILY_LIKE] = AXES_BROADCAST,
        [FAMILY_VIEW] = AXES_RESHAPE,
        [FAMILY_RESHAPE] = AXES_RESHAPE,
        [FAMILY_REGROUP] = AXES_RESHAPE,
        [FAMILY_SLICE] = AXES_SLICE,
        [FAMILY_CONCAT] = AXES_JOIN,
        [FAMILY_STACK] = AXES_JOIN,
        [FAMILY_SPLIT] = AXES_PART,
        [FAMILY_SELECT] = AXES_NAMED,
        [FAMILY_REDUCE] = AXES_NAMED,
        [FAMILY_SOFTMAX] = AXES_NAMED,
        [FAMILY_ALONG_AXIS] = AXES_NAMED,
        [FAMILY_FOURIER] = AXES_NAMED,
        [FAMILY_EMBEDDING] = AXES_TAKE,
        [FAMILY_LINEAR] = AXES_BUT_LAST,
        [FAMILY_GROUP_NORM] = AXES_FIRST,
        [FAMILY_SHADER] = AXES_FIRST,
        [FAMILY_LOSS] = AXES_FIRST,
    };
    return by_family[family];
}

static bool map_by_family(const Mapper *m) {
    switch (family_of(m->node)) {
    case FAMILY_PERMUTE:
        return map_permute(m);
    case FAMILY_TILE:
        return map_resized(m, AXIS_CUT);
    case FAMILY_RESIZE:
        return map_resized(m, AXIS_MIXED);
    case FAMILY_PAD:
        return map_pad(m);
    case FAMILY_CONVOLUTION:
    case FAMILY_TRANSPOSED_CONVOLUTION:
        return map_image(m, false);
    case FAMILY_POOL:
    case FAMILY_ADAPTIVE_POOL:
    case FAMILY_SAMPLER:
        return map_image(m, family_of(m->node) != FAMILY_SAMPLER);
    case FAMILY_SHUFFLE:
        return map_leading(m, m->first->rank - 3);
    case FAMILY_BATCH_NORM:
        return map_batch_norm(m, is_set(ARG(m, "training", "training_mode")));
    case FAMILY_LAYER_NORM:
        return map_layer_norm(m);
    case FAMILY_MATMUL:
        return map_matmul(m);
    case FAMILY_EINSUM:
        return map_einsum(m);
    case FAMILY_ATTENTION:
        return map_attention(m);
    case FAMILY_RECURRENT:
        return map_recurrent(m);
    default:
        /* An as_strided may only restate the layout that its operand has. */
        return role_reads_storage(m->node) && m->map->n_results == 1 &&
               type_same_layout(m->first->value->type, m->result->value->type,
                                graph_ranges(m->node->graph)) &&
               map_leading(m, m->first->rank);
    }
}

static bool fill(const Mapper *m) {
    const Record *record = record_of(m->node);
    switch (record->axes ? record->axes : axes_of_family(record->family)) {
    case AXES_BROADCAST:
        return map_broadcast(m);
    case AXES_RESHAPE:
        /* A squeeze says which of several dims of size 1 it means. */
        return record->family == FAMILY_REGROUP && axes_arg(m) && !ARG(m, "sizes")
                   ? map_named(m, AXIS_MIXED, false)
                   : map_reshape(m);
    case AXES_SLICE:
        return map_slice(m);
    case AXES_JOIN:
        return map_named(m, AXIS_CUT, true);
    case AXES_PART:
        return map_named(m, AXIS_CUT, false);
    case AXES_SPREAD:
        return map_named(m, m->map->n_operands == 1 ? AXIS_SPREAD : AXIS_MIXED, false);
    case AXES_NAMED:
        return map_named(m, AXIS_MIXED, false);
    case AXES_WINDOWS:
        return map_windows(m);
    case AXES_TAKE:
        return map_take(m);
    case AXES_ELEMENTS:
        return map_elements(m);
    case AXES_COORDINATES:
        return map_coordinates(m);
    case AXES_INDEX:
        return map_index(m);
    case AXES_FIRST:
        return map_leading(m, 1);
    case AXES_ALL:
    case AXES_BUT_LAST:
    case AXES_BUT_LAST_TWO:
    case AXES_BUT_LAST_THREE:
        return map_leading(m, m->first->rank - (record->axes ? (int)(record->axes - AXES_ALL) : 1));
    case AXES_CHANNEL:
        return map_batch_norm(m, true);
    default:
        return map_by_family(m);
    }
}

AxisMap *axis_map_new(const Node *node) {
    if (family_of(node) == FAMILY_NONE || !role_is_known(node) || !node->operands ||
        node->n_results == 0 || node->n_bodies > 0)
        return NULL;
    int count = 0;
    FOR_EACH_OPERAND(use, node)
        count++;
    g_autoptr(AxisMap) map =
        g_malloc0(sizeof(AxisMap) + sizeof(AxisSide) * (size_t)(count + node->n_results));
    *map = (AxisMap){.n_operands = count,
                     .n_results = node->n_results,
                     .operands = map->sides,
                     .results = map->sides + count};
    const Use *use = node->operands;
    FOR_EACH_SIDE(side, map->sides, count + node->n_results) {
        side->value = use ? use->value : node->results[side - map->results];
        const Type *type = axis_side_type(side->value);
        side->rank = type_is_tensor(type) || type->kind == TYPE_UNKNOWN ? type->rank : 0;
        memset(side->axes, NO_AXIS, sizeof side->axes);
        use = use ? use->next_operand : NULL;
    }
    Mapper mapper = {node, map, map->operands, map->results};
    return mapper.first->rank >= 0 && mapper.result->rank >= 0 && fill(&mapper)
               ? g_steal_pointer(&map)
               : NULL;
}

const AxisSide *axis_map_side(const AxisMap *map, const Value *value) {
    for (int i = 0; i < map->n_operands + map->n_results; i++)
        if (map->sides[i].value == value)
            return &map->sides[i];
    return NULL;
}

bool axis_map_has_order(const AxisMap *map, const AxisSide *operand) {
    bool is_spread = sym_is(type_element_count(operand->value->type), 1) &&
                     !sym_is(type_element_count(map->results->value->type), 1);
    return operand->rank < 0 || (operand->rank > 0 && operand->axes[0] != NO_AXIS && !is_spread);
}

int axis_side_dim(const AxisSide *side, int axis) {
    for (int dim = 0; dim < side->rank && axis != NO_AXIS; dim++)
        if (side->axes[dim] == axis)
            return dim;
    return -1;
}

bool axis_sides_match(const AxisSide *from, const AxisSide *to, int *dims) {
    for (int i = 0; i < to->rank; i++)
        if ((dims[i] = axis_side_dim(from, to->axes[i])) < 0)
            return false;
    return from->rank == to->rank && to->rank > 0;
}
