#include "analysis/liveness.h"

#include "analysis/aliases.h"
#include "ops/build.h"

/* Appends the node's operands, and every operand within its bodies. */
static void collect_operands(const Node *node, GPtrArray *values) {
    FOR_EACH_OPERAND(use, node)
        g_ptr_array_add(values, use->value);
    for (int i = 0; i < node->n_bodies; i++) {
        FOR_EACH_NODE(inner, node->bodies[i])
            collect_operands(inner, values);
    }
}

typedef struct {
    Graph *graph;
    Aliases *aliases;   /* NULL if nothing writes */
    GHashTable *needed; /* nodes */
    GHashTable *read;   /* alias groups that a needed node reads */
    bool effects_matter;
} Needs;

static gpointer group_key(const Needs *needs, const Value *value) {
    return GUINT_TO_POINTER(aliases_group(needs->aliases, value));
}

static bool write_is_seen(const Needs *needs, const Node *node) {
    FOR_EACH_OPERAND(use, node) {
        if (!role_writes(node, use->value))
            continue;
        if (g_hash_table_contains(needs->read, group_key(needs, use->value)) ||
            (needs->effects_matter && aliases_are_external(needs->aliases, use->value)))
            return true;
    }
    return false;
}

static bool is_needed(const Needs *needs, const Node *node) {
    if (node->kind == NODE_OUTPUT || g_hash_table_contains(needs->needed, node))
        return true;
    unsigned effects = role_effects(node);
    if (needs->effects_matter && effects && (effects != EFFECT_WRITE || node->n_bodies > 0))
        return true;
    return effects && needs->aliases && write_is_seen(needs, node);
}

static bool has_writes(const Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        if (role_may_write(node))
            return true;
    }
    return false;
}

static GPtrArray *find_unneeded(Graph *graph, bool effects_matter) {
    g_autoptr(Aliases) aliases = has_writes(graph) ? aliases_new(graph) : NULL;
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    Needs needs = {graph, aliases, needed, read, effects_matter};
    GPtrArray *dead = g_ptr_array_new();
    for (Node *node = graph->output; node && node->kind != NODE_PLACEHOLDER;
         node = node->previous) {
        if (!is_needed(&needs, node)) {
            g_ptr_array_add(dead, node);
            continue;
        }
        g_hash_table_remove(needed, node);
        g_ptr_array_set_size(operands, 0);
        collect_operands(node, operands);
        for (guint i = 0; i < operands->len; i++) {
            const Value *operand = operands->pdata[i];
            g_hash_table_add(needed, operand->producer);
            if (aliases && aliases_last_write(aliases, operand))
                g_hash_table_add(read, group_key(&needs, operand));
        }
    }
    return dead;
}

GPtrArray *liveness_dead_nodes(Graph *graph) {
    return find_unneeded(graph, true);
}

GPtrArray *liveness_unneeded_nodes(Graph *graph) {
    return find_unneeded(graph, false);
}

bool liveness_is_unused_weight(const Value *value) {
    return value_is_weight(value) && value->n_uses == 0 && !value_is_written_back(value);
}

bool liveness_is_unused_body_input(const Node *node) {
    return node->live && node->kind == NODE_PLACEHOLDER && node->graph->parent &&
           node_result(node)->kind == VALUE_INPUT && !node_has_users(node);
}

/* Whether the value's one user is the only way to its memory. `proven` spares a second walk along
 * a chain of writes. */
static bool is_private(Value *value, GHashTable *proven) {
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    while (value && !g_hash_table_contains(proven, value)) {
        const Node *producer = value->producer;
        Value *base;
        Aliasing aliasing = role_alias(value, &base);
        if (value->n_uses != 1 || producer->kind != NODE_OPERATOR || aliasing == ALIAS_ANY ||
            (base && producer->n_results > 1))
            return false;
        g_ptr_array_add(chain, value);
        value = base;
    }
    for (guint i = 0; i < chain->len; i++)
        g_hash_table_add(proven, chain->pdata[i]);
    return true;
}

static bool writes_privately(const Node *node, GHashTable **proven) {
    if (!*proven)
        *proven = g_hash_table_new(NULL, NULL);
    FOR_EACH_OPERAND(use, node) {
        if (role_writes(node, use->value) && !is_private(use->value, *proven))
            return false;
    }
    return true;
}

static bool is_dead(const Node *node, GHashTable **proven) {
    if (!node->live || node->kind == NODE_OUTPUT || node_has_users(node))
        return false;
    if (node->kind == NODE_PLACEHOLDER) {
        const Value *value = node_result(node);
        return value && liveness_is_unused_weight(value) &&
               !(value->storage && value->storage->pinned);
    }
    unsigned effects = role_effects(node);
    return !effects ||
           (effects == EFFECT_WRITE && node->n_bodies == 0 && writes_privately(node, proven));
}

void liveness_sweep(Node *node) {
    g_autoptr(GHashTable) proven = NULL;
    g_autoptr(GPtrArray) freed = g_ptr_array_new();
    for (;;) {
        if (is_dead(node, &proven)) {
            collect_operands(node, freed);
            edit_erase(node);
        } else if (liveness_is_unused_body_input(node)) {
            Value *operand = build_drop_body_input(node_result(node));
            if (operand)
                g_ptr_array_add(freed, operand);
        }
        if (freed->len == 0)
            return;
        const Value *next = g_ptr_array_steal_index(freed, freed->len - 1);
        node = next->producer;
    }
}
