/* One walk in execution order. Types say which dim of a value holds the batch, the axis map says
 * what an operator does along it, and the walk keeps track of where in that dim each row lies. */
#include "analysis/sizes/rows.h"

#include "ops/axis_map.h"
#include "ops/record.h"
#include "ops/schema.h"
#include "ops/sizing.h"

typedef struct {
    /* Place p of the dim belongs to row p // run % batch. NULL if its places are all alike. */
    Sym run;
    /* Of indices that hold `step` times their row's number, as arange does; else NULL. */
    Sym step;
    Rows verdict;
    /* The node since which it varies with a row's number, or holds the number of rows. Either is
     * harmless for as long as it only says where rows are, or how many. */
    const Node *numberer, *measurer;
} State;

typedef struct {
    Sym batch;
    const Ranges *ranges;
    State *states; /* by value id */
    Rows verdict;
} RowWalk;

#define UNKNOWN_SHAPE "gives a shape that is known only at run time"

enum { NO_DIM = -1, SEVERAL_DIMS = -2 };

static bool is_empty(const RowWalk *walk, const Value *value) {
    return type_is_tensor(value->type) && type_is_empty(value->type, walk->ranges) == TRUTH_ALWAYS;
}

static int batch_dim(const RowWalk *walk, const Value *value) {
    const Type *type = axis_side_type(value);
    int found = NO_DIM;
    for (int i = 0; i < type->rank; i++)
        if (sym_contains(type->sizes[i], walk->batch))
            found = found == NO_DIM ? i : SEVERAL_DIMS;
    return found == NO_DIM || is_empty(walk, value) ? NO_DIM : found;
}

static Sym batch_size(const RowWalk *walk, const Value *value) {
    int dim = batch_dim(walk, value);
    return dim < 0 ? NULL : axis_side_type(value)->sizes[dim];
}

static State state_of(const RowWalk *walk, const Value *value) {
    return value ? walk->states[value->id] : (State){0};
}

static State mixed(const Node *node, const char *how) {
    return (State){.verdict = {node, how}};
}

/* Whether the value's dim is made of whole batches, whose rows are runs of this length. */
static bool holds_whole_batches(const RowWalk *walk, const Value *value, Sym run) {
    Sym count =
        sym_exact_div(batch_size(walk, value), sym_mul(walk->batch, run ? run : sym_int(1)));
    return count && !sym_contains(count, walk->batch);
}

static Sym elements_after(const RowWalk *walk, const Value *value) {
    const Type *type = value->type;
    int dim = batch_dim(walk, value);
    return dim < 0 ? NULL : sym_product(type->rank - dim - 1, type->sizes + dim + 1);
}

/* A reshape leaves each element where it is, so a row's run of elements stays as long. */
static State through_reshape(const RowWalk *walk, const Value *from, const Value *to) {
    Sym run = state_of(walk, from).run;
    if (!run && batch_size(walk, from) != walk->batch)
        run = sym_exact_div(batch_size(walk, from), walk->batch);
    run = sym_exact_div(sym_mul(run ? run : sym_int(1), elements_after(walk, from)),
                        elements_after(walk, to));
    if (!run || !holds_whole_batches(walk, to, run))
        return mixed(to->producer,
                     type_has_shape(to->type) ? "does not keep rows whole" : UNKNOWN_SHAPE);
    return (State){run};
}

/* Indices that count through the rows stand for the axis that they pick from. */
static int follow_pick(const RowWalk *walk, const AxisMap *map, int axis, const Value *data) {
    const Value *indices = map->picked_by[axis];
    Sym step = indices ? state_of(walk, indices).step : NULL, run = state_of(walk, data).run;
    if (!step || sym_mul(step, walk->batch) != batch_size(walk, data) || (run && run != step))
        return NO_AXIS;
    return axis_map_side(map, indices)->axes[batch_dim(walk, indices)];
}

