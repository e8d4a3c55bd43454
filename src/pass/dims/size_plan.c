/* One walk in execution order, inside a transaction that is taken back. It gives each value sizes
 * made of the stand-ins of unknowns.h: inference carries them forward, stated_sizes.c opens the
 * numbers that an operator states, and what later operators require settles the open ones.
 * It need not be right: the plan is carried out under the runner's own inference. */
#include "pass/dims/size_plan.h"

#include "analysis/uniform.h"
#include "base/progress.h"
#include "ops/axis_map.h"
#include "ops/record.h"
#include "pass/dims/planner.h"

bool plan_varies(const Planner *planner, Sym size) {
    return unknowns_in(planner->unknowns, size) & HOLDS_DYNAMIC;
}

Sym plan_original(const Planner *planner, Sym size) {
    return unknowns_resolve(planner->unknowns, size, RESOLVE_ORIGINAL);
}

void plan_set_sizes(Value *value, const Sym *sizes) {
    edit_set_type(value, type_tensor(value->type->dtype, value->type->rank, sizes), true);
}

Resize plan_resize(ResizeKind kind, Node *node, const Type *like) {
    Resize resize = {kind, node, like->rank};
    memcpy(resize.wanted, like->sizes, sizeof resize.wanted);
    return resize;
}

static bool gave_types(const Inference *inference) {
    return inference->status == INFER_OK || inference->status == INFER_ILLEGAL_VIEW;
}

static bool holds(const Planner *planner, Sym condition, bool at_every_size) {
    int64_t truth;
    if (at_every_size)
        return condition->kind != SYM_EQ ||
               range_holds_at_samples(
                   planner->ranges, unknowns_resolve(planner->unknowns, condition, RESOLVE_FINAL));
    return !range_example(planner->ranges, condition, &truth) || truth;
}

bool plan_is_sound(const Planner *planner, const Inference *inference, bool at_every_size) {
    for (guint i = 0; i < inference->assumptions->len; i++)
        if (!holds(planner, inference->assumptions->pdata[i], at_every_size))
            return false;
    /* squeeze keeps a dim that it does not know to be 1. */
    const Value *result = node_result(inference->node);
    const Type *inferred = inference->types->len > 0 ? inference->types->pdata[0] : NULL;
    return gave_types(inference) &&
           (!result || !inferred || result->type->rank < 0 || inferred->rank == result->type->rank);
}

/* Strides play no part in a plan, and inference is quicker without them. A slice of an open size,
 * or a sum with one, could not be solved for: it is its number again. */
static const Type *for_planning(Planner *planner, const Type *type) {
    Type draft = *type;
    for (int i = 0; i < draft.rank; i++) {
        Sym size = draft.sizes[i];
        if (size && size->kind > SYM_MUL && !plan_varies(planner, size))
            draft.sizes[i] = unknowns_resolve(planner->unknowns, size, RESOLVE_NUMBERS);
        draft.strides[i] = NULL;
    }
    return type_intern(&draft);
}

static void take_results(Planner *planner, Node *node, const Inference *inference) {
    for (guint i = 0; i < inference->assumptions->len; i++) {
        Sym condition = inference->assumptions->pdata[i];
        /* A dynamic size that must not outgrow a stated one, as in gather, takes it along. */
        if (condition->kind == SYM_EQ ||
            (condition->kind == SYM_LE && plan_varies(planner, condition->args[0])))
            unknowns_equate(planner->unknowns, condition->args[0], condition->args[1]);
    }
    for (guint i = 0;
         gave_types(inference) && i < inference->types->len && i < (guint)node->n_results; i++)
        if (unknowns_in_type(planner->unknowns, inference->types->pdata[i]))
            edit_set_type(node->results[i], for_planning(planner, inference->types->pdata[i]),
                          true);
}

static const Type *resolved_operand(const Use *use, const void *data) {
    const Resolver *resolver = data;
    return unknowns_resolve_type(resolver->unknowns, use->value->type, resolver->resolution);
}

/* Keeps as many sizes open as the operator can take. The first try is for an open size of 1 beside
 * a dynamic one: where it broadcasts it has no need to follow, and where a `cat` meets it, it has.
 */
static void plan_by_inference(Planner *planner, Node *node, unsigned holding) {
    static const Resolution tries[] = {RESOLVE_ONES, RESOLVE_SETTLED, RESOLVE_ONES,
                                       RESOLVE_NUMBERS};
    for (int i = holding & HOLDS_OPEN_ONE && holding & HOLDS_DYNAMIC ? 0 : 1;; i++) {
        g_autoptr(Inference) inference =
            infer_retyped(node, resolved_operand, &(Resolver){planner->unknowns, tries[i]});
        if (!(holding & HOLDS_OPEN) || tries[i] == RESOLVE_NUMBERS ||
            plan_is_sound(planner, inference, i == 0)) {
            take_results(planner, node, inference);
            return;
        }
    }
}

