#include "ops/infer.h"

#include "ir/edit.h"
#include "ir/journal.h"
#include "ir/type_limits.h"
#include "ops/dialect.h"
#include <inttypes.h>

enum { BASE_BUDGET = 100000, BUDGET_PER_NODE = 50 };

Inference *inference_new(const Node *node, bool assuming) {
    Inference *inference = g_new0(Inference, 1);
    *inference = (Inference){.node = node,
                             .ranges = graph_ranges(node->graph),
                             .types = g_ptr_array_new(),
                             .assumptions = g_ptr_array_new(),
                             .assuming = assuming || node->graph->model->assuming};
    return inference;
}

static Inference *apply_rule(Inference *inference) {
    const Node *node = inference->node;
    void (*infer)(Inference *) = operators_of(node)->infer;
    if (!infer)
        infer = (void (*)(Inference *))record_of(node)->rule;
    if (node->kind == NODE_OPERATOR && infer)
        infer(inference);
    else
        inference->status = INFER_NO_RULE;
    for (guint i = 0; i < inference->types->len; i++) {
        const char *why = type_why_impossible(inference->types->pdata[i]);
        if (why)
            infer_invalid(inference, "gives a tensor with %s", why);
    }
    return inference;
}

void inference_put_behind(Inference *proved, const Inference *shown) {
    for (guint i = 0; i < shown->types->len; i++) {
        if (i == proved->types->len)
            infer_result(proved, NULL);
        if (proved->types->pdata[i] && shown->types->pdata[i])
            proved->types->pdata[i] =
                (Type *)type_assume(proved->types->pdata[i], shown->types->pdata[i],
                                    shown->first_assumed, proved->ranges);
    }
}

Inference *infer_node(const Node *node) {
    Inference *proved = apply_rule(inference_new(node, false));
    if (!proved->diverges || proved->status != INFER_OK)
        return proved;
    g_autoptr(Inference) shown = apply_rule(inference_new(node, true));
    g_ptr_array_set_size(proved->assumptions, 0);
    g_ptr_array_extend(proved->assumptions, shown->assumptions, NULL, NULL);
    if (shown->status == INFER_OK)
        inference_put_behind(proved, shown);
    proved->doubt = g_steal_pointer(&shown->problem);
    return proved;
}

Inference *infer_as_loader(const Node *node) {
    Inference *inference = inference_new(node, false);
    inference->as_loader = true;
    return apply_rule(inference);
}

Inference *infer_at_all_sizes(const Node *node) {
    Inference *inference = inference_new(node, false);
    inference->at_all_sizes = true;
    return apply_rule(inference);
}

void inference_free(Inference *inference) {
    g_ptr_array_unref(inference->types);
    g_ptr_array_unref(inference->assumptions);
    g_free(inference->problem);
    g_free(inference->doubt);
    g_free(inference);
}

void loans_lend(Loans *loans, Value *value, const Type *type) {
    *loans = *loans ? *loans : g_ptr_array_new();
    g_ptr_array_add(*loans, value);
    g_ptr_array_add(*loans, (gpointer)value->type);
    value->type = type;
}

void loans_lend_results(Loans *loans, const Inference *inference) {
    guint known = inference->status == INFER_OK ? inference->types->len : 0;
    for (guint i = 0; i < (guint)inference->node->n_results; i++)
        loans_lend(loans, inference->node->results[i],
                   i < known && inference->types->pdata[i] ? inference->types->pdata[i]
                                                           : type_unknown());
}

void loans_end(Loans loans) {
    for (guint i = loans->len; i > 0; i -= 2)
        ((Value *)loans->pdata[i - 2])->type = loans->pdata[i - 1];
    g_ptr_array_unref(loans);
}

Inference *infer_retyped(const Node *node, Retyper retype, const void *data) {
    g_auto(Loans) loans = NULL;
    FOR_EACH_OPERAND(use, node)
        loans_lend(&loans, use->value, retype(use, data));
    return infer_node(node);
}

GPtrArray *infer_body_inputs(const Node *owner, const Graph *body) {
    GPtrArray *types = g_ptr_array_new();
    if (operators_of(owner)->infer_body_inputs)
        operators_of(owner)->infer_body_inputs(owner, body, types);
    return types;
}

const Type *infer_beside(const Value *value, const Type *inferred, const Type *shown) {
    if (value->producer->graph->model->assuming)
        return shown;
    Type proved = inferred->kind == TYPE_UNKNOWN ? *type_declared(shown) : *inferred;
    proved.dtype = proved.dtype || proved.kind != shown->kind ? proved.dtype : shown->dtype;
    return type_assume(type_intern(&proved), shown, inferred->assumption, value_ranges(value));
}

