#include "draw/contrast.h"

#include "draw/scope.h"

enum {
    MAX_STRUCTURAL = 16, /* operators in a change that adds or removes nodes */
    MAX_MODIFIED = 4,    /* in one that does not */
    MAX_CONTEXT = 4,     /* producers, and users, of each node */
    CONTEXT_PER_ENTRY = 3,
};

typedef struct {
    const DiffEntry *entry;
    GPtrArray *adjacent; /* Item */
    int program;
    uint64_t order; /* where it runs; for a weight, where it is used */
    bool is_weight, taken;
} Item;

typedef struct {
    GPtrArray *entries;
    const Item *first;
} Change;

static void locate(Item *item, const Node *node) {
    const Value *result = node_result(node);
    item->is_weight = result && scene_inlines(result);
    item->program = node->graph->program->index;
    if (item->is_weight && !result->first_use)
        return;
    if (item->is_weight)
        node = result->first_use->node;
    while (node->graph->owner)
        node = node->graph->owner;
    item->order = node->order;
}

static void connect_side(const Diff *diff, Side side, Item *items, GHashTable *items_by_entry) {
    diff_enter(diff, side);
    for (guint i = 0; i < diff->entries->len; i++) {
        const Node *node = items[i].entry->nodes[side];
        if (!node)
            continue;
        if (side == SIDE_BEFORE || items[i].entry->kind == CHANGE_ADDED)
            locate(&items[i], node);
        FOR_EACH_OPERAND(use, node) {
            Item *producer =
                g_hash_table_lookup(items_by_entry, diff_entry_of(diff, use->value->producer));
            if (producer) {
                g_ptr_array_add(items[i].adjacent, producer);
                g_ptr_array_add(producer->adjacent, &items[i]);
            }
        }
    }
    diff_leave(diff, side);
}

/* Two models have no order in common, but their diff lists its entries in one. */
static void order_as_listed(Item *items, guint count) {
    for (guint i = 0; i < count; i++) {
        bool follows = items[i].is_weight && items[i].adjacent->len > 0;
        items[i].program = 0;
        items[i].order = follows ? (uint64_t)((Item *)items[i].adjacent->pdata[0] - items) : i;
    }
}

static int compare_places(const Item *a, const Item *b) {
    if (a->program != b->program)
        return a->program - b->program;
    return (a->order > b->order) - (a->order < b->order);
}

static int compare_items(const void *a, const void *b) {
    const Item *x = *(Item *const *)a, *y = *(Item *const *)b;
    int order = compare_places(x, y);
    return order ? order : y->is_weight - x->is_weight;
}

static int compare_changes(const void *a, const void *b) {
    return compare_places(((const Change *)a)->first, ((const Change *)b)->first);
}

static bool is_structural(const Item *item) {
    return item->entry->kind != CHANGE_MODIFIED;
}

/* A structural change takes in the modified nodes that touch it, but not what lies beyond them.
 * Weights always go with their user. */
static Change grow_change(Item *seed) {
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    guint room = is_structural(seed) ? MAX_STRUCTURAL : MAX_MODIFIED - 1;
    seed->taken = true;
    g_ptr_array_add(items, seed);
    for (guint i = 0; i < items->len; i++) {
        const Item *item = items->pdata[i];
        for (guint j = 0; j < item->adjacent->len; j++) {
            Item *other = item->adjacent->pdata[j];
            bool is_beyond = is_structural(seed) && !is_structural(item) && !is_structural(other);
            if (other->taken || (!other->is_weight && (room == 0 || is_beyond)))
                continue;
            room -= room > 0 && !(other->is_weight && is_structural(other));
            other->taken = true;
            g_ptr_array_add(items, other);
        }
    }
    g_ptr_array_sort(items, compare_items);
    Change change = {g_ptr_array_new(), items->pdata[0]};
    for (guint i = 0; i < items->len; i++)
        g_ptr_array_add(change.entries, (void *)((const Item *)items->pdata[i])->entry);
    return change;
}