static bool is_only_measured(const Node *node, const Use *use) {
    Family family = family_of(node);
    bool takes_a_model = family == FAMILY_EXPAND || role_reshape(node);
    return family == FAMILY_SIZE || (family == FAMILY_CAST && use != node->operands) ||
           (!node->graph->dialect->only_tensors &&
            (family == FAMILY_FACTORY || (takes_a_model && use != node->operands)));
}

/* The one axis along which all operands have their rows. */
typedef struct {
    int axis;
    const Value *holder;
    Sym run;
} Meeting;

/* Whether some rows would meet another part of this operand than others, or none. */
static bool is_fixed_along(const Node *node, const AxisSide *side, int axis) {
    int dim = axis_side_dim(side, axis);
    int64_t size;
    return dim >= 0 && sym_as_int(axis_side_type(side->value)->sizes[dim], &size) &&
           (size > 1 ||
            (family_of(node) == FAMILY_SCATTER && record_of(node)->axes == AXES_ELEMENTS));
}

static State meet(const RowWalk *walk, const Node *node, const AxisMap *map, Meeting *meeting) {
    const AxisSide *side = map->operands;
    for (const Use *use = node->operands; use; use = use->next_operand, side++) {
        int dim = batch_dim(walk, use->value);
        if (dim < 0 || is_only_measured(node, use))
            continue;
        int axis = side->axes[dim];
        Sym run = state_of(walk, use->value).run;
        if (axis == NO_AXIS)
            return mixed(node, "takes sizes or weights from the rows of an operand");
        if (map->actions[axis] == AXIS_PICKED) {
            /* Any place will do where all are alike. */
            if ((axis = follow_pick(walk, map, axis, use->value)) == NO_AXIS)
                return (State){.verdict = {node,
                                           "indexes the rows at places that do not follow "
                                           "the batch",
                                           true}};
            continue;
        }
        if (map->actions[axis] == AXIS_MIXED)
            return mixed(node, "works across the rows");
        if (meeting->holder &&
            (axis != meeting->axis || (run && meeting->run && run != meeting->run)))
            return mixed(node, "has rows that do not line up in its operands");
        *meeting = (Meeting){axis, use->value, run ? run : meeting->run};
    }
    for (int i = 0; meeting->holder && i < map->n_operands; i++)
        if (map->actions[meeting->axis] == AXIS_KEPT &&
            is_fixed_along(node, &map->operands[i], meeting->axis))
            return (State){.verdict = {node, "has an operand for a fixed number of rows", true}};
    return (State){0};
}

static State through_map(const RowWalk *walk, const AxisMap *map, const Meeting *meeting,
                         const Value *result) {
    const Node *node = result->producer;
    int dim = batch_dim(walk, result),
        axis = dim < 0 ? NO_AXIS : map->results[result->index].axes[dim];
    if (axis != NO_AXIS && map->actions[axis] == AXIS_PICKED)
        return (State){state_of(walk, node->operands->value).run};
    if (axis != meeting->axis)
        return mixed(node, type_has_shape(axis_side_type(result)) ? "works across the rows"
                                                                  : UNKNOWN_SHAPE);
    Sym from = batch_size(walk, meeting->holder), to = batch_size(walk, result), run = meeting->run;
    if (map->actions[axis] == AXIS_SPREAD)
        return (State){sym_mul(run, sym_exact_div(to, from))};
    bool is_whole = map->actions[axis] == AXIS_CUT ? holds_whole_batches(walk, result, run)
                                                   : range_same(walk->ranges, from, to);
    for (int i = 0; map->actions[axis] == AXIS_CUT && i < map->n_operands; i++)
        if (axis_side_dim(&map->operands[i], axis) >= 0 && !is_empty(walk, map->operands[i].value))
            is_whole &= holds_whole_batches(walk, map->operands[i].value, run);
    return is_whole ? (State){run} : mixed(node, "takes only some of the rows");
}

