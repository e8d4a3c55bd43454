#include "ops/reinfer.h"

#include "ops/build.h"
#include "ops/infer.h"

static const Type *former_type(const Use *use, const void *disturbance) {
    const Type *former = g_hash_table_lookup(((const Disturbance *)disturbance)->former_types, use);
    return former ? former : use->value->type;
}

static bool differ(const Ranges *ranges, Sym a, Sym b) {
    return a && b && !range_alike(ranges, a, b);
}

/* Learning or forgetting a size is no change of shape. */
static bool shapes_differ(const Ranges *ranges, const Type *a, const Type *b) {
    a = type_shown(a);
    b = type_shown(b);
    if (a == b || a->kind == TYPE_UNKNOWN || b->kind == TYPE_UNKNOWN)
        return false;
    if (a->kind != b->kind || (a->dtype && b->dtype && a->dtype != b->dtype) ||
        (a->rank >= 0 && b->rank >= 0 && a->rank != b->rank) ||
        differ(ranges, a->scalar, b->scalar))
        return true;
    for (int i = 0; i < MIN(a->rank, b->rank); i++)
        if (differ(ranges, a->sizes[i], b->sizes[i]))
            return true;
    for (int i = 0; i < MIN(a->n_content, b->n_content); i++)
        if (differ(ranges, a->content[i], b->content[i]))
            return true;
    return a->element && b->element && shapes_differ(ranges, a->element, b->element);
}

static const Use *find_reshaped_operand(const Node *node, const Disturbance *disturbance) {
    FOR_EACH_OPERAND(use, node)
        if (shapes_differ(graph_ranges(node->graph), former_type(use, disturbance),
                          use->value->type))
            return use;
    return NULL;
}

static bool is_restrided(const Disturbance *disturbance, const Use *use) {
    const Type *former = former_type(use, disturbance), *now = use->value->type;
    const Ranges *ranges = value_ranges(use->value);
    return former != now && type_has_strides(former) && type_same_shape(former, now, ranges) &&
           !type_same_layout(former, now, ranges);
}

static bool has_restrided_operand(const Node *node, const Disturbance *disturbance) {
    FOR_EACH_OPERAND(use, node)
        if (is_restrided(disturbance, use))
            return true;
    return false;
}

/* A builder's refusal is final here: no rewrite is left to take back. */
static bool refuse_repair(const Node *node, const char *what, const GError *cause, GError **error) {
    return fail(error, "%s (%s) %s%s%s", node_name(node), node->op, what, cause ? ": " : "",
                cause ? cause->message : "");
}

static bool restore_strides(Node *node, const Disturbance *disturbance, GError **error) {
    FOR_EACH_OPERAND(use, node) {
        if (!is_restrided(disturbance, use))
            continue;
        g_autoptr(GError) cause = NULL;
        Value *copy = NULL;
        if (role_is_known(node) && role_writes(node, use->value))
            fail(&cause, "it writes to %s, so a copy will not do", use->value->name);
        else if (disturbance->may_repair)
            copy = build_restride(node, use->value, former_type(use, disturbance), &cause);
        if (!copy)
            return refuse_repair(node, "may depend on strides that would change", cause, error);
        edit_set_use(use, copy);
    }
    return true;
}

/* `0 <= u1` is the same as true, but the edit may have taken u1 out of the graph. */
static bool has_no_other_symbols(Sym a, Sym b) {
    for (int i = 0; a != b && i < a->n_args; i++)
        if (!has_no_other_symbols(a->args[i], b))
            return false;
    return a->kind != SYM_SYMBOL || sym_contains(b, a);
}

static Sym merge_size(const Ranges *ranges, Sym old, Sym inferred, bool keep_unknown) {
    if (!inferred)
        return keep_unknown ? old : NULL;
    return range_same(ranges, old, inferred) && has_no_other_symbols(old, inferred) ? old
                                                                                    : inferred;
}

/* Keeps the old spelling of whatever is the same, so that propagation stops there. */
static const Type *merged(const Ranges *ranges, const Type *old, const Type *inferred,
                          bool keep_unknown) {
    if (old == inferred || old->kind == TYPE_NONE ||
        (keep_unknown && inferred->kind == TYPE_UNKNOWN))
        return old;
    if (old->kind != inferred->kind || old->rank != inferred->rank)
        return keep_unknown && old->kind == inferred->kind && inferred->rank < 0 ? old : inferred;
    Type draft = *inferred;
    if (keep_unknown && !draft.dtype)
        draft.dtype = old->dtype;
    draft.scalar = merge_size(ranges, old->scalar, inferred->scalar, keep_unknown);
    draft.offset = merge_size(ranges, old->offset, inferred->offset, keep_unknown);
    for (int i = 0; i < draft.rank; i++) {
        draft.sizes[i] = merge_size(ranges, old->sizes[i], inferred->sizes[i], keep_unknown);
        draft.strides[i] = merge_size(ranges, old->strides[i], inferred->strides[i], keep_unknown);
    }
    return type_intern(&draft);
}

/* A stated dim order stands while the layout does, and sizes that were bounds stay bounds. */
static const Type *as_recorded(const Type *old, const Type *inferred) {
    Type draft = *inferred;
    draft.bounded = old->bounded;
    const Type *type = type_intern(&draft);
    return type_same_layout(old, type, NULL) ? old : type;
}