static bool is_example_size(const Planner *planner, Sym size) {
    for (guint i = 0; i < planner->symbols->len; i++)
        if (sym_is(size, range_of(planner->ranges, planner->symbols->pdata[i]).example))
            return true;
    return false;
}

/* A constant that is a broadcast written out may have been made for the batch. */
static void open_constant(Planner *planner, Value *value) {
    const Type *type = value->type;
    if (value->kind == VALUE_PARAMETER || value->kind == VALUE_BUFFER || type->rank < 2)
        return;
    Resize resize = plan_resize(RESIZE_CONSTANT, value->producer, type);
    memcpy(resize.had, type->sizes, sizeof resize.had);
    for (int i = 0; i < type->rank; i++)
        if (is_example_size(planner, type->sizes[i]) && uniform_along(value, i))
            resize.wanted[i] = unknowns_open(planner->unknowns, type->sizes[i]);
    if (memcmp(resize.wanted, resize.had, sizeof resize.had) == 0)
        return;
    g_array_append_val(planner->resizes, resize);
    plan_set_sizes(value, resize.wanted);
}

static bool walk_graph(Planner *planner, Graph *graph, GError **error);

static bool walk_body(Planner *planner, const Node *owner, Graph *body, GError **error) {
    g_autoptr(GPtrArray) types = infer_body_inputs(owner, body);
    Node *input = body->first;
    for (guint i = 0; i < types->len && input->kind == NODE_PLACEHOLDER; i++, input = input->next) {
        const Type *type = types->pdata[i];
        if (!type || !unknowns_in_type(planner->unknowns, type))
            continue;
        Resize resize = plan_resize(RESIZE_BODY_INPUT, input, type);
        g_array_append_val(planner->resizes, resize);
        edit_set_type(node_result(input), for_planning(planner, type), true);
    }
    return walk_graph(planner, body, error);
}

/* The 0, 1, 2... of a stated length that these indices are, in whatever shape; else NULL. */
static const Value *find_count(const Value *indices) {
    enum { MAX_BETWEEN = 16 };
    for (int i = 0; indices && i < MAX_BETWEEN; i++) {
        const Node *maker = indices->producer;
        if (has_fact(maker, COUNTS))
            return sizing_of(maker).kind == SIZING_FILL ? indices : NULL;
        bool passes_on =
            role_reshape(maker) || role_noop(maker) || family_of(maker) == FAMILY_EXPAND;
        indices = passes_on ? maker->operands->value : NULL;
    }
    return NULL;
}

/* An index that counts through a whole dynamic dim grows with it, as in `x[arange(4), last]`. */
static void tie_counts(Planner *planner, const Node *node) {
    g_autoptr(AxisMap) map = record_of(node)->axes == AXES_INDEX ? axis_map_new(node) : NULL;
    for (int axis = 0; map && axis < map->operands->rank; axis++) {
        Sym size = map->operands->value->type->sizes[axis];
        const Value *count = find_count(map->picked_by[axis]);
        if (count && plan_varies(planner, size) &&
            plan_original(planner, size) == plan_original(planner, count->type->sizes[0]))
            unknowns_equate(planner->unknowns, count->type->sizes[0], size);
    }
}

/* Whether a reshape joined a dynamic dim, exported at 1, to another as its inner factor. */
static bool hides_a_one(Planner *planner, const Type *type) {
    for (int dim = 0; dim < type->rank; dim++) {
        Sym factors = unknowns_factors(planner->unknowns, type->sizes[dim]);
        for (int i = 1; factors && i < factors->n_args; i++)
            if (plan_varies(planner, factors->args[i]) &&
                sym_is(plan_original(planner, factors->args[i]), 1))
                return true;
    }
    return false;
}

/* A decomposed einsum moves a batch of 1 aside, and the plan then joins it to the summed dim. */
static bool sums_over_a_guess(Planner *planner, const Node *node) {
    const Value *result = node_result(node);
    if (!result || result->type->rank < 2 ||
        unknowns_in_type(planner->unknowns, result->type) & HOLDS_DYNAMIC)
        return false;
    int count = 0;
    FOR_EACH_OPERAND(use, node)
        count += hides_a_one(planner, use->value->type);
    return count >= 2;
}