static Sym lone_number(const Arg *arg, Sym otherwise) {
    Sym number;
    return arg_is_none(arg) ? otherwise : sizing_read(arg, &number, 1) == 1 ? number : NULL;
}

static bool fills_alike(const RowWalk *walk, const Node *node) {
    Family family = family_of(node);
    return family == FAMILY_FILL || family == FAMILY_EXPAND || node->n_bodies > 0 ||
           (family == FAMILY_REDUCE && is_empty(walk, node->operands->value)) ||
           (family == FAMILY_FACTORY && (node_arg(node, "size") || node_arg(node, "shape")));
}

/* A tensor that takes only its size from the batch. */
static State made_for_batch(const RowWalk *walk, const Value *result) {
    const Node *node = result->producer;
    if (family_of(node) == FAMILY_TILE) {
        const Type *tiled = node->operands->value->type;
        int dim = batch_dim(walk, result) - (result->type->rank - tiled->rank);
        return (State){dim >= 0 && !sym_is(tiled->sizes[dim], 1) ? tiled->sizes[dim] : NULL};
    }
    if (!has_fact(node, COUNTS) || batch_size(walk, result) != walk->batch ||
        !sym_is(lone_number(node_arg(node, "start"), sym_int(0)), 0))
        return (State){.numberer = fills_alike(walk, node) ? NULL : node};
    const Arg *step = node_arg(node, "delta") ? node_arg(node, "delta") : node_arg(node, "step");
    return (State){sym_int(1), lone_number(step, sym_int(1)), .numberer = node};
}

/* How flat indices are made: `row * length + place`, or the row's number as a first coordinate. */
static Sym step_of_result(const RowWalk *walk, const Node *node) {
    const Use *counter = NULL;
    FOR_EACH_OPERAND(use, node) {
        if (state_of(walk, use->value).step && counter)
            return NULL;
        counter = state_of(walk, use->value).step ? use : counter;
    }
    if (!counter)
        return NULL;
    Sym step = state_of(walk, counter->value).step;
    const Arg *other =
        node->n_args == 2 ? &node->args[counter == &node->args[0].arg.use].arg : NULL;
    int axis;
    if (family_of(node) == FAMILY_ELEMENTWISE && other) {
        Sym number = lone_number(other, NULL);
        Math math = record_of(node)->math;
        if (math == MATH_ADD && (number ? sym_is(number, 0) : !sym_is(step, 1)))
            return step;
        return math == MATH_MUL ? sym_mul(step, number) : NULL;
    }
    bool passes_on = family_of(node) == FAMILY_IDENTITY || family_of(node) == FAMILY_CAST ||
                     family_of(node) == FAMILY_EXPAND || family_of(node) == FAMILY_PERMUTE ||
                     role_reshape(node) || role_noop(node) ||
                     (role_concat(node, NULL, &axis) && axis == counter->value->type->rank - 1 &&
                      node_result(node)->n_uses == 1 &&
                      record_of(node_result(node)->first_use->node)->axes == AXES_COORDINATES);
    return passes_on && counter == node->operands ? step : NULL;
}

/* Whether these indices only take each row to its own place. */
static bool picks_own_rows(const RowWalk *walk, const AxisMap *map, const Value *indices) {
    int dim = map ? batch_dim(walk, map->operands->value) : NO_DIM;
    int axis = dim < 0 ? NO_AXIS : map->operands->axes[dim];
    return axis != NO_AXIS && map->picked_by[axis] == indices;
}

