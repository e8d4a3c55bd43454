#include "script/sharing.h"

#include "ops/record.h"
#include "pass/layout/restride.h"

/* What rewrites under way are using, which outlives being forgotten. */
static GSList *in_use;

static void release(void *aliases) {
    if (!g_slist_find(in_use, aliases))
        aliases_free(aliases);
}

GHashTable *sharing_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, release);
}

Aliases *sharing_of(Graph *graph) {
    GHashTable *known = script_frame()->aliases;
    if (!g_hash_table_contains(known, graph))
        g_hash_table_insert(known, graph, aliases_new(graph));
    return g_hash_table_lookup(known, graph);
}

void sharing_forget(void) {
    g_hash_table_remove_all(script_frame()->aliases);
}

bool sharing_rewrite(const Value *value, Node *site, Rewrite rewrite, void *data) {
    const Frame *frame = script_frame();
    Graph *graph = value->producer->graph;
    Aliases *aliases = sharing_of(graph);
    in_use = g_slist_prepend(in_use, aliases);
    bool stands = restride_rewrite(frame->pass, aliases, value, site, rewrite, data);
    in_use = g_slist_delete_link(in_use, in_use);
    if (g_hash_table_lookup(frame->aliases, graph) != aliases)
        aliases_free(aliases);
    return stands;
}

void sharing_note_change(const Node *node) {
    if (!g_hash_table_size(script_frame()->aliases))
        return;
    const Value *result = node_result(node);
    bool shares = result && result->n_uses && role_alias(result, NULL) != ALIAS_NONE;
    if (shares || role_effects(node) || role_reads_storage(node) ||
        has_fact_within(node, SETS_LAZY_BITS | READS_LAZY_BITS))
        sharing_forget();
}

void sharing_note_replacement(const Value *old, const Value *replacement) {
    Aliases *aliases = g_hash_table_lookup(script_frame()->aliases, old->producer->graph);
    if (aliases)
        aliases_join(aliases, old, replacement);
}
