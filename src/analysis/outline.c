#include "analysis/outline.h"

#include "analysis/statistics.h"
#include "ops/quantization.h"

const Module outline_weights = {"weights", NULL, NULL, 1};

struct Outline {
    GPtrArray *runs;
    GHashTable *by_end;
};

static const Module *module_of_only_user(const Node *node) {
    const Value *result = node->n_results == 1 ? node->results[0] : NULL;
    if (!result || result->n_uses != 1 || !node->operands)
        return NULL;
    FOR_EACH_OPERAND(use, node)
        if (!use->value->storage && !value_is_weight(use->value))
            return NULL;
    const Node *user = result->first_use->node;
    return user->kind == NODE_OPERATOR && user->graph == node->graph ? user->module : NULL;
}

static const Module *module_of_what_is_rounded(const Node *node) {
    if (role_quantization(node) == QUANTIZATION_DEQUANTIZE)
        node = node->operands->value->producer;
    return role_quantization(node) == QUANTIZATION_QUANTIZE
               ? node->operands->value->producer->module
               : NULL;
}

const Module *outline_module_of(const Node *node) {
    if (node->kind != NODE_OPERATOR)
        return NULL;
    const Module *module = node->module ? node->module : module_of_what_is_rounded(node);
    return module ? module : module_of_only_user(node);
}

static const Module *innermost(const Node *node) {
    if (!node || node->kind == NODE_OUTPUT)
        return NULL;
    if (node->kind == NODE_OPERATOR)
        return outline_module_of(node);
    return node->n_results && value_is_weight(node->results[0]) ? &outline_weights : NULL;
}

const Module *outline_module(const Node *node, int depth) {
    const Module *module = innermost(node);
    while (module && module->depth > depth)
        module = module->parent;
    return module && module->depth == depth ? module : NULL;
}

int outline_shared_depth(const Node *a, const Node *b) {
    const Module *left = innermost(a), *right = innermost(b);
    while (left && right && left != right)
        if (left->depth > right->depth)
            left = left->parent;
        else
            right = right->parent;
    return left && right ? MIN(left->depth, OUTLINE_MAX_DEPTH) : 0;
}

static void *key(const Node *node, int depth) {
    return GSIZE_TO_POINTER(((gsize)node->id * (OUTLINE_MAX_DEPTH + 1)) + (gsize)depth);
}

typedef struct {
    ModuleRun *open[OUTLINE_MAX_DEPTH + 1]; /* by depth, from 1 */
    int depth;
    GHashTable *last_seen; /* the latest node that counted each weight */
} Nesting;

static void count_weight(Nesting *nesting, Node *node, Value *value) {
    if (!value_is_weight(value))
        return;
    uint64_t bytes;
    void *owner = statistics_weight_bytes(value, &bytes);
    const Node *seen = g_hash_table_lookup(nesting->last_seen, owner);
    for (int depth = 1; depth <= nesting->depth; depth++)
        if (!seen || seen->order < nesting->open[depth]->first->order)
            nesting->open[depth]->weight_bytes += bytes;
    g_hash_table_insert(nesting->last_seen, owner, node);
}

Outline *outline_new(const Graph *graph) {
    Outline *outline = g_new(Outline, 1);
    *outline = (Outline){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL)};
    Nesting nesting = {.last_seen = g_hash_table_new(NULL, NULL)};
    g_autoptr(GPtrArray) weights = g_ptr_array_new();
    FOR_EACH_NODE(node, graph) {
        int continuing = outline_shared_depth(node, node->next);
        while (nesting.depth < continuing) {
            ModuleRun *run = g_new0(ModuleRun, 1);
            run->first = node;
            nesting.open[++nesting.depth] = run;
            g_ptr_array_add(outline->runs, run);
            g_hash_table_insert(outline->by_end, key(node, nesting.depth), run);
        }
        for (int depth = 1; depth <= nesting.depth; depth++)
            nesting.open[depth]->n_nodes++;
        if (node->kind == NODE_PLACEHOLDER && node->n_results)
            count_weight(&nesting, node, node->results[0]);
        g_ptr_array_set_size(weights, 0);
        statistics_weights_of(node, weights);
        for (guint i = 0; i < weights->len; i++)
            count_weight(&nesting, node, weights->pdata[i]);
        for (; nesting.depth > continuing; nesting.depth--) {
            nesting.open[nesting.depth]->last = node;
            g_hash_table_insert(outline->by_end, key(node, nesting.depth),
                                nesting.open[nesting.depth]);
        }
    }
    g_hash_table_unref(nesting.last_seen);
    return outline;
}

void outline_free(Outline *outline) {
    g_ptr_array_unref(outline->runs);
    g_hash_table_unref(outline->by_end);
    g_free(outline);
}

const ModuleRun *outline_run(const Outline *outline, const Node *end, int depth) {
    return g_hash_table_lookup(outline->by_end, key(end, depth));
}