static bool takes_as_size(const Node *node, const Use *use) {
    const Arg *filling = node_arg(node, node_arg(node, "value") ? "value" : "fill_value");
    Family family = family_of(node);
    if (family == FAMILY_FILL || family == FAMILY_FACTORY)
        return !(filling && use == &filling->use) &&
               use->value != arg_as_value(node_arg(node, "start"));
    return use != node->operands &&
           (role_reshape(node) || sizing_of(node).kind != SIZING_NONE || family == FAMILY_EXPAND ||
            family == FAMILY_TILE || family == FAMILY_SLICE || family == FAMILY_SPLIT ||
            family == FAMILY_RESIZE || role_reads_storage(node) || node->n_bodies > 0 ||
            (use->value == arg_as_value(node_arg(node, "size"))));
}

/* Whether its elements, as far as inference follows them, depend on the number of rows. */
static Truth holds_batch_size(const RowWalk *walk, const Value *value) {
    const Type *type = value->type;
    int count = type->scalar ? 1 : type->n_content;
    const Sym *elements = type->scalar ? &type->scalar : type->content;
    Truth truth = count > 0 ? TRUTH_NEVER : TRUTH_MAYBE;
    for (int i = 0; i < count && truth != TRUTH_ALWAYS; i++)
        truth = !elements[i]                             ? TRUTH_MAYBE
                : sym_contains(elements[i], walk->batch) ? TRUTH_ALWAYS
                                                         : truth;
    return truth;
}

static void inherit(State *state, State from) {
    state->numberer = state->numberer ? state->numberer : from.numberer;
    state->measurer = state->measurer ? state->measurer : from.measurer;
}

/* Follows the numbers of rows, and their count, from what a node reads to one of its results. */
static void follow_numbers(const RowWalk *walk, const AxisMap *map, const Value *result,
                           State *state) {
    const Node *node = result->producer;
    FOR_EACH_OPERAND(use, node) {
        State from = state_of(walk, use->value);
        if (is_only_measured(node, use) && batch_dim(walk, use->value) >= 0)
            continue;
        inherit(state,
                (State){.numberer = picks_own_rows(walk, map, use->value) ? NULL : from.numberer,
                        .measurer = takes_as_size(node, use) ? NULL : from.measurer});
    }
    for (int i = 0; i < node->n_bodies; i++)
        FOR_EACH_OPERAND(use, node->bodies[i]->output)
            inherit(state, state_of(walk, use->value));
    Truth holds = holds_batch_size(walk, result);
    if (holds == TRUTH_NEVER)
        state->measurer = NULL;
    else if (holds == TRUTH_ALWAYS)
        state->measurer = node;
    if (state->measurer && batch_dim(walk, result) >= 0 && !state->verdict.mixer)
        *state = mixed(node, "computes with the number of rows");
}

static void set_state(RowWalk *walk, const Value *value, State state) {
    if (!state.verdict.mixer && batch_dim(walk, value) == SEVERAL_DIMS)
        state = mixed(value->producer, "pairs each row with every other");
    walk->states[value->id] = state;
}

static void walk_graph(RowWalk *walk, const Graph *graph);

/* The state of the first of these uses that has the batch in the same place and size. */
static State state_of_like(const RowWalk *walk, const Use *uses, const Value *value,
                           State otherwise) {
    for (const Use *use = uses; use; use = use->next_operand)
        if (batch_size(walk, use->value) == batch_size(walk, value) &&
            batch_dim(walk, use->value) == batch_dim(walk, value))
            return (State){state_of(walk, use->value).run};
    return otherwise;
}

/* Bodies have to take the rows whole, so neither a condition nor a loop's steps come from them. */
static State through_bodies(RowWalk *walk, const Node *node) {
    State state = {0};
    for (int i = 0; i < node->n_bodies; i++) {
        bool takes_rows = false;
        FOR_EACH_PLACEHOLDER(value, node->bodies[i]) {
            State given = state_of_like(walk, node->operands, value, (State){0});
            given.measurer = holds_batch_size(walk, value) == TRUTH_ALWAYS ? node : NULL;
            set_state(walk, value, given);
            takes_rows |= batch_dim(walk, value) >= 0;
        }
        FOR_EACH_OPERAND(use, node)
            if (batch_dim(walk, use->value) >= 0 && !takes_rows)
                return mixed(node, "goes through the rows, or branches on them");
        walk_graph(walk, node->bodies[i]);
        FOR_EACH_OPERAND(use, node->bodies[i]->output)
            if (state_of(walk, use->value).verdict.mixer)
                state = state_of(walk, use->value);
    }
    return state;
}

