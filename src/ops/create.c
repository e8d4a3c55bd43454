#include "ops/create.h"

#include "ir/edit.h"
#include "ops/infer.h"
#include "ops/schema.h"

/* In the schema's order, which is how files hold them. */
static bool set_checked_args(Node *node, const Schema *schema, const Call *call, GError **error) {
    g_autofree NamedArg *converted = g_new0(NamedArg, call->n_args + 1);
    g_autofree NamedArg *ordered = g_new0(NamedArg, schema->n_params + 1);
    for (int i = 0; i < call->n_args; i++) {
        converted[i] = call->args[i];
        if (!schema_convert(node->graph->model, schema, converted[i].name, &converted[i].arg,
                            error))
            return false;
    }
    int count = 0;
    for (int k = 0; k < schema->n_params; k++) {
        bool given = false;
        for (int i = 0; i < call->n_args; i++) {
            if (!g_str_equal(converted[i].name, schema->params[k].name))
                continue;
            if (given)
                return fail(error, "%s is given '%s' twice", node->op, converted[i].name);
            given = true;
            ordered[count++] = converted[i];
        }
    }
    node_set_args(node, count, ordered);
    return schema_check(node, error);
}

static char *fresh_name(const Node *node, const char *wanted) {
    /* torch.fx would rename these, as they are Python's own. */
    static const char *const reserved[] = {"abs",   "all",   "any", "and", "complex", "if",
                                           "max",   "min",   "not", "or",  "pow",     "range",
                                           "round", "slice", "sum", NULL};
    g_autofree char *base = wanted ? g_strdup(wanted) : g_ascii_strdown(node_short_op(node), -1);
    g_autofree char *numbered = g_strconcat(base, "_1", NULL);
    return graph_fresh_name(node->graph, g_strv_contains(reserved, base) ? numbered : base);
}

static void add_results(Node *node, const char *base, int count, const Type *const *types) {
    g_autofree char *name = fresh_name(node, base);
    bool has_own_name = count != 1 || node->returns_list;
    if (has_own_name)
        node->name = model_copy_text(node->graph->model, name);
    for (int i = 0; i < count; i++) {
        g_autofree char *stem = has_own_name ? g_strdup_printf("%s_out%d", name, i) : NULL;
        g_autofree char *result = stem ? graph_fresh_name(node->graph, stem) : g_strdup(name);
        node_add_result(node, types[i]->kind == TYPE_NONE ? "" : result, types[i])->derived = true;
    }
}

static bool add_inferred_results(Node *node, const Schema *schema, const char *base,
                                 GError **error) {
    g_autoptr(Inference) inference = infer_edited(node);
    if (inference->status == INFER_INVALID)
        return fail(error, "%s %s", node->op, inference->problem);
    if (inference->status == INFER_NO_RULE && (!schema || schema->n_returns > 0))
        return fail(error,
                    schema
                        ? "%s has no inference rule, so its result's type has to be given"
                        : "%s is no known operator; check its spelling, or give its result's type",
                    node->op);
    int count = (int)inference->types->len;
    while (schema && count > 1 && count <= schema->n_returns && schema->returns[count - 1].optional)
        count--;
    add_results(node, base, count, (const Type *const *)inference->types->pdata);
    return true;
}

Node *create_call(Node *before, const Call *call, GError **error) {
    const Schema *schema = schema_in(before->graph, call->op);
    Node *node = node_new(before->graph, NODE_OPERATOR, call->op);
    node->returns_list = schema && schema->n_returns == 1 && schema->returns[0].is_list &&
                         !before->graph->dialect->only_tensors;
    if (!schema)
        node_set_args(node, call->n_args, call->args);
    else if (!set_checked_args(node, schema, call, error))
        return NULL;
    if (call->n_types > 0)
        add_results(node, call->name, call->n_types, call->types);
    else if (!add_inferred_results(node, schema, call->name, error))
        return NULL;

    if (before->kind == NODE_PLACEHOLDER)
        before = before->graph->last_placeholder->next;
    const Node *site = before->kind == NODE_OUTPUT && before->previous ? before->previous : before;
    if (site->kind == NODE_OPERATOR) {
        node->module = site->module;
        node->source = site->source;
        node->origin = site->origin;
    }
    return edit_insert(node, before, error) ? node : NULL;
}

Value *create_value(Node *before, const char *op, const NamedArg *args, GError **error) {
    Call call = {op, 0, args};
    while (args[call.n_args].name)
        call.n_args++;
    const Node *node = create_call(before, &call, error);
    if (node && node->n_results == 0)
        fail(error, "%s has no result", op);
    return node ? node_result(node) : NULL;
}
