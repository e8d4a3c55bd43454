/* One walk in execution order, inside a transaction that is taken back. Inference carries the
 * stand-ins of unknowns.h; at an operator that states sizes, the walk supplies the result itself.
 * It need not be right: the plan is carried out under the runner's own inference. */
#include "pass/dims/size_plan.h"

#include "analysis/uniform.h"
#include "base/progress.h"
#include "ir/journal.h"
#include "ops/infer.h"
#include "ops/roles.h"
#include "ops/sizing.h"
#include "pass/dims/reshape_flow.h"

typedef struct {
    Unknowns *unknowns;
    const Ranges *ranges;
    const GPtrArray *symbols;
    GArray *resizes;
    guint visited;
} Walk;

/* Strides play no part in a plan, and inference is quicker without them. */
static void set_planned(Value *value, const Type *type) {
    Type draft = *type;
    for (int i = 0; i < draft.rank; i++)
        draft.strides[i] = NULL;
    edit_set_type(value, type_intern(&draft), true);
}

static unsigned resolve_operands(Walk *walk, const Node *node) {
    unsigned holding = 0;
    FOR_EACH_OPERAND(use, node) {
        if (unknowns_in_type(walk->unknowns, use->value->type) & HOLDS_OPEN)
            edit_set_type(use->value,
                          unknowns_resolve_type(walk->unknowns, use->value->type, RESOLVE_SETTLED),
                          true);
        holding |= unknowns_in_type(walk->unknowns, use->value->type);
    }
    return holding;
}

/* What inference gives if this node alone sees its operands resolved further. */
static Inference *infer_as_if(Walk *walk, const Node *node, Resolution resolution) {
    Model *model = node->graph->model;
    /* Resolving may add stand-ins, whose ranges have to outlast this transaction. */
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    FOR_EACH_OPERAND(use, node)
        g_ptr_array_add(
            types, (gpointer)unknowns_resolve_type(walk->unknowns, use->value->type, resolution));
    guint mark = journal_begin(model), index = 0;
    FOR_EACH_OPERAND(use, node)
        edit_set_type(use->value, types->pdata[index++], true);
    Inference *inference = infer_node(node);
    journal_rollback(model, mark);
    return inference;
}

static bool gave_types(const Inference *inference) {
    return inference->status == INFER_OK || inference->status == INFER_ILLEGAL_VIEW;
}

static bool holds(Walk *walk, Sym condition, bool at_every_size) {
    int64_t truth;
    if (at_every_size)
        return condition->kind != SYM_EQ ||
               range_holds_at_samples(walk->ranges,
                                      unknowns_resolve(walk->unknowns, condition, RESOLVE_FINAL));
    return !range_example(walk->ranges, condition, &truth) || truth;
}

static bool is_sound(Walk *walk, const Inference *inference, bool at_every_size) {
    for (guint i = 0; i < inference->assumptions->len; i++)
        if (!holds(walk, inference->assumptions->pdata[i], at_every_size))
            return false;
    /* squeeze keeps a dim that it does not know to be 1. */
    const Value *result = node_result(inference->node);
    const Type *inferred = inference->types->len > 0 ? inference->types->pdata[0] : NULL;
    return gave_types(inference) &&
           (!result || !inferred || result->type->rank < 0 || inferred->rank == result->type->rank);
}

/* A slice of an open size, or a sum with one, could not be solved for: it is its number again. */
static const Type *without_open_arithmetic(Walk *walk, const Type *type) {
    Type draft = *type;
    for (int i = 0; i < draft.rank; i++) {
        Sym size = draft.sizes[i];
        if (size && size->kind > SYM_MUL && !(unknowns_in(walk->unknowns, size) & HOLDS_DYNAMIC))
            draft.sizes[i] = unknowns_resolve(walk->unknowns, size, RESOLVE_NUMBERS);
    }
    return type_intern(&draft);
}