/* Small changes at one place, such as to the weights of one node, are one. */
static GPtrArray *join_changes(GArray *changes) {
    g_array_sort(changes, compare_changes);
    GPtrArray *joined = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        GPtrArray *last = i ? joined->pdata[joined->len - 1] : NULL;
        if (last && compare_changes(change - 1, change) == 0 &&
            last->len + change->entries->len <= MAX_MODIFIED)
            g_ptr_array_extend_and_steal(last, change->entries);
        else
            g_ptr_array_add(joined, change->entries);
    }
    return joined;
}

GPtrArray *contrast_changes(const Diff *diff) {
    guint count = diff->entries->len;
    g_autofree Item *items = g_new0(Item, count + 1);
    g_autoptr(GHashTable) items_by_entry = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(count);
    for (guint i = 0; i < count; i++) {
        items[i] = (Item){diff->entries->pdata[i], g_ptr_array_new()};
        g_hash_table_insert(items_by_entry, diff->entries->pdata[i], &items[i]);
        g_ptr_array_add(sorted, &items[i]);
    }
    for (Side side = 0; side < SIDE_COUNT; side++)
        connect_side(diff, side, items, items_by_entry);
    if (!diff->step)
        order_as_listed(items, count);
    g_ptr_array_sort(sorted, compare_items);

    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    for (int round = 0; round < 2; round++)
        for (guint i = 0; i < count; i++) {
            Item *item = sorted->pdata[i];
            if (item->taken || (round == 0 && !is_structural(item)))
                continue;
            Change change = grow_change(item);
            g_array_append_val(changes, change);
        }
    GPtrArray *joined = join_changes(changes);
    for (guint i = 0; i < count; i++)
        g_ptr_array_unref(items[i].adjacent);
    return joined;
}

static void describe_side(GString *out, const GPtrArray *entries, Side side) {
    for (guint i = 0; i < entries->len; i++) {
        const DiffEntry *entry = entries->pdata[i];
        const Node *node = entry->nodes[side];
        g_string_append_printf(out, "\n%d %s", entry->kind, node ? node_short_op(node) : "");
        /* Callers know inputs and outputs by name, so each is a change of its own. */
        if (node && node->kind != NODE_OPERATOR &&
            !(node_result(node) && scene_inlines(node_result(node))))
            g_string_append_printf(out, " %p", (const void *)node);
        for (guint j = 0; entry->differences && j < entry->differences->len; j++) {
            const Difference *difference = entry->differences->pdata[j];
            bool tells =
                difference->aspect == ASPECT_ARGUMENT || difference->aspect == ASPECT_ORDER;
            const char *text = tells ? difference->texts[side] : NULL;
            g_string_append_printf(out, " %s=%s", difference->label, text ? text : "");
        }
    }
}

Likeness *contrast_likenesses(const Diff *diff, const GPtrArray *changes, guint *n_kinds) {
    g_autofree GString **keys = g_new0(GString *, changes->len + 1);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        diff_enter(diff, side);
        for (guint i = 0; i < changes->len; i++) {
            keys[i] = keys[i] ? keys[i] : g_string_new(NULL);
            describe_side(keys[i], changes->pdata[i], side);
        }
        diff_leave(diff, side);
    }
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree guint *counts = g_new0(guint, changes->len + 1);
    Likeness *all = g_new0(Likeness, changes->len + 1);
    *n_kinds = 0;
    for (guint i = 0; i < changes->len; i++) {
        char *key = g_string_free(keys[i], FALSE);
        const Likeness *like = g_hash_table_lookup(firsts, key);
        all[i] = (Likeness){like ? like->kind : (*n_kinds)++, .is_first = !like};
        g_hash_table_insert(firsts, key, &all[i]);
        counts[all[i].kind]++;
    }
    for (guint i = 0; i < changes->len; i++)
        all[i].count = counts[all[i].kind];
    return all;
}

/* A weight that comes or goes with a change to its user stays inside that user's box. */
static bool follows_its_user(const Diff *diff, const DiffEntry *entry, const Node *node) {
    const Value *value = node_result(node);
    if (entry->kind == CHANGE_MODIFIED || !value || !scene_inlines(value) || value->n_uses != 1)
        return false;
    return diff_entry_of(diff, value->first_use->node) != NULL;
}

