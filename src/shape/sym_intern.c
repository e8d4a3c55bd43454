/* The table of expressions, and walks over their structure. */
#include "shape/sym_internal.h"

#include <string.h>

enum { SMALL_INTS = 4096 };

static guint hash_node(gconstpointer key) {
    Sym a = key;
    uint64_t hash = a->kind + (uint64_t)a->number * 31 + (uintptr_t)a->name;
    for (int i = 0; i < a->n_args; i++)
        hash = hash * 1000003 + (uintptr_t)a->args[i];
    return (guint)((hash * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static gboolean equal_nodes(gconstpointer left, gconstpointer right) {
    Sym a = left, b = right;
    return a->kind == b->kind && a->number == b->number && a->name == b->name &&
           a->n_args == b->n_args &&
           (a->n_args == 0 || memcmp(a->args, b->args, sizeof(Sym) * a->n_args) == 0);
}

static Sym intern(const struct SymNode *draft) {
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new(hash_node, equal_nodes);
    struct SymNode *node = g_hash_table_lookup(table, draft);
    if (!node) {
        node = g_memdup2(draft, sizeof *draft);
        node->args = g_memdup2(draft->args, sizeof(Sym) * draft->n_args);
        g_hash_table_add(table, node);
    }
    return node;
}

static const char *intern_name(const char *name) {
    static GStringChunk *names;
    if (!names)
        names = g_string_chunk_new(1024);
    return g_string_chunk_insert_const(names, name);
}

Sym sym_make(SymKind kind, int64_t number, const char *name, int n_args, const Sym *args) {
    struct SymNode draft = {kind,   1,   false, number, 0, name ? intern_name(name) : NULL,
                            n_args, args};
    for (int i = 0; i < n_args; i++) {
        if (!args[i] || (draft.weight += args[i]->weight) > SYM_MAX_WEIGHT)
            return NULL;
        draft.is_real |= args[i]->is_real && kind < SYM_EQ;
    }
    if (kind == SYM_CALL)
        draft.is_real = call_is_real(name);
    return intern(&draft);
}

Sym sym_int(int64_t number) {
    static Sym small[SMALL_INTS];
    if (number < 0 || number >= SMALL_INTS)
        return sym_make(SYM_INT, number, NULL, 0, NULL);
    if (!small[number])
        small[number] = sym_make(SYM_INT, number, NULL, 0, NULL);
    return small[number];
}

Sym sym_float(double real) {
    struct SymNode draft = {.kind = SYM_FLOAT, .weight = 1, .is_real = true, .real = real};
    /* The bits serve as its key. */
    memcpy(&draft.number, &real, sizeof real);
    return intern(&draft);
}

Sym sym_symbol(const char *name) {
    return name ? sym_make(SYM_SYMBOL, 0, name, 0, NULL) : NULL;
}

bool sym_as_int(Sym a, int64_t *number) {
    if (!a || a->kind != SYM_INT)
        return false;
    if (number)
        *number = a->number;
    return true;
}

bool sym_is(Sym a, int64_t number) {
    return a && a->kind == SYM_INT && a->number == number;
}

bool sym_is_dynamic(Sym a) {
    return a && a->kind != SYM_INT && a->kind != SYM_FLOAT;
}

bool sym_contains(Sym a, Sym symbol) {
    if (!a)
        return false;
    for (int i = 0; i < a->n_args; i++)
        if (sym_contains(a->args[i], symbol))
            return true;
    return a == symbol;
}

void sym_collect_symbols(Sym a, GPtrArray *symbols) {
    if (!a)
        return;
    if (a->kind == SYM_SYMBOL && !g_ptr_array_find(symbols, a, NULL))
        g_ptr_array_add(symbols, (gpointer)a);
    for (int i = 0; i < a->n_args; i++)
        sym_collect_symbols(a->args[i], symbols);
}

static Sym combine(SymKind kind, Sym a, Sym b) {
    static Sym (*const operations[])(Sym, Sym) = {
        [SYM_MUL] = sym_mul, [SYM_ADD] = sym_add, [SYM_FLOOR_DIV] = sym_floor_div,
        [SYM_MOD] = sym_mod, [SYM_MIN] = sym_min, [SYM_MAX] = sym_max,
        [SYM_EQ] = sym_eq,   [SYM_NE] = sym_ne,   [SYM_LT] = sym_lt,
        [SYM_LE] = sym_le,   [SYM_AND] = sym_and, [SYM_OR] = sym_or,
    };
    return operations[kind](a, b);
}

static Sym rebuild(Sym a, const Sym *args) {
    if (a->kind == SYM_CALL)
        return sym_call(a->name, a->n_args, args);
    if (a->kind != SYM_ADD && a->kind != SYM_MUL)
        return combine(a->kind, args[0], args[1]);
    Sym result = sym_int(a->number);
    for (int i = 0; i < a->n_args; i++)
        result = combine(a->kind, result, args[i]);
    return result;
}

Sym sym_map_args(Sym a, SymMap map, void *data) {
    if (!a || a->n_args == 0)
        return a;
    g_autofree Sym *args = g_new0(Sym, a->n_args);
    bool changed = false;
    for (int i = 0; i < a->n_args; i++) {
        args[i] = map(a->args[i], data);
        changed |= args[i] != a->args[i];
    }
    return changed ? rebuild(a, args) : a;
}

typedef struct {
    SymMap map;
    void *data;
} Rewriter;

static Sym rewrite_part(Sym a, void *data) {
    const Rewriter *rewriter = data;
    a = sym_map_args(a, rewrite_part, data);
    return a ? rewriter->map(a, rewriter->data) : NULL;
}

Sym sym_rewrite(Sym a, SymMap map, void *data) {
    return rewrite_part(a, &(Rewriter){map, data});
}

Sym sym_map_pair(Sym part, void *data) {
    const Sym *pair = data;
    return part == pair[0] ? pair[1] : part;
}

Sym sym_substitute(Sym a, Sym symbol, Sym replacement) {
    return sym_rewrite(a, sym_map_pair, (Sym[]){symbol, replacement});
}

int sym_compare(Sym a, Sym b) {
    if (a == b)
        return 0;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->name != b->name)
        return strcmp(a->name, b->name);
    for (int i = 0; i < a->n_args && i < b->n_args; i++)
        if (a->args[i] != b->args[i])
            return sym_compare(a->args[i], b->args[i]);
    if (a->n_args != b->n_args)
        return a->n_args - b->n_args;
    return a->number < b->number ? -1 : 1;
}