static void take_results(Walk *walk, Node *node, const Inference *inference) {
    for (guint i = 0; i < inference->assumptions->len; i++) {
        Sym condition = inference->assumptions->pdata[i];
        /* A dynamic size that must not outgrow a stated one, as in gather, takes it along. */
        if (condition->kind == SYM_EQ ||
            (condition->kind == SYM_LE &&
             unknowns_in(walk->unknowns, condition->args[0]) & HOLDS_DYNAMIC))
            unknowns_equate(walk->unknowns, condition->args[0], condition->args[1]);
    }
    for (guint i = 0;
         gave_types(inference) && i < inference->types->len && i < (guint)node->n_results; i++)
        if (unknowns_in_type(walk->unknowns, inference->types->pdata[i]))
            set_planned(node->results[i],
                        without_open_arithmetic(walk, inference->types->pdata[i]));
}

/* An open size of 1 that broadcasts has no need to follow; one that a `cat` meets has. */
static void follow_by_inference(Walk *walk, Node *node, unsigned holding) {
    g_autoptr(Inference) with_ones = NULL;
    if (holding & HOLDS_OPEN_ONE && holding & HOLDS_DYNAMIC) {
        with_ones = infer_as_if(walk, node, RESOLVE_ONES);
        if (is_sound(walk, with_ones, true)) {
            take_results(walk, node, with_ones);
            return;
        }
    }
    g_autoptr(Inference) plain = infer_node(node);
    bool usable = !(holding & HOLDS_OPEN) || is_sound(walk, plain, false);
    if (!usable && !with_ones)
        with_ones = infer_as_if(walk, node, RESOLVE_ONES);
    g_autoptr(Inference) with_numbers = usable || is_sound(walk, with_ones, false)
                                            ? NULL
                                            : infer_as_if(walk, node, RESOLVE_NUMBERS);
    take_results(walk, node, usable ? plain : with_numbers ? with_numbers : with_ones);
}

static Sym opened(Walk *walk, Sym size) {
    int64_t number;
    return sym_as_int(size, &number) ? unknowns_open(walk->unknowns, number) : size;
}

/* The operand's size if it was this very size before, and the plan follows it; else NULL. */
static Sym echoed(Walk *walk, Sym planned, Sym old) {
    bool follows = unknowns_in(walk->unknowns, planned) &&
                   unknowns_resolve(walk->unknowns, planned, RESOLVE_ORIGINAL) == old;
    return follows ? planned : NULL;
}

/* The size of several copies of a dim, where their count is open; NULL if it is not copied. */
static Sym tiled(Walk *walk, Sym given, Sym old, int64_t fewest) {
    int64_t count;
    if (!sym_as_int(sym_exact_div(old, unknowns_resolve(walk->unknowns, given, RESOLVE_ORIGINAL)),
                    &count) ||
        count < fewest)
        return NULL;
    g_autoptr(GPtrArray) factors = g_ptr_array_new();
    g_ptr_array_add(factors, (gpointer)unknowns_open(walk->unknowns, count));
    g_ptr_array_add(factors, (gpointer)given);
    return unknowns_merge(walk->unknowns, factors);
}

static Sym plan_dim(Walk *walk, Sizing sizing, const Resize *resize, int dim, Sym old) {
    const Type *operand = sizing.operand ? sizing.operand->type : NULL;
    int from = operand ? dim - (resize->rank - operand->rank) : -1;
    Sym given = operand && from >= 0 ? operand->sizes[from] : sym_int(1);
    Sym had = resize->had[dim], echo = echoed(walk, given, old);
    bool is_stated = sizing.kind != SIZING_PREFIX || dim == sizing.axis;
    if (echo && is_stated)
        return echo;
    if (unknowns_in(walk->unknowns, had) & HOLDS_DYNAMIC || !is_stated)
        return had;
    if (sizing.kind == SIZING_PREFIX)
        return opened(walk, old);
    bool broadcasts = sym_is(unknowns_resolve(walk->unknowns, given, RESOLVE_ONES), 1);
    if (sizing.kind != SIZING_ECHO && broadcasts)
        return opened(walk, old);
    Sym copies = sizing.kind == SIZING_EXPAND
                     ? tiled(walk, given, old, sizing.tiles_vector && resize->rank == 1 ? 1 : 2)
                     : NULL;
    if (copies)
        return copies;
    return unknowns_in(walk->unknowns, had) ? had : old;
}

