#include "ir/verify.h"

#include "ir/journal.h"
#include "ir/type_limits.h"

static bool verify_use(const Use *use, GError **error) {
    const Value *value = use->value;
    const char *why = !value->producer->live                            ? "has been erased"
                      : !node_within(use->node, value->producer->graph) ? "belongs to another graph"
                      : !node_can_use(use->node, value) ? "is not computed until later"
                      : !*value->name                   ? "is a result that is left out"
                                                        : NULL;
    return !why || fail(error, "%s uses %s, which %s", node_name(use->node),
                        *value->name ? value->name : node_name(value->producer), why);
}

static bool verify_users(const Node *node, GError **error) {
    for (int i = 0; i < node->n_results; i++)
        FOR_EACH_USE(use, node->results[i])
            if (!verify_use(use, error))
                return false;
    return true;
}

static bool verify_write_backs(const Node *output, GError **error) {
    for (int i = 0; i < output->n_args; i++) {
        const Value *target = output->args[i].target;
        if (output->args[i].role == ROLE_WRITE_BACK &&
            (!target || !target->producer->live || target->kind == VALUE_RESULT))
            return fail(error,
                        "the graph writes back to %s, which is not one of its buffers or inputs",
                        target ? target->name : output->args[i].name);
    }
    return true;
}

static bool verify_bodies(const Node *node, GError **error) {
    for (int i = 0; i < node->n_bodies; i++) {
        const Graph *body = node->bodies[i];
        bool repeated = false;
        for (int k = 0; k < i; k++)
            repeated |= node->bodies[k] == body;
        if (body->owner != node || repeated)
            return fail(error, "%s takes the graph %s, which is in use elsewhere", node_name(node),
                        body->name);
        if (body->depth > MAX_NESTING)
            return fail(error, "graphs are nested more than %d deep", MAX_NESTING);
    }
    return true;
}

static bool verify_place(const Node *node, GError **error) {
    const Node *misplaced = node->kind == NODE_PLACEHOLDER ? node->previous : node;
    const Node *placeholder = node->kind == NODE_PLACEHOLDER ? node : node->next;
    if (misplaced && placeholder && misplaced->kind == NODE_OPERATOR &&
        placeholder->kind == NODE_PLACEHOLDER)
        return fail(error, "%s comes before %s, but inputs and weights must come first",
                    node_name(misplaced), node_name(placeholder));
    return node->kind != NODE_PLACEHOLDER || node->n_results == 1 ||
           fail(error, "a placeholder must have one value");
}

static const char *why_impossible(const Arg *arg) {
    const char *why = arg->kind == ARG_TENSOR ? type_why_impossible(arg->tensor.type) : NULL;
    for (int i = 0; !why && arg->kind == ARG_LIST && i < arg->list.count; i++)
        why = why_impossible(&arg->list.items[i]);
    return why;
}

/* Whatever the reader or the edit, so that every model can be written as text and read back. */
static bool verify_limits(const Value *value, GError **error) {
    const Placement *place = value->placement;
    const char *why = place && (place->offset > INT64_MAX || place->size > INT64_MAX)
                          ? "a place in its arena past the limit of 2^63 bytes"
                          : type_why_impossible(value->type);
    return !why || fail(error, "the tensor %s has %s", value->name, why);
}

static bool verify_node(const Node *node, GError **error) {
    FOR_EACH_OPERAND(use, node)
        if (!verify_use(use, error))
            return false;
    for (int i = 0; i < node->n_results; i++)
        if (!verify_limits(node->results[i], error))
            return false;
    for (int i = 0; i < node->n_args; i++) {
        const char *why = why_impossible(&node->args[i].arg);
        if (why)
            return fail(error, "a tensor in %s has %s", node_name(node), why);
    }
    return verify_place(node, error) && verify_bodies(node, error) &&
           (node->kind != NODE_OUTPUT || verify_write_backs(node, error));
}

static bool verify_deeply(const Node *node, GError **error) {
    if (!verify_node(node, error))
        return false;
    for (int i = 0; i < node->n_bodies; i++)
        FOR_EACH_NODE(inner, node->bodies[i])
            if (!verify_deeply(inner, error))
                return false;
    return true;
}

bool verify_model(const Model *model, GError **error) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < model->programs->len; i++) {
        const Graph *graph = model_program(model, i)->graph;
        if (!g_hash_table_add(names, (char *)graph->name))
            return fail(error, "it holds two graphs named '%s'", graph->name);
        FOR_EACH_NODE(node, graph)
            if (!verify_deeply(node, error))
                return false;
    }
    return model->programs->len > 0 || fail(error, "it holds no graph");
}

static bool verify_edit(const Edit *edit, GError **error) {
    const Node *node = edit->node;
    switch (edit->kind) {
    case EDIT_LINK:
    case EDIT_MOVE:
        if (!node->live && node->graph->live && node->kind == NODE_PLACEHOLDER &&
            !verify_write_backs(node->graph->output, error))
            return false;
        return verify_users(node, error) && (!node->live || verify_deeply(node, error));
    case EDIT_ARGS:
        return !node->live || verify_deeply(node, error);
    case EDIT_TYPE:
        return !node->live || verify_limits(edit->value, error);
    case EDIT_USE:
        /* A use that is in no list has been replaced since. */
        return edit->operand.use->next == edit->operand.use || verify_use(edit->operand.use, error);
    default:
        return true;
    }
}

bool verify_edits(const Model *model, guint mark, GError **error) {
    const GArray *edits = journal_pending(model);
    for (guint i = mark; i < edits->len; i++)
        if (!verify_edit(&g_array_index(edits, Edit, i), error))
            return false;
    return true;
}