static void conclude(RowWalk *walk, State state) {
    if (state.verdict.mixer)
        walk->verdict = state.verdict;
    else if (state.numberer)
        walk->verdict =
            mixed(state.numberer, "gives each row values by its place in the batch").verdict;
}

static void walk_operator(RowWalk *walk, const Node *node) {
    State common = {0};
    bool has_rows = false;
    FOR_EACH_OPERAND(use, node) {
        State state = state_of(walk, use->value);
        bool is_measured = is_only_measured(node, use);
        if (state.verdict.mixer && !common.verdict.mixer &&
            !(is_measured && type_has_shape(use->value->type)))
            common.verdict = state.verdict;
        has_rows |= batch_dim(walk, use->value) >= 0 && !is_measured;
    }
    /* Also past an empty result: whether that can be made at all may depend on the rows. */
    bool was_mixed = common.verdict.mixer;
    if (!was_mixed && node->n_bodies > 0)
        common = through_bodies(walk, node);
    bool needs_map =
        has_rows && !common.verdict.mixer && node->n_bodies == 0 && !role_reshape(node);
    g_autoptr(AxisMap) map = needs_map ? axis_map_new(node) : NULL;
    Meeting meeting = {NO_AXIS};
    if (map)
        common = meet(walk, node, map, &meeting);
    else if (needs_map && node->n_results > 0)
        common =
            mixed(node, type_is_tensor(node_result(node)->type) && node_result(node)->type->rank < 0
                            ? UNKNOWN_SHAPE
                            : "is not known to keep rows apart");
    for (int i = 0; i < node->n_results; i++) {
        const Value *result = node->results[i];
        State state = common;
        if (has_fact(node, CHOOSES_SCALE) && batch_dim(walk, result) == NO_DIM && needs_map) {
            walk->verdict.rounder = node;
            continue;
        }
        if (is_empty(walk, result) && !was_mixed)
            continue;
        if (common.verdict.mixer || result->type->kind == TYPE_NONE)
            state = common;
        else if (node->n_bodies > 0)
            state = state_of_like(walk, node->bodies[0]->output->operands, result, common);
        else if (has_rows)
            state = map ? through_map(walk, map, &meeting, result)
                        : through_reshape(walk, node->operands->value, result);
        else if (batch_dim(walk, result) >= 0)
            state = made_for_batch(walk, result);
        if (has_rows && !state.verdict.mixer)
            state.step = step_of_result(walk, node);
        follow_numbers(walk, map, result, &state);
        set_state(walk, result, state);
        /* What is written may be read through any view. */
        if (!walk->verdict.mixer && role_may_write(node) && i == 0)
            conclude(walk, state);
    }
}

static void walk_graph(RowWalk *walk, const Graph *graph) {
    FOR_EACH_NODE(node, graph)
        if (node->kind == NODE_OPERATOR)
            walk_operator(walk, node);
}

Rows rows_follow(const Graph *graph, Sym batch) {
    g_autofree State *states = g_new0(State, model_value_limit(graph->model) + 1);
    RowWalk walk = {batch, graph_ranges(graph), states};
    FOR_EACH_PLACEHOLDER(value, graph)
        if (batch_dim(&walk, value) != NO_DIM)
            set_state(&walk, value, (State){sym_exact_div(batch_size(&walk, value), batch)});
    walk_graph(&walk, graph);
    FOR_EACH_OPERAND(use, graph->output)
        if (!walk.verdict.mixer)
            conclude(&walk, state_of(&walk, use->value));
    return walk.verdict;
}