static bool plan_reshape(Walk *walk, const Value *operand, const Type *old, const Sym *had,
                         Sym *sizes) {
    if (reshape_flow(walk->unknowns, walk->ranges, operand->type, old, had, sizes))
        return true;
    const Type *closed = unknowns_resolve_type(walk->unknowns, operand->type, RESOLVE_NUMBERS);
    return closed != operand->type &&
           reshape_flow(walk->unknowns, walk->ranges, closed, old, had, sizes);
}

/* At a batch of 1 such a reshape changes nothing, so its sizes do not show where the batch goes. */
static void fold_batch(Walk *walk, Resize *resize) {
    if (!(unknowns_in(walk->unknowns, resize->wanted[0]) & HOLDS_DYNAMIC))
        return;
    g_autoptr(GPtrArray) factors = g_ptr_array_new();
    g_ptr_array_add(factors, (gpointer)resize->wanted[0]);
    g_ptr_array_add(factors, (gpointer)resize->wanted[1]);
    resize->wanted[0] = sym_int(1);
    resize->wanted[1] = unknowns_merge(walk->unknowns, factors);
}

static bool computes_its_sizes(Walk *walk, const Node *node, const Value *operand) {
    FOR_EACH_OPERAND(use, node)
        if (use->value != operand &&
            unknowns_in_type(walk->unknowns, use->value->type) & HOLDS_DYNAMIC)
            return true;
    return false;
}

static bool is_same_shape(Walk *walk, int rank, const Sym *a, const Sym *b) {
    for (int i = 0; i < rank; i++)
        if (unknowns_resolve(walk->unknowns, a[i], RESOLVE_FINAL) !=
            unknowns_resolve(walk->unknowns, b[i], RESOLVE_FINAL))
            return false;
    return true;
}

/* False if the node is left to inference. */
static bool follow_sizing(Walk *walk, Node *node, Sizing sizing) {
    const Value *shaped = node->n_results > 0 && type_is_tensor(node_result(node)->type)
                              ? node_result(node)
                              : sizing.operand;
    const Type *old = unknowns_resolve_type(walk->unknowns, shaped->type, RESOLVE_ORIGINAL);
    /* A short vector of known numbers is itself size arithmetic. */
    if (!type_has_shape(old) || (old->n_content > 0 && old->rank <= 1))
        return false;
    Resize resize = {RESIZE_NODE, node, old->rank};
    g_autoptr(Inference) inference = infer_node(node);
    const Type *inferred = inference->types->len > 0 ? inference->types->pdata[0] : type_unknown();
    bool trusted = gave_types(inference) && inferred->rank == old->rank &&
                   (sizing.kind == SIZING_PREFIX || is_sound(walk, inference, true));
    for (int i = 0; i < old->rank && trusted; i++)
        resize.had[i] = inferred->sizes[i];
    if (sizing.kind == SIZING_RESHAPE) {
        if (!plan_reshape(walk, sizing.operand, old, resize.had, resize.wanted) ||
            (trusted && computes_its_sizes(walk, node, sizing.operand) &&
             !is_same_shape(walk, old->rank, resize.wanted, resize.had)))
            return false;
        if (sizing.folds_batch)
            fold_batch(walk, &resize);
    } else {
        for (int i = 0; i < old->rank; i++)
            resize.wanted[i] = plan_dim(walk, sizing, &resize, i, old->sizes[i]);
    }
    g_array_append_val(walk->resizes, resize);
    if (shaped != sizing.operand)
        set_planned(node_result(node), type_tensor(old->dtype, old->rank, resize.wanted));
    return true;
}

