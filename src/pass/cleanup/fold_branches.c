/* An If whose condition is known gives way to a copy of the branch that it takes. */
#include "analysis/constants.h"
#include "analysis/liveness.h"
#include "ir/weights/tensor.h"
#include "pass/pass.h"

typedef struct {
    GHashTable *copies; /* from each value of the branch, and of the bodies within it */
    GPtrArray *lifted;  /* those whose copies needed other names */
    GError **error;
} Inliner;

static bool copy_nodes(Inliner *inliner, const Graph *body, Graph *into, Node *before);

static Value *copy_of(const Inliner *inliner, Value *value) {
    Value *copy = g_hash_table_lookup(inliner->copies, value);
    return copy ? copy : value;
}

static bool copy_arg(Inliner *inliner, Graph *into, Arg *arg) {
    if (arg->kind == ARG_VALUE) {
        *arg = arg_value(copy_of(inliner, arg->use.value));
    } else if (arg->kind == ARG_LIST) {
        Arg *items = MODEL_NEW(into->model, Arg, arg->list.count);
        for (int i = 0; i < arg->list.count; i++) {
            items[i] = arg->list.items[i];
            if (!copy_arg(inliner, into, &items[i]))
                return false;
        }
        arg->list.items = items;
    } else if (arg->kind == ARG_GRAPH) {
        const Graph *body = arg->graph;
        arg->graph = graph_new_body(into, body->name);
        return copy_nodes(inliner, body, arg->graph, NULL);
    }
    return true;
}

static NamedArg *copy_args(Inliner *inliner, const Node *node, Graph *into) {
    NamedArg *args = MODEL_NEW(into->model, NamedArg, node->n_args + 1);
    for (int i = 0; i < node->n_args; i++) {
        args[i] = node->args[i];
        if (!copy_arg(inliner, into, &args[i].arg))
            return NULL;
    }
    return args;
}

/* `before` is NULL where `into` is a new body, which keeps the names and gets outputs. */
static bool copy_nodes(Inliner *inliner, const Graph *body, Graph *into, Node *before) {
    FOR_EACH_NODE(node, body) {
        if (node->kind == NODE_OUTPUT && before)
            break;
        const NamedArg *args = copy_args(inliner, node, into);
        if (!args)
            return false;
        if (node->kind == NODE_OUTPUT) {
            edit_set_args(into->output, node->n_args, args);
            break;
        }
        Node *copy = node_new(into, node->kind, node->op);
        node_set_args(copy, node->n_args, args);
        copy->module = node->module;
        copy->source = node->source;
        copy->origin = node->origin;
        for (int i = 0; i < node->n_results; i++) {
            Value *old = node->results[i];
            bool is_renamed = before && *old->name;
            g_autofree char *name =
                is_renamed ? graph_fresh_name(into, old->name) : g_strdup(old->name);
            Value *value = node_add_result(copy, name, old->type);
            value->kind = old->kind;
            value->storage = old->storage;
            value->derived = old->derived;
            g_hash_table_insert(inliner->copies, old, value);
            if (is_renamed)
                g_ptr_array_add(inliner->lifted, old);
        }
        if (!edit_insert(copy, node->kind == NODE_PLACEHOLDER ? NULL : before, inliner->error))
            return false;
    }
    return true;
}

static bool take_branch(PassContext *context, Node *site, void *data, GError **error) {
    const Graph *branch = data;
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) lifted = g_ptr_array_new();
    Inliner inliner = {copies, lifted, error};
    Node *condition = site->operands->value->producer;
    if (!copy_nodes(&inliner, branch, site->graph, site))
        return false;
    int index = 0;
    FOR_EACH_OPERAND(use, branch->output)
        edit_replace_uses(site->results[index++], copy_of(&inliner, use->value));
    liveness_sweep(site);
    if (site->live) {
        edit_erase(site);
        liveness_sweep(condition);
    }
    for (guint i = 0; i < lifted->len; i++) {
        Value *old = lifted->pdata[i], *copy = copy_of(&inliner, old);
        g_autofree char *name = graph_fresh_name(site->graph, old->name);
        if (copy->producer->live && g_str_equal(name, old->name))
            edit_rename(copy, name, NULL);
    }
    /* What follows may turn out never to run with this branch, and a runtime would then refuse it.
     */
    if (pass_settle(context, NULL, error))
        return true;
    if ((*error)->code == ERROR_FAILED)
        (*error)->code = ERROR_DECLINED;
    return false;
}

static Graph *branch_taken(Constants *constants, const Node *node) {
    Constant condition;
    int64_t truth;
    if (!node->operands || !node_arg(node, "then_branch") || !role_is_known(node) ||
        !constants_find(constants, node->operands->value, &condition, NULL) ||
        constant_count(condition) != 1 ||
        !tensor_read_ints(condition.type, condition.storage, 0, 1, &truth, NULL))
        return NULL;
    const Arg *branch = node_arg(node, truth ? "then_branch" : "else_branch");
    bool fits =
        branch && branch->kind == ARG_GRAPH && branch->graph->output->n_args == node->n_results;
    return fits ? branch->graph : NULL;
}

/* A copy may hold an If whose condition is known only now. */
static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    for (bool moved = role_bodies_capture(graph->program); moved && graph->n_owners > 0;) {
        g_autoptr(Aliases) aliases = aliases_new(graph);
        g_autoptr(Constants) constants = constants_new(aliases);
        moved = false;
        PASS_FOR_EACH_NODE(node, context, graph) {
            Graph *branch = node->n_bodies == 2 ? branch_taken(constants, node) : NULL;
            moved |= branch && pass_rewrite(context, node, take_branch, branch);
        }
    }
    return true;
}

const Pass fold_branches_pass = {
    .name = "fold-branches",
    .summary = "Replace an ONNX If whose condition is known with the branch that it takes",
    .visit = VISIT_EVERY_GRAPH,
    .is_cleanup = true,
    .run = run,
};