/* Puts what is settled by now into the operands' types. Returns what they still hold. */
static unsigned resolve_operands(Planner *planner, const Node *node) {
    unsigned holding = 0;
    FOR_EACH_OPERAND(use, node) {
        if (unknowns_in_type(planner->unknowns, use->value->type) & HOLDS_OPEN)
            edit_set_type(
                use->value,
                unknowns_resolve_type(planner->unknowns, use->value->type, RESOLVE_SETTLED), true);
        holding |= unknowns_in_type(planner->unknowns, use->value->type);
    }
    return holding;
}

static bool walk_operator(Planner *planner, Node *node, GError **error) {
    tie_counts(planner, node);
    if (resolve_operands(planner, node) & HOLDS_DYNAMIC &&
        !plan_tie_companions(planner, node, error))
        return false;
    unsigned holding = resolve_operands(planner, node);
    for (int i = 0; i < node->n_bodies; i++)
        if (!walk_body(planner, node, node->bodies[i], error))
            return false;
    Sizing sizing = sizing_of(node);
    if (holding & HOLDS_DYNAMIC && node->n_bodies == 0 && role_reads_storage(node) &&
        !(sizing.kind == SIZING_ECHO && node_result(node) &&
          plan_original(planner, type_element_count(sizing.operand->type)) ==
              type_element_count(node_result(node)->type)))
        return fail(error, "%s (%s) reads its operand's storage at fixed places", node_name(node),
                    node->op);
    if (plan_stated_sizes(planner, node, sizing, holding))
        return true;
    if (holding || node->n_bodies > 0)
        plan_by_inference(planner, node, holding);
    return !sums_over_a_guess(planner, node) ||
           fail(error,
                "%s (%s) would sum over it, as far as a size of 1 shows; export at a larger size",
                node_name(node), node->op);
}

static bool walk_graph(Planner *planner, Graph *graph, GError **error) {
    FOR_EACH_NODE(node, graph) {
        if (planner->visited++ % 1024 == 0 &&
            !progress_report("Following dims", planner->visited, graph->n_nodes, error))
            return false;
        if (node->n_results == 1 && node_result(node)->storage)
            open_constant(planner, node_result(node));
        else if (node->kind == NODE_OPERATOR && !walk_operator(planner, node, error))
            return false;
    }
    return true;
}

/* No shape ties this size to the symbol, yet the model's source may have, as for a tensor that is
 * filled by index. */
static bool is_suspect(Planner *planner, const Resize *resize) {
    Sym size = unknowns_resolve(planner->unknowns, resize->wanted[0], RESOLVE_SETTLED);
    Sym number = unknowns_resolve(planner->unknowns, size, RESOLVE_FINAL);
    return resize->kind == RESIZE_NODE && size != number && !sym_is(number, 1) &&
           is_example_size(planner, number) && sizing_of(resize->node).kind == SIZING_FILL;
}

/* Keeps what has to change, in terms of the dynamic symbols alone. */
static void finish(Planner *planner, GPtrArray *suspects) {
    guint kept = 0;
    for (guint i = 0; i < planner->resizes->len; i++) {
        Resize resize = g_array_index(planner->resizes, Resize, i);
        bool differs = false, is_dynamic = false;
        if (resize.rank > 0 && is_suspect(planner, &resize))
            g_ptr_array_add(suspects, resize.node);
        for (int dim = 0; dim < resize.rank; dim++) {
            resize.wanted[dim] = range_simplify(
                planner->ranges,
                unknowns_resolve(planner->unknowns, resize.wanted[dim], RESOLVE_FINAL));
            resize.had[dim] =
                range_simplify(planner->ranges,
                               unknowns_resolve(planner->unknowns, resize.had[dim], RESOLVE_FINAL));
            differs |= resize.wanted[dim] != resize.had[dim];
            is_dynamic |= unknowns_in(planner->unknowns, resize.wanted[dim]) != 0;
        }
        if (is_dynamic && (differs || sizing_of(resize.node).kind == SIZING_ECHO))
            g_array_index(planner->resizes, Resize, kept++) = resize;
    }
    g_array_set_size(planner->resizes, kept);
}

GArray *size_plan(Program *program, const GPtrArray *symbols, GPtrArray *suspects, GError **error) {
    g_autoptr(Unknowns) unknowns = unknowns_new(program, symbols);
    g_autoptr(GArray) resizes = g_array_new(FALSE, FALSE, sizeof(Resize));
    Planner planner = {unknowns, program->ranges, symbols, resizes};
    guint mark = assuming_begin(program->model);
    bool planned = walk_graph(&planner, program->graph, error);
    if (planned)
        finish(&planner, suspects);
    assuming_end(program->model, mark);
    return planned ? g_steal_pointer(&resizes) : NULL;
}
