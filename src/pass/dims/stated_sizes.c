/* At an operator that states sizes, inference would only repeat the numbers that were baked in. So
 * the plan supplies the result: one function for each kind of Sizing. */
#include "ops/roles.h"
#include "pass/dims/planner.h"
#include "pass/dims/reshape_flow.h"

static Sym merged(Planner *planner, Sym outer, Sym inner) {
    return unknowns_merge(planner->unknowns, 2, (Sym[]){outer, inner});
}

/* How many copies of `given` made the size `old`; 0 if it is no whole number. */
static int64_t count_copies(Planner *planner, Sym given, Sym old) {
    int64_t count;
    return sym_as_int(sym_exact_div(old, plan_original(planner, given)), &count) ? count : 0;
}

/* One dim of an expand, a fill, a prefix or an echo. */
static Sym plan_dim(Planner *planner, Sizing sizing, const Resize *resize, int dim, Sym old) {
    const Type *operand = sizing.operand ? sizing.operand->type : NULL;
    int from = operand ? dim - (resize->rank - operand->rank) : -1;
    Sym given = from >= 0 ? operand->sizes[from] : sym_int(1), had = resize->had[dim];
    if (sizing.kind == SIZING_PREFIX && dim != sizing.axis)
        return had;
    /* It only repeated the operand's size. */
    if (unknowns_in(planner->unknowns, given) && plan_original(planner, given) == old)
        return given;
    if (plan_varies(planner, had))
        return had;
    bool broadcasts = sym_is(unknowns_resolve(planner->unknowns, given, RESOLVE_ONES), 1);
    if (sizing.kind == SIZING_PREFIX || (sizing.kind != SIZING_ECHO && broadcasts))
        return unknowns_open(planner->unknowns, old);
    int64_t copies = sizing.kind == SIZING_EXPAND ? count_copies(planner, given, old) : 0;
    if (copies >= (sizing.tiles_vector && resize->rank == 1 ? 1 : 2))
        return merged(planner, unknowns_open(planner->unknowns, sym_int(copies)), given);
    return unknowns_in(planner->unknowns, had) ? had : old;
}

static bool plan_reshape(Planner *planner, const Value *operand, const Type *old, const Sym *had,
                         Sym *sizes) {
    if (reshape_flow(planner->unknowns, planner->ranges, operand->type, old, had, sizes))
        return true;
    const Type *closed = unknowns_resolve_type(planner->unknowns, operand->type, RESOLVE_NUMBERS);
    return closed != operand->type &&
           reshape_flow(planner->unknowns, planner->ranges, closed, old, had, sizes);
}

static bool computes_its_sizes(Planner *planner, const Node *node, const Value *operand) {
    FOR_EACH_OPERAND(use, node)
        if (use->value != operand &&
            unknowns_in_type(planner->unknowns, use->value->type) & HOLDS_DYNAMIC)
            return true;
    return false;
}

static bool is_same_shape(Planner *planner, int rank, const Sym *a, const Sym *b) {
    for (int i = 0; i < rank; i++)
        if (unknowns_resolve(planner->unknowns, a[i], RESOLVE_FINAL) !=
            unknowns_resolve(planner->unknowns, b[i], RESOLVE_FINAL))
            return false;
    return true;
}

static const Type *first_type(const Inference *inference) {
    bool gave_one = inference->types->len > 0 &&
                    (inference->status == INFER_OK || inference->status == INFER_ILLEGAL_VIEW);
    return gave_one ? inference->types->pdata[0] : type_unknown();
}

/* An operator that states its result's whole shape. */
static bool plan_shape(Planner *planner, Node *node, Sizing sizing) {
    bool has_result = node->n_results > 0 && type_is_tensor(node_result(node)->type);
    const Type *old = unknowns_resolve_type(planner->unknowns,
                                            (has_result ? node_result(node) : sizing.operand)->type,
                                            RESOLVE_ORIGINAL);
    /* A short vector of known numbers is itself size arithmetic. */
    if (!type_has_shape(old) || (old->n_content > 0 && old->rank <= 1))
        return false;
    Resize resize = plan_resize(RESIZE_NODE, node, old);
    g_autoptr(Inference) inference = infer_node(node);
    bool trusted = first_type(inference)->rank == old->rank &&
                   (sizing.kind == SIZING_PREFIX || plan_is_sound(planner, inference, true));
    for (int i = 0; i < old->rank && trusted; i++)
        resize.had[i] = first_type(inference)->sizes[i];
    for (int i = 0; i < old->rank && sizing.kind != SIZING_RESHAPE; i++)
        resize.wanted[i] = plan_dim(planner, sizing, &resize, i, old->sizes[i]);
    if (sizing.kind == SIZING_RESHAPE &&
        (!plan_reshape(planner, sizing.operand, old, resize.had, resize.wanted) ||
         (trusted && computes_its_sizes(planner, node, sizing.operand) &&
          !is_same_shape(planner, old->rank, resize.wanted, resize.had))))
        return false;
    /* At a batch of 1 such a reshape changes nothing, so its sizes do not show where it goes. */
    if (sizing.folds_batch && plan_varies(planner, resize.wanted[0])) {
        resize.wanted[1] = merged(planner, resize.wanted[0], resize.wanted[1]);
        resize.wanted[0] = sym_int(1);
    }
    g_array_append_val(planner->resizes, resize);
    if (has_result)
        plan_set_sizes(node_result(node), resize.wanted);
    return true;
}