/* Equal parts stay equal, where the size that they share out is a multiple of their count. */
static bool follow_parts(Walk *walk, Node *node, Sizing sizing) {
    const Type *whole = sizing.operand->type, *first = node_result(node)->type;
    if (sizing.axis < 0 || first->rank != whole->rank ||
        !sym_as_int(first->sizes[sizing.axis], NULL) ||
        !(unknowns_in(walk->unknowns, whole->sizes[sizing.axis]) & HOLDS_DYNAMIC))
        return false;
    Resize resize = {RESIZE_NODE, node, whole->rank};
    for (int i = 0; i < whole->rank; i++)
        resize.wanted[i] = whole->sizes[i];
    resize.wanted[sizing.axis] =
        sym_exact_div(unknowns_resolve(walk->unknowns, whole->sizes[sizing.axis], RESOLVE_FINAL),
                      sym_int(node->n_results));
    if (unknowns_resolve(walk->unknowns, resize.wanted[sizing.axis], RESOLVE_ORIGINAL) !=
        first->sizes[sizing.axis])
        return false;
    for (int i = 0; i < node->n_results; i++)
        if (!type_same_shape(first, node->results[i]->type, NULL))
            return false;
    g_array_append_val(walk->resizes, resize);
    for (int i = 0; i < node->n_results; i++)
        set_planned(node->results[i], type_tensor(first->dtype, resize.rank, resize.wanted));
    return true;
}

/* Unlike in a tile, the count of copies is the inner factor. */
static bool follow_interleave(Walk *walk, Node *node, Sizing sizing) {
    const Type *given = sizing.operand->type, *old = node_result(node)->type;
    Resize resize = {RESIZE_NODE, node, given->rank};
    for (int i = 0; i < given->rank; i++)
        resize.wanted[i] = given->sizes[i];
    if (sizing.has_hint && sizing_set(node, resize.wanted, resize.had, NULL))
        g_array_append_val(walk->resizes, resize);
    if (sizing.axis < 0 || old->rank != given->rank || node->operands->next_operand)
        return false;
    Sym size = given->sizes[sizing.axis];
    Sym count = sym_exact_div(old->sizes[sizing.axis],
                              unknowns_resolve(walk->unknowns, size, RESOLVE_ORIGINAL));
    if (!unknowns_in(walk->unknowns, size) || !sym_as_int(count, NULL) || count->number < 2)
        return false;
    g_autoptr(GPtrArray) factors = g_ptr_array_new();
    g_ptr_array_add(factors, (gpointer)size);
    g_ptr_array_add(factors, (gpointer)count);
    resize.wanted[sizing.axis] = unknowns_merge(walk->unknowns, factors);
    set_planned(node_result(node), type_tensor(old->dtype, old->rank, resize.wanted));
    return true;
}

/* Whether it comes from what an input holds, and not only from shapes and constants. */
static bool is_given_at_run_time(const Value *value, int *budget) {
    const Type *type = value->type;
    bool is_known = type_is_tensor(type) ? type->n_content > 0 : type->scalar != NULL;
    for (int i = 0; i < type->n_content; i++)
        is_known &= type->content[i] != NULL;
    if (value->kind == VALUE_INPUT || (*budget)-- <= 0)
        return !is_known;
    if (is_known || role_size_query(value->producer, NULL))
        return false;
    FOR_EACH_OPERAND(use, value->producer)
        if (is_given_at_run_time(use->value, budget))
            return true;
    return false;
}

/* False if the node is left to inference. */
static bool follow_stated(Walk *walk, Node *node, Sizing sizing, unsigned holding) {
    /* A size that the caller gives is not baked in, whatever the file says of the result. */
    int budget = 256;
    FOR_EACH_OPERAND(use, node)
        if (sizing.kind != SIZING_NONE && use->value != sizing.operand &&
            use->value->type->dtype == DTYPE_INT64 && node->graph->dialect->only_tensors &&
            is_given_at_run_time(use->value, &budget))
            return false;
    switch (sizing.kind) {
    case SIZING_NONE:
        return false;
    case SIZING_INTERLEAVE:
        return holding && follow_interleave(walk, node, sizing);
    case SIZING_PARTS:
        return follow_parts(walk, node, sizing);
    case SIZING_RESHAPE:
    case SIZING_ECHO:
        return holding && follow_sizing(walk, node, sizing);
    default:
        return follow_sizing(walk, node, sizing);
    }
}

/* Only to keep the order of the dims that it joins: flatten, for one, states no sizes. */
static bool follow_plain_reshape(Walk *walk, Node *node) {
    const Value *operand = role_reshape(node);
    const Type *old = operand ? node_result(node)->type : NULL;
    Sym sizes[MAX_RANK];
    if (!operand || old->n_content > 0 || old->rank >= operand->type->rank)
        return false;
    g_autoptr(Inference) inference = infer_node(node);
    const Type *inferred = gave_types(inference) && inference->types->len > 0
                               ? inference->types->pdata[0]
                               : type_unknown();
    if (inferred->rank != old->rank || !plan_reshape(walk, operand, old, inferred->sizes, sizes) ||
        !is_same_shape(walk, old->rank, sizes, inferred->sizes))
        return false;
    set_planned(node_result(node), type_tensor(old->dtype, old->rank, sizes));
    return true;
}

