#include "ops/runtime.h"

#include "ops/dialect.h"

static const char *const rows[] = {
#include "ops/signatures.inc"
};

static void add_signatures(GHashTable *by_name, const char *row) {
    g_auto(GStrv) columns = g_strsplit(row, "\t", 2);
    g_auto(GStrv) words = g_strsplit(columns[0], " ", -1), ops = g_strsplit(columns[1], " ", -1);
    SignatureParam *params = g_new(SignatureParam, g_strv_length(words));
    Signature signature = {.params = params};
    for (char **word = words; *word; word++) {
        ParamUse use = **word == '>' ? PARAM_OUT : **word == '!' ? PARAM_IN_PLACE : PARAM_READ;
        if (**word == '@')
            signature.has_return_slot = true;
        else
            params[signature.n_params++] =
                (SignatureParam){g_intern_string(*word + (use != PARAM_READ)), use};
    }
    for (char **op = ops; *op; op++) {
        signature.op = g_intern_string(*op);
        g_hash_table_insert(by_name, (char *)signature.op, g_memdup2(&signature, sizeof signature));
    }
}

const Signature *runtime_signature(const char *op) {
    static GHashTable *by_name;
    if (!by_name) {
        by_name = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
            add_signatures(by_name, rows[i]);
    }
    return g_hash_table_lookup(by_name, op);
}

bool runtime_is_control(const Node *node) {
    return g_str_equal(node->op, OP_MOVE) || g_str_equal(node->op, OP_JUMP) ||
           g_str_equal(node->op, OP_FREE);
}

bool runtime_is_planned(const Node *node) {
    return g_str_equal(node->op, OP_PLANNED_VIEW) || g_str_equal(node->op, OP_SCRATCH);
}

bool runtime_is_delegate(const Node *node) {
    return g_str_has_prefix(node->op, OP_DELEGATE_PREFIX);
}

const char *runtime_backend(const Node *node) {
    static const char key[] = "{\"backend_id\": \"";
    if (runtime_is_delegate(node))
        return node->op + strlen(OP_DELEGATE_PREFIX);
    /* A saved Edge program has the delegate as JSON, in the call's first argument. */
    const Arg *module = node->n_args ? &node->args[0].arg : NULL;
    if (!g_str_equal(node->op, "higher_order.executorch_call_delegate") || !module ||
        module->kind != ARG_STRING || !g_str_has_prefix(module->text, key))
        return NULL;
    const char *name = module->text + strlen(key);
    g_autofree char *backend = g_strndup(name, strcspn(name, "\""));
    return g_intern_string(backend);
}

bool runtime_is_delegated(const Graph *graph) {
    return graph->owner && runtime_is_delegate(graph->owner);
}

Node *runtime_jump_target(const Node *node) {
    const Arg *destination = g_str_equal(node->op, OP_JUMP) ? node_arg(node, "destination") : NULL;

    if (!destination || destination->kind != ARG_STRING)
        return NULL;
    return graph_find_node(node->graph, destination->text);
}
