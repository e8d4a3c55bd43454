#include "ops/runtime.h"

#include "base/intern.h"
#include "ops/aten/name.h"
#include "ops/dialect.h"

#include <string.h>

static const char *const rows[] = {
#include "ops/signatures.inc"
};

static void add_signatures(GPtrArray *all, const char *row) {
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
                (SignatureParam){intern_text(*word + (use != PARAM_READ)), use};
    }
    for (char **op = ops; *op; op++) {
        signature.op = intern_text(*op);
        g_ptr_array_add(all, g_memdup2(&signature, sizeof signature));
    }
}

const GPtrArray *runtime_signatures(void) {
    static GPtrArray *all;
    if (!all) {
        all = g_ptr_array_new();
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
            add_signatures(all, rows[i]);
    }
    return all;
}

const Signature *runtime_signature(const char *op) {
    static GHashTable *by_name;
    if (!by_name) {
        by_name = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < runtime_signatures()->len; i++) {
            Signature *signature = runtime_signatures()->pdata[i];
            g_hash_table_insert(by_name, (char *)signature->op, signature);
        }
    }
    return g_hash_table_lookup(by_name, op);
}

const Signature *runtime_call_signature(const Node *node) {
    const Signature *kernel = runtime_signature(node->op);

    return kernel && node->n_args && node->args[0].role != ROLE_UNNAMED ? kernel : NULL;
}

bool runtime_is_form_of(const Signature *kernel, const char *op) {
    const AtenName *ours = aten_name(kernel->op), *theirs = aten_name(op);

    return ours->base == theirs->base && ours->is_copy == theirs->is_copy &&
           ours->in_place == theirs->in_place;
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
    return intern_text(backend);
}

bool runtime_is_delegated(const Graph *graph) {
    return graph->owner && runtime_is_delegate(graph->owner);
}

Value *runtime_viewed(const Node *node) {
    bool is_view =
        g_str_equal(node->op, OP_PLANNED_VIEW) || g_str_equal(node->op, OP_RUN_TIME_VIEW);

    return is_view && node->n_results == 1 ? arg_as_value(node_arg(node, "self")) : NULL;
}

char *runtime_overwritten_name(int result) {
    return result ? g_strdup_printf("out%d", result) : g_strdup("out");
}

Value *runtime_overwritten(const Value *result) {
    const Node *node = result->producer;

    if (!node->operands)
        return NULL;
    if (g_str_equal(node->op, OP_MOVE))
        return arg_as_value(node_arg(node, "to"));
    const Signature *signature = runtime_call_signature(node);
    for (int i = 0, written = 0; signature && i < signature->n_params; i++)
        if (signature->params[i].use != PARAM_READ && written++ == result->index)
            return arg_as_value(node_arg(node, signature->params[i].name));
    if (signature)
        return NULL;
    g_autofree char *name = runtime_overwritten_name(result->index);
    return arg_as_value(node_arg(node, name));
}

Value *runtime_lies_over(const Value *result) {
    const Arg *list =
        runtime_is_delegate(result->producer) ? node_arg(result->producer, ARG_OVER) : NULL;

    return list && list->kind == ARG_LIST && result->index < list->list.count
               ? arg_as_value(&list->list.items[result->index])
               : NULL;
}

static int64_t number_in(const char *label) {
    const char *colon = label ? strchr(label, ':') : NULL;

    return colon ? g_ascii_strtoll(colon + 1, NULL, 10) : -1;
}

int64_t runtime_destination(const Node *node) {
    const Arg *destination = g_str_equal(node->op, OP_JUMP) ? node_arg(node, "destination") : NULL;

    return destination && destination->kind == ARG_STRING ? number_in(destination->text) : -1;
}

int64_t runtime_number(const Node *node) {
    return number_in(node->instruction);
}

Node *runtime_jump_target(const Node *node) {
    const Arg *destination = g_str_equal(node->op, OP_JUMP) ? node_arg(node, "destination") : NULL;

    if (!destination || destination->kind != ARG_STRING)
        return NULL;
    return graph_find_node(node->graph, destination->text);
}