static bool is_example_size(const Walk *walk, Sym size) {
    for (guint i = 0; i < walk->symbols->len; i++)
        if (sym_is(size, range_of(walk->ranges, walk->symbols->pdata[i]).example))
            return true;
    return false;
}

static void open_constant(Walk *walk, Value *value) {
    const Type *type = value->type;
    if (!value->storage || value->kind == VALUE_PARAMETER || value->kind == VALUE_BUFFER ||
        type->rank < 2)
        return;
    Resize resize = {RESIZE_CONSTANT, value->producer, type->rank};
    bool any = false;
    for (int i = 0; i < type->rank; i++) {
        bool opens = is_example_size(walk, type->sizes[i]) && uniform_along(value, i);
        resize.had[i] = type->sizes[i];
        resize.wanted[i] = opens ? opened(walk, type->sizes[i]) : type->sizes[i];
        any |= opens;
    }
    if (!any)
        return;
    g_array_append_val(walk->resizes, resize);
    set_planned(value, type_tensor(type->dtype, type->rank, resize.wanted));
}

static bool walk_graph(Walk *walk, Graph *graph, GError **error);

static bool walk_body(Walk *walk, const Node *owner, Graph *body, GError **error) {
    g_autoptr(GPtrArray) types = infer_body_inputs(owner, body);
    Node *input = body->first;
    for (guint i = 0; i < types->len && input->kind == NODE_PLACEHOLDER; i++, input = input->next) {
        const Type *type = types->pdata[i];
        if (!type || !unknowns_in_type(walk->unknowns, type))
            continue;
        Resize resize = {RESIZE_BODY_INPUT, input, type->rank};
        for (int dim = 0; dim < type->rank; dim++)
            resize.wanted[dim] = type->sizes[dim];
        g_array_append_val(walk->resizes, resize);
        set_planned(node_result(input), type);
    }
    return walk_graph(walk, body, error);
}

/* An index that counts through a whole dynamic dim grows with it. */
static void follow_enumerations(Walk *walk, const Node *node) {
    const Type *indexed = node->operands ? node->operands->value->type : type_unknown();
    for (int axis = 0; axis < indexed->rank; axis++) {
        Sym size = indexed->sizes[axis];
        const Value *index = unknowns_in(walk->unknowns, size) & HOLDS_DYNAMIC
                                 ? sizing_enumeration(node, axis)
                                 : NULL;
        if (index &&
            echoed(walk, size,
                   unknowns_resolve(walk->unknowns, index->type->sizes[0], RESOLVE_ORIGINAL)))
            unknowns_equate(walk->unknowns, index->type->sizes[0], size);
    }
}

/* Whether a reshape joined a dynamic dim, exported at 1, to another as its inner factor. */
static bool hides_a_one(Walk *walk, const Type *type) {
    for (int dim = 0; dim < type->rank; dim++) {
        const GPtrArray *factors = unknowns_factors(walk->unknowns, type->sizes[dim]);
        for (guint i = 1; factors && i < factors->len; i++)
            if (unknowns_in(walk->unknowns, factors->pdata[i]) & HOLDS_DYNAMIC &&
                sym_is(unknowns_resolve(walk->unknowns, factors->pdata[i], RESOLVE_ORIGINAL), 1))
                return true;
    }
    return false;
}

/* A decomposed einsum moves a batch of 1 aside, and the plan then joins it to the summed dim. */
static bool sums_over_a_guess(Walk *walk, const Node *node) {
    const Value *result = node_result(node);
    if (!result || result->type->rank < 2 ||
        unknowns_in_type(walk->unknowns, result->type) & HOLDS_DYNAMIC)
        return false;
    int count = 0;
    FOR_EACH_OPERAND(use, node)
        count += hides_a_one(walk, use->value->type);
    return count >= 2;
}

