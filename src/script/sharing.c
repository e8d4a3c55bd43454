#include "script/sharing.h"

#include "ops/roles.h"

GHashTable *sharing_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)aliases_free);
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

void sharing_note_change(const Node *node) {
    if (!g_hash_table_size(script_frame()->aliases))
        return;
    const Value *result = node_result(node);
    bool shares = result && result->n_uses && role_alias(result, NULL) != ALIAS_NONE;
    if (shares || role_has_effects(node) || role_reads_storage(node))
        sharing_forget();
}

void sharing_note_replacement(const Value *old, const Value *replacement) {
    Aliases *aliases = g_hash_table_lookup(script_frame()->aliases, old->producer->graph);
    if (aliases)
        aliases_join(aliases, old, replacement);
}
