#include "analysis/diff/diff.h"

#include "analysis/diff/match.h"

static void entry_free(void *data) {
    DiffEntry *entry = data;
    g_clear_pointer(&entry->differences, g_ptr_array_unref);
    g_free(entry);
}

Diff *diff_new(Model *before, Model *after) {
    Diff *diff = g_new0(Diff, 1);
    diff->models[SIDE_BEFORE] = before;
    diff->models[SIDE_AFTER] = after;
    diff->entries = g_ptr_array_new_with_free_func(entry_free);
    diff->general = differences_new();
    diff->unverified = g_ptr_array_new_with_free_func(g_free);
    diff->entries_by_node = g_hash_table_new(NULL, NULL);
    return diff;
}

void diff_free(Diff *diff) {
    if (!diff)
        return;
    g_ptr_array_unref(diff->entries);
    g_ptr_array_unref(diff->general);
    g_ptr_array_unref(diff->unverified);
    g_hash_table_unref(diff->entries_by_node);
    match_free(diff->match);
    g_free(diff);
}

void diff_add_entry(Diff *diff, Node *before, Node *after, GPtrArray *differences) {
    DiffEntry *entry = g_new(DiffEntry, 1);
    ChangeKind kind = !before ? CHANGE_ADDED : !after ? CHANGE_REMOVED : CHANGE_MODIFIED;
    *entry = (DiffEntry){kind, {before, after}, differences};
    g_ptr_array_add(diff->entries, entry);
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (entry->nodes[side])
            g_hash_table_insert(diff->entries_by_node, entry->nodes[side], entry);
    diff->added += kind == CHANGE_ADDED;
    diff->removed += kind == CHANGE_REMOVED;
    diff->modified += kind == CHANGE_MODIFIED;
}

bool diff_is_empty(const Diff *diff) {
    return diff->entries->len == 0 && diff->general->len == 0;
}

const DiffEntry *diff_entry_of(const Diff *diff, const Node *node) {
    return g_hash_table_lookup(diff->entries_by_node, node);
}

Node *diff_partner(const Diff *diff, const Node *node, Side side) {
    if (diff->match)
        return match_partner(diff->match, node, side);
    const DiffEntry *entry = diff_entry_of(diff, node);
    return entry ? entry->nodes[!side] : (Node *)node;
}

static guint edits_applied(const Diff *diff, Side side) {
    return side == SIDE_BEFORE ? diff->first_edit : diff->end_edit;
}

void diff_enter(const Diff *diff, Side side) {
    if (diff->step && edits_applied(diff, side) != diff->step->edits->len)
        step_seek(diff->models[side], diff->step, diff->step->edits->len,
                  edits_applied(diff, side));
}

void diff_leave(const Diff *diff, Side side) {
    if (diff->step && edits_applied(diff, side) != diff->step->edits->len)
        step_seek(diff->models[side], diff->step, edits_applied(diff, side),
                  diff->step->edits->len);
}