guint assuming_begin(Model *model) {
    guint mark = journal_begin(model);
    if (model->assuming++)
        return mark;
    for (guint id = 0; id < model_value_limit(model); id++) {
        Value *value = model_value(model, id);
        if (value && value->producer->live && value->type->shown)
            edit_set_type(value, value->type->shown, value->derived);
    }
    return mark;
}

void assuming_end(Model *model, guint mark) {
    model->assuming--;
    journal_rollback(model, mark);
}

void infer_renew_budget(Model *model) {
    model->inference_spent = 0;
}

bool infer_spend(const Inference *inference) {
    Model *model = inference->node->graph->model;
    return model->inference_spent++ <
           BASE_BUDGET + BUDGET_PER_NODE * (uint64_t)model_node_limit(model);
}

const Type *infer_see(Inference *inference, const Type *type) {
    if (!type->shown)
        return type;
    bool sees_more = infer_may_assume(inference, type->assumption.kind, type->assumption.subject);
    return sees_more ? type->shown : type_proved(type);
}

bool infer_may_assume(Inference *inference, AssumptionKind kind, Sym subject) {
    if (!inference)
        return false;
    inference->diverges |= !inference->assuming;
    /* A condition that is known is what a user can grant. */
    if (inference->first_assumed.kind == ASSUMED_NOTHING ||
        (kind == ASSUMED_CONDITION && inference->first_assumed.kind == kind &&
         !inference->first_assumed.subject))
        inference->first_assumed = (Assumption){kind, subject};
    return inference->assuming;
}

void infer_result(Inference *inference, const Type *type) {
    g_ptr_array_add(inference->types, (gpointer)(type ? type : type_unknown()));
}

bool infer_invalid(Inference *inference, const char *format, ...) {
    if (inference->status == INFER_INVALID)
        return false;
    va_list args;
    va_start(args, format);
    g_free(inference->problem);
    inference->problem = g_strdup_vprintf(format, args);
    va_end(args);
    inference->status = INFER_INVALID;
    return false;
}

/* False if the condition never holds. */
static bool assume(Inference *inference, Sym condition) {
    Truth truth = range_decide(inference->ranges, condition);
    if (condition && truth == TRUTH_MAYBE &&
        !g_ptr_array_find(inference->assumptions, condition, NULL))
        g_ptr_array_add(inference->assumptions, (gpointer)condition);
    return truth != TRUTH_NEVER;
}

bool infer_require(Inference *inference, Sym condition, const char *what) {
    if (!assume(inference, condition))
        infer_invalid(inference, "needs %s", what);
    return inference->status != INFER_INVALID;
}

Sym infer_equal_sizes(Inference *inference, Sym a, Sym b) {
    if (!a || !b || a == b)
        return a ? a : b;
    if (!assume(inference, sym_eq(a, b))) {
        g_autofree char *left = sym_to_string(a), *right = sym_to_string(b);
        infer_invalid(inference, "needs sizes %s and %s to be equal", left, right);
    }
    return sym_is_dynamic(b) ? a : b;
}

Sym infer_broadcast_sizes(Inference *inference, Sym a, Sym b) {
    if (sym_is(a, 1) || sym_is(b, 1))
        return sym_is(a, 1) ? b : a;
    if (a && b)
        return infer_equal_sizes(inference, a, b);
    /* Whatever the unknown size is, it is 1 or the other. */
    return a ? a : b;
}

int infer_axis(Inference *inference, int64_t axis, int rank) {
    int count = MAX(rank, 1);
    if (axis >= -count && axis < count)
        return (int)(axis < 0 ? axis + count : axis);
    infer_invalid(inference, "has no dim %" PRId64 " in a tensor of rank %d", axis, rank);
    return 0;
}

static const Type *with_bounded(const Type *type, bool bounded) {
    Type draft = *type;
    draft.bounded = bounded && type_is_tensor(type);
    return type_intern(&draft);
}

static const Type *at_its_bounds(const Use *operand, G_GNUC_UNUSED const void *data) {
    return with_bounded(operand->value->type, false);
}

Inference *infer_edited(const Node *node) {
    bool has_bounds = false, has_numbers = false;
    FOR_EACH_OPERAND(use, node) {
        has_bounds |= use->value->type->bounded;
        has_numbers |= !type_is_tensor(use->value->type);
    }
    if (!has_bounds || has_numbers || family_of(node) == FAMILY_SIZE)
        return infer_node(node);
    Inference *inference = infer_retyped(node, at_its_bounds, NULL);
    for (guint i = 0; i < inference->types->len; i++)
        inference->types->pdata[i] = (void *)with_bounded(inference->types->pdata[i], true);
    return inference;
}
