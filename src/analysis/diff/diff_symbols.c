#include "analysis/diff/diff_symbols.h"

#include "base/intern.h"

struct SymbolMap {
    const Program *programs[SIDE_COUNT];
    GHashTable *partners[SIDE_COUNT];
    GHashTable *types;
};

static Sym only_free_symbol(const SymbolMap *map, Sym size, Side side) {
    if (size->kind == SYM_SYMBOL)
        return g_hash_table_contains(map->partners[side], size) ? NULL : size;
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(size, symbols);
    Sym found = NULL;
    for (guint i = 0; i < symbols->len; i++) {
        if (g_hash_table_contains(map->partners[side], symbols->pdata[i]))
            continue;
        if (found)
            return NULL;
        found = symbols->pdata[i];
    }
    return found;
}

static void pair_sizes(SymbolMap *map, Sym before, Sym after) {
    if (!sym_is_dynamic(before) || !sym_is_dynamic(after))
        return;
    Sym old = only_free_symbol(map, before, SIDE_BEFORE);
    Sym new = old ? only_free_symbol(map, after, SIDE_AFTER) : NULL;
    if (!new)
        return;
    g_hash_table_insert(map->partners[SIDE_BEFORE], (void *)old, (void *)new);
    g_hash_table_insert(map->partners[SIDE_AFTER], (void *)new, (void *)old);
}

static void pair_types(SymbolMap *map, const Type *before, const Type *after) {
    pair_sizes(map, before->scalar, after->scalar);
    for (int i = 0; before->rank == after->rank && i < before->rank; i++)
        pair_sizes(map, before->sizes[i], after->sizes[i]);
    if (before->element && after->element)
        pair_types(map, before->element, after->element);
}

static void pair_in_graph(SymbolMap *map, const Match *match, const Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        const Node *other = match_partner(match, node, SIDE_BEFORE);
        for (int i = 0; other && i < MIN(node->n_results, other->n_results); i++)
            pair_types(map, type_shown(node->results[i]->type),
                       type_shown(other->results[i]->type));
        for (int i = 0; i < node->n_bodies; i++)
            pair_in_graph(map, match, node->bodies[i]);
    }
}

SymbolMap *symbol_map_new(const Match *match, const Program *before, const Program *after) {
    SymbolMap *map = g_new(SymbolMap, 1);
    *map = (SymbolMap){{before, after},
                       {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)},
                       g_hash_table_new(NULL, NULL)};
    pair_in_graph(map, match, before->graph);
    return map;
}

void symbol_map_free(SymbolMap *map) {
    g_hash_table_unref(map->partners[SIDE_BEFORE]);
    g_hash_table_unref(map->partners[SIDE_AFTER]);
    g_hash_table_unref(map->types);
    g_free(map);
}

/* A symbol without a partner keeps its name, unless that name stands for another one. */
static Sym translate(Sym part, void *data) {
    const SymbolMap *map = data;
    if (part->kind != SYM_SYMBOL)
        return part;
    Sym partner = g_hash_table_lookup(map->partners[SIDE_AFTER], part);
    if (partner || !g_hash_table_contains(map->partners[SIDE_BEFORE], part))
        return partner ? partner : part;
    g_autofree char *name = g_strconcat(part->name, "'", NULL);
    return sym_symbol(name);
}

const Type *symbol_map_type(SymbolMap *map, const Type *type) {
    const Type *translated = g_hash_table_lookup(map->types, type);
    if (!translated) {
        translated = type_rewrite(type, translate, map);
        g_hash_table_insert(map->types, (void *)type, (void *)translated);
    }
    return translated;
}

static void compare_ranges(SymbolMap *map, GPtrArray *differences) {
    const Ranges *before = map->programs[SIDE_BEFORE]->ranges;
    const Ranges *after = map->programs[SIDE_AFTER]->ranges;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) new_keys = ranges_keys(after);
    for (guint i = 0; i < new_keys->len; i++) {
        Sym key = new_keys->pdata[i], old_key = sym_rewrite(key, translate, map);
        const Range *old = old_key ? ranges_find(before, old_key) : NULL;
        g_autofree char *name = sym_to_string(old ? old_key : key);
        differences_add_ranges(differences, name, old, ranges_find(after, key));
        g_hash_table_add(seen, (void *)old_key);
    }
    g_autoptr(GPtrArray) old_keys = ranges_keys(before);
    for (guint i = 0; i < old_keys->len; i++) {
        g_autofree char *name = sym_to_string(old_keys->pdata[i]);
        if (!g_hash_table_contains(seen, old_keys->pdata[i]))
            differences_add_ranges(differences, name, ranges_find(before, old_keys->pdata[i]),
                                   NULL);
    }
}

/* What a guard is compared by: its meaning, or else its interned text. */
static const void *guard_key(SymbolMap *map, Side side, int index) {
    const Program *program = map->programs[side];
    Sym condition = program->guard_conditions ? program->guard_conditions[index] : NULL;
    if (condition && side == SIDE_AFTER)
        condition = sym_rewrite(condition, translate, map);
    return condition ? (const void *)condition : intern_text(program->guards[index]);
}

static void report_guards_only_in(SymbolMap *map, Side side, GPtrArray *differences) {
    const char *const *own = map->programs[side]->guards;
    const char *const *others = map->programs[!side]->guards;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (int i = 0; others && others[i]; i++)
        g_hash_table_add(known, (void *)guard_key(map, !side, i));
    for (int i = 0; own && own[i]; i++)
        if (!g_hash_table_contains(known, guard_key(map, side, i)))
            differences_add(differences, ASPECT_GUARD, "guard", side == SIDE_BEFORE ? own[i] : NULL,
                            side == SIDE_AFTER ? own[i] : NULL);
}

void symbol_map_compare(SymbolMap *map, GPtrArray *differences) {
    compare_ranges(map, differences);
    report_guards_only_in(map, SIDE_BEFORE, differences);
    report_guards_only_in(map, SIDE_AFTER, differences);
}