/* A node that only got a new operand is itself the context of what was added or removed. */
static bool is_only_rewired(const DiffEntry *entry) {
    for (guint i = 0; entry->differences && i < entry->differences->len; i++)
        if (((const Difference *)entry->differences->pdata[i])->aspect != ASPECT_OPERAND)
            return false;
    return entry->kind == CHANGE_MODIFIED;
}

static void add_with_context(NodeSet *set, const Diff *diff, const GPtrArray *entries, Side side,
                             int radius) {
    bool is_structural_change = false;
    for (guint i = 0; i < entries->len; i++)
        is_structural_change |= ((const DiffEntry *)entries->pdata[i])->kind != CHANGE_MODIFIED;
    g_autoptr(GPtrArray) rim = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        const DiffEntry *entry = entries->pdata[i];
        Node *node = entry->nodes[side];
        if (node && is_structural_change && is_only_rewired(entry))
            g_ptr_array_add(rim, node);
        else if (node && !follows_its_user(diff, entry, node))
            nodeset_add(set, node);
    }
    guint limit = entries->len + (CONTEXT_PER_ENTRY * entries->len + MAX_CONTEXT) * (guint)radius;
    g_autoptr(GPtrArray) neighbours = g_ptr_array_new();
    /* Where nothing took the place of what went, what the users now take instead is the news. */
    bool shows_sources = set->nodes->len == 0;
    guint done = 0;
    for (int distance = 0; distance < radius; distance++) {
        g_ptr_array_set_size(neighbours, 0);
        for (; done < set->nodes->len; done++)
            scope_neighbours(set->nodes->pdata[done], false, MAX_CONTEXT, neighbours);
        for (guint i = 0; distance == 0 && i < rim->len; i++) {
            nodeset_add(set, rim->pdata[i]);
            if (shows_sources)
                scope_producers(rim->pdata[i], true, MAX_CONTEXT, neighbours);
        }
        for (guint i = 0; i < neighbours->len && set->nodes->len < limit; i++)
            nodeset_add(set, neighbours->pdata[i]);
    }
}

static Scene *scene_of_side(const Diff *diff, Side side, NodeSet *const *sets) {
    const GPtrArray *others = sets[!side]->nodes;
    for (guint i = 0; i < others->len; i++) {
        Node *partner = diff_partner(diff, others->pdata[i], !side);
        if (partner && partner->live)
            nodeset_add(sets[side], partner);
    }
    return scene_new(nodeset_sorted(sets[side]), &(SceneStyle){.diff = diff, .side = side});
}

void contrast_scenes(const Diff *diff, const GPtrArray *entries, int radius, Scene **scenes) {
    g_autoptr(NodeSet) before = nodeset_new();
    g_autoptr(NodeSet) after = nodeset_new();
    NodeSet *sets[] = {before, after};

    diff_enter(diff, SIDE_AFTER);
    add_with_context(after, diff, entries, SIDE_AFTER, radius);
    diff_leave(diff, SIDE_AFTER);

    diff_enter(diff, SIDE_BEFORE);
    add_with_context(before, diff, entries, SIDE_BEFORE, radius);
    scenes[SIDE_BEFORE] = scene_of_side(diff, SIDE_BEFORE, sets);
    diff_leave(diff, SIDE_BEFORE);

    diff_enter(diff, SIDE_AFTER);
    scenes[SIDE_AFTER] = scene_of_side(diff, SIDE_AFTER, sets);
    diff_leave(diff, SIDE_AFTER);
}

char *contrast_heading(const Diff *diff, Side side) {
    const char *own = diff->models[side]->path, *other = diff->models[!side]->path;
    if (strcmp(own, other) == 0)
        return g_strdup(side == SIDE_BEFORE ? "before" : "after");
    g_autofree char *name = g_path_get_basename(own), *other_name = g_path_get_basename(other);
    return g_strdup(strcmp(name, other_name) != 0 ? name : own);
}

char *contrast_counts(const Diff *diff) {
    const guint counts[] = {diff->added, diff->removed, diff->modified};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i])
            g_string_append_printf(text, "%s%c%u", text->len ? " " : "", "+-~"[i], counts[i]);
    return g_string_free(text, FALSE);
}