static bool update(Value *value, const Type *inferred, bool keep_unknown) {
    const Type *old = type_shown(value->type);
    const Type *shown = merged(value_ranges(value), old, type_shown(inferred), keep_unknown);
    const Type *type = value->producer->graph->dialect->only_declares && old->kind != TYPE_NONE
                           ? infer_beside(value, inferred, shown)
                           : shown;
    if (value->type->has_order)
        type = as_recorded(value->type, type);
    if (type == value->type)
        return false;
    edit_set_type(value, type, value->derived || shown != old);
    return true;
}

bool reinfer_body_inputs(Node *owner) {
    bool changed = false;
    for (int k = 0; k < owner->n_bodies; k++) {
        g_autoptr(GPtrArray) types = infer_body_inputs(owner, owner->bodies[k]);
        const Node *input = owner->bodies[k]->first;
        for (guint i = 0; i < types->len && input->kind == NODE_PLACEHOLDER;
             i++, input = input->next)
            if (types->pdata[i])
                changed |= update(node_result(input), types->pdata[i], true);
    }
    return changed;
}

/* How many of the assumptions fail at some size within the ranges; `first` is one of them. */
static guint count_doubtful(const Inference *inference, Sym *first) {
    guint count = 0;
    for (guint i = inference->assumptions->len; i-- > 0;) {
        Sym condition = inference->assumptions->pdata[i];
        if (!range_holds_at_samples(inference->ranges, condition)) {
            *first = condition;
            count++;
        }
    }
    return count;
}

/* The same for the operands as they were. */
static guint count_formerly_doubtful(const Node *node, const Disturbance *disturbance) {
    g_autoptr(Inference) inference = infer_retyped(node, former_type, disturbance);
    Sym unused;
    return inference->status == INFER_INVALID || inference->doubt
               ? 0
               : count_doubtful(inference, &unused);
}

/* An edit must not leave a graph that works at only some of the sizes that it claims. */
static bool check_assumptions(const Inference *inference, const Disturbance *disturbance,
                              bool reshaped, GError **error) {
    const Node *node = inference->node;
    Sym condition = NULL;
    guint count = reshaped || disturbance->edited ? count_doubtful(inference, &condition) : 0;
    if (count == 0)
        return true;
    bool pins_a_size = condition->kind == SYM_EQ && !sym_is_dynamic(condition->args[1]);
    if (disturbance->edited ? !pins_a_size : count <= count_formerly_doubtful(node, disturbance))
        return true;
    g_autofree char *text = sym_to_string(condition);
    return fail(error, "%s (%s) would work only where %s", node_name(node), node->op, text);
}

static bool loses_strides(const Inference *inference) {
    for (guint i = 0; i < inference->types->len && i < (guint)inference->node->n_results; i++)
        if (type_has_strides(inference->node->results[i]->type) &&
            !type_has_strides(inference->types->pdata[i]))
            return true;
    return false;
}

static bool refuse_new_shape(const Use *use, const Disturbance *disturbance, GError **error) {
    g_autofree char *was = type_to_string(former_type(use, disturbance));
    g_autofree char *now = type_to_string(use->value->type);
    return fail(error,
                "%s (%s) has no inference rule, and its operand %s would change from %s to %s",
                node_name(use->node), use->node->op, use->value->name, was, now);
}

bool reinfer_node(Node *node, const Disturbance *disturbance, GError **error) {
    /* Where the meaning is kept, a shape that is shown otherwise was only ever a guess. */
    bool may_reshape = !disturbance->keeps_meaning || !node->graph->dialect->only_declares;
    const Use *reshaped = may_reshape ? find_reshaped_operand(node, disturbance) : NULL;
    bool restrided = !reshaped && has_restrided_operand(node, disturbance);
    bool only_strides = !reshaped && !disturbance->edited;
    /* The exporter's record is better than a rule's. */
    if (only_strides && !restrided && node->instruction)
        return true;
    if (restrided && role_reads_storage(node))
        return restore_strides(node, disturbance, error);

    g_autoptr(Inference) inference = infer_edited(node);
    if (inference->status == INFER_ILLEGAL_VIEW) {
        g_autoptr(GError) cause = NULL;
        return (disturbance->may_repair && build_repair_view(node, &cause)) ||
               refuse_repair(node, "cannot view its operand's new strides", cause, error);
    }
    /* A rule that rejects shapes that the edit did not touch knows no more than a missing one. */
    if (inference->status == INFER_INVALID && !only_strides)
        return fail(error, "%s (%s) %s", node_name(node), node->op, inference->problem);
    if (inference->doubt && reshaped)
        return fail(error, "%s (%s) %s", node_name(node), node->op, inference->doubt);
    if (inference->status != INFER_OK && reshaped)
        return refuse_new_shape(reshaped, disturbance, error);
    if (inference->status != INFER_OK || (restrided && only_strides && loses_strides(inference)))
        return restore_strides(node, disturbance, error);

    if (!disturbance->keeps_meaning &&
        !check_assumptions(inference, disturbance, reshaped != NULL, error))
        return false;
    guint count = inference->types->len, wanted = (guint)node->n_results;
    if (node->returns_list && count > 0 && count != wanted && !only_strides)
        return fail(error, "%s (%s) would give %u results, and the graph expects %u",
                    node_name(node), node->op, count, wanted);
    for (guint i = 0; i < MIN(count, wanted); i++)
        update(node->results[i], inference->types->pdata[i], only_strides);
    return true;
}