/* Equal parts stay equal, where the size that they share out is a multiple of their count. */
static bool plan_parts(Planner *planner, Node *node, Sizing sizing) {
    const Type *whole = sizing.operand->type, *first = node_result(node)->type;
    if (sizing.axis < 0 || first->rank != whole->rank ||
        !sym_as_int(first->sizes[sizing.axis], NULL) ||
        !plan_varies(planner, whole->sizes[sizing.axis]))
        return false;
    Resize resize = plan_resize(RESIZE_NODE, node, whole);
    Sym *part = &resize.wanted[sizing.axis];
    *part = sym_exact_div(unknowns_resolve(planner->unknowns, *part, RESOLVE_FINAL),
                          sym_int(node->n_results));
    for (int i = 0; i < node->n_results; i++)
        if (plan_original(planner, *part) != first->sizes[sizing.axis] ||
            !type_same_shape(first, node->results[i]->type, NULL))
            return false;
    g_array_append_val(planner->resizes, resize);
    for (int i = 0; i < node->n_results; i++)
        plan_set_sizes(node->results[i], resize.wanted);
    return true;
}

/* Unlike in a tile, the count of copies is the inner factor. */
static bool plan_interleave(Planner *planner, Node *node, Sizing sizing) {
    const Type *given = sizing.operand->type, *old = node_result(node)->type;
    Resize resize = plan_resize(RESIZE_NODE, node, given);
    if (sizing.has_hint && sizing_set(node, resize.wanted, resize.had, NULL))
        g_array_append_val(planner->resizes, resize);
    if (sizing.axis < 0 || old->rank != given->rank || node->operands->next_operand)
        return false;
    Sym *size = &resize.wanted[sizing.axis];
    int64_t copies = count_copies(planner, *size, old->sizes[sizing.axis]);
    if (!unknowns_in(planner->unknowns, *size) || copies < 2)
        return false;
    *size = merged(planner, *size, sym_int(copies));
    plan_set_sizes(node_result(node), resize.wanted);
    return true;
}

/* A flatten states no sizes, and is planned only to keep the order of the dims that it joins. */
static bool plan_flatten(Planner *planner, Node *node) {
    const Value *operand = role_reshape(node);
    const Type *old = operand ? node_result(node)->type : NULL;
    Sym sizes[MAX_RANK];
    if (!operand || old->n_content > 0 || old->rank >= operand->type->rank)
        return false;
    g_autoptr(Inference) inference = infer_node(node);
    const Type *inferred = first_type(inference);
    if (inferred->rank != old->rank ||
        !plan_reshape(planner, operand, old, inferred->sizes, sizes) ||
        !is_same_shape(planner, old->rank, sizes, inferred->sizes))
        return false;
    plan_set_sizes(node_result(node), sizes);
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

bool plan_stated_sizes(Planner *planner, Node *node, Sizing sizing, bool holds_stand_ins) {
    /* A size that the caller gives is not baked in, whatever the file says of the result. */
    int budget = 256;
    FOR_EACH_OPERAND(use, node)
        if (sizing.kind != SIZING_NONE && use->value != sizing.operand &&
            use->value->type->dtype == DTYPE_INT64 && node->graph->dialect->only_tensors &&
            is_given_at_run_time(use->value, &budget))
            sizing.kind = SIZING_NONE;
    /* These bring in sizes of their own, which may turn out to be a symbol. */
    if (sizing.kind == SIZING_EXPAND || sizing.kind == SIZING_FILL || sizing.kind == SIZING_PREFIX)
        return plan_shape(planner, node, sizing);
    if (!holds_stand_ins)
        return false;
    if (sizing.kind == SIZING_PARTS || sizing.kind == SIZING_INTERLEAVE)
        return (sizing.kind == SIZING_PARTS ? plan_parts : plan_interleave)(planner, node, sizing);
    return (sizing.kind != SIZING_NONE && plan_shape(planner, node, sizing)) ||
           plan_flatten(planner, node);
}