static bool walk_operator(Walk *walk, Node *node, GError **error) {
    follow_enumerations(walk, node);
    unsigned holding = resolve_operands(walk, node);
    for (int i = 0; i < node->n_bodies; i++)
        if (!walk_body(walk, node, node->bodies[i], error))
            return false;
    Sizing sizing = sizing_of(node);
    if (holding & HOLDS_DYNAMIC && node->n_bodies == 0 && role_reads_storage(node) &&
        !(sizing.kind == SIZING_ECHO && node_result(node) &&
          unknowns_resolve(walk->unknowns, type_element_count(sizing.operand->type),
                           RESOLVE_ORIGINAL) == type_element_count(node_result(node)->type)))
        return fail(error, "%s (%s) reads its operand's storage at fixed places", node_name(node),
                    node->op);
    if (follow_stated(walk, node, sizing, holding))
        return true;
    if ((holding || node->n_bodies > 0) && !follow_plain_reshape(walk, node))
        follow_by_inference(walk, node, holding);
    return !sums_over_a_guess(walk, node) ||
           fail(error,
                "%s (%s) would sum over it, as far as a size of 1 shows; export at a larger size",
                node_name(node), node->op);
}

static bool walk_graph(Walk *walk, Graph *graph, GError **error) {
    FOR_EACH_NODE(node, graph) {
        if (walk->visited++ % 1024 == 0 &&
            !progress_report("Following dims", walk->visited, graph->n_nodes, error))
            return false;
        if (node->n_results == 1 && node_result(node)->storage)
            open_constant(walk, node_result(node));
        else if (node->kind == NODE_OPERATOR && !walk_operator(walk, node, error))
            return false;
    }
    return true;
}

/* No shape ties this size to the symbol, yet the model's source may have, as for a tensor that is
 * filled by index. */
static bool is_suspect(Walk *walk, const Resize *resize) {
    Sym size = unknowns_resolve(walk->unknowns, resize->wanted[0], RESOLVE_SETTLED);
    Sym number = unknowns_resolve(walk->unknowns, size, RESOLVE_FINAL);
    return resize->kind == RESIZE_NODE && size != number && !sym_is(number, 1) &&
           is_example_size(walk, number) && sizing_of(resize->node).kind == SIZING_FILL;
}

/* Keeps what has to change, in terms of the dynamic symbols alone. */
static void finish(Walk *walk, GPtrArray *suspects) {
    guint kept = 0;
    for (guint i = 0; i < walk->resizes->len; i++) {
        Resize resize = g_array_index(walk->resizes, Resize, i);
        bool differs = false, is_dynamic = false;
        if (resize.rank > 0 && is_suspect(walk, &resize))
            g_ptr_array_add(suspects, resize.node);
        for (int dim = 0; dim < resize.rank; dim++) {
            resize.wanted[dim] = range_simplify(
                walk->ranges, unknowns_resolve(walk->unknowns, resize.wanted[dim], RESOLVE_FINAL));
            resize.had[dim] = range_simplify(
                walk->ranges, unknowns_resolve(walk->unknowns, resize.had[dim], RESOLVE_FINAL));
            differs |= resize.wanted[dim] != resize.had[dim];
            is_dynamic |= unknowns_in(walk->unknowns, resize.wanted[dim]) != 0;
        }
        if (is_dynamic && (differs || sizing_of(resize.node).kind == SIZING_ECHO))
            g_array_index(walk->resizes, Resize, kept++) = resize;
    }
    g_array_set_size(walk->resizes, kept);
}

GArray *size_plan(Program *program, const GPtrArray *symbols, GPtrArray *suspects, GError **error) {
    g_autoptr(Unknowns) unknowns = unknowns_new(program, symbols);
    g_autoptr(GArray) resizes = g_array_new(FALSE, FALSE, sizeof(Resize));
    Walk walk = {unknowns, program->ranges, symbols, resizes};
    guint mark = assuming_begin(program->model);
    bool planned = walk_graph(&walk, program->graph, error);
    if (planned)
        finish(&walk, suspects);
    assuming_end(program->model, mark);
    return planned ? g_steal_pointer(&resizes) : NULL;
}
