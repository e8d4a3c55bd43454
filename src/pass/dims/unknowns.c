#include "pass/dims/unknowns.h"

typedef struct {
    Sym example;
    bool is_dynamic;
    Sym settled; /* of an open size, or NULL */
    Sym factors; /* of a merged one: a call that has them as its arguments */
} Unknown;

struct Unknowns {
    Program *program;
    GHashTable *by_symbol;
    GHashTable *merges; /* by their factors, as one expression */
};

static void add(Unknowns *unknowns, Sym symbol, Unknown unknown) {
    g_hash_table_insert(unknowns->by_symbol, (gpointer)symbol, g_memdup2(&unknown, sizeof unknown));
}

static Unknown *find(const Unknowns *unknowns, Sym size) {
    return size && size->kind == SYM_SYMBOL ? g_hash_table_lookup(unknowns->by_symbol, size) : NULL;
}

Unknowns *unknowns_new(Program *program, const GPtrArray *dynamic_symbols) {
    Unknowns *unknowns = g_new(Unknowns, 1);
    *unknowns = (Unknowns){program, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < dynamic_symbols->len; i++) {
        Sym symbol = dynamic_symbols->pdata[i];
        add(unknowns, symbol, (Unknown){sym_int(range_of(program->ranges, symbol).example), true});
    }
    return unknowns;
}

void unknowns_free(Unknowns *unknowns) {
    g_hash_table_unref(unknowns->by_symbol);
    g_hash_table_unref(unknowns->merges);
    g_free(unknowns);
}

static Sym add_stand_in(Unknowns *unknowns, int64_t example, Sym factors) {
    g_autofree char *name = g_strdup_printf("?%u", g_hash_table_size(unknowns->by_symbol));
    Sym symbol = sym_symbol(name);
    add(unknowns, symbol, (Unknown){sym_int(example), .factors = factors});
    edit_set_range(unknowns->program, symbol,
                   &(Range){MIN(example, 2), RANGE_NO_MAX, true, example});
    return symbol;
}

Sym unknowns_open(Unknowns *unknowns, Sym size) {
    int64_t number;
    return sym_as_int(size, &number) && number > 0 ? add_stand_in(unknowns, number, NULL) : size;
}

Sym unknowns_merge(Unknowns *unknowns, int count, const Sym *factors) {
    Sym product = sym_product(count, factors), key = sym_call("Merged", count, factors);
    int64_t example;
    if (count < 2 || !key || !unknowns_in(unknowns, product) ||
        !range_example(unknowns->program->ranges, product, &example))
        return product;
    if (!g_hash_table_contains(unknowns->merges, key))
        g_hash_table_insert(unknowns->merges, (gpointer)key,
                            (gpointer)add_stand_in(unknowns, example, key));
    return g_hash_table_lookup(unknowns->merges, key);
}

Sym unknowns_factors(const Unknowns *unknowns, Sym size) {
    const Unknown *unknown = find(unknowns, size);
    return unknown ? unknown->factors : NULL;
}

unsigned unknowns_in(const Unknowns *unknowns, Sym size) {
    const Unknown *unknown = find(unknowns, size);
    if (unknown && !unknown->factors)
        return unknown->is_dynamic
                   ? HOLDS_DYNAMIC
                   : HOLDS_OPEN | (sym_is(unknown->example, 1) ? HOLDS_OPEN_ONE : 0);
    unsigned holding = 0;
    size = unknown ? unknown->factors : size;
    for (int i = 0; size && i < size->n_args; i++)
        holding |= unknowns_in(unknowns, size->args[i]);
    return holding;
}

unsigned unknowns_in_type(const Unknowns *unknowns, const Type *type) {
    unsigned holding = unknowns_in(unknowns, type->scalar);
    for (int i = 0; i < type->rank; i++)
        holding |= unknowns_in(unknowns, type->sizes[i]);
    for (int i = 0; i < type->n_content; i++)
        holding |= unknowns_in(unknowns, type->content[i]);
    return holding | (type->element ? unknowns_in_type(unknowns, type->element) : 0);
}

static Sym resolve_part(Sym part, void *data) {
    Resolver *resolver = data;
    Unknown *unknown = find(resolver->unknowns, part);
    if (!unknown)
        return part;
    if (unknown->is_dynamic)
        return resolver->resolution == RESOLVE_ORIGINAL ? unknown->example : part;
    if (unknown->settled) {
        /* Stored back, so that chains of open sizes stay short. */
        unknown->settled = unknowns_resolve(resolver->unknowns, unknown->settled, RESOLVE_SETTLED);
        return sym_rewrite(unknown->settled, resolve_part, resolver);
    }
    if (!unknown->factors) {
        bool gives_way =
            resolver->resolution >= (sym_is(unknown->example, 1) ? RESOLVE_ONES : RESOLVE_NUMBERS);
        return gives_way ? unknown->example : part;
    }
    int count = unknown->factors->n_args;
    g_autofree Sym *factors = g_new(Sym, count);
    for (int i = 0; i < count; i++)
        factors[i] = sym_rewrite(unknown->factors->args[i], resolve_part, resolver);
    return resolver->resolution >= RESOLVE_FINAL
               ? sym_product(count, factors)
               : unknowns_merge(resolver->unknowns, count, factors);
}

Sym unknowns_resolve(Unknowns *unknowns, Sym size, Resolution resolution) {
    return sym_rewrite(size, resolve_part, &(Resolver){unknowns, resolution});
}

const Type *unknowns_resolve_type(Unknowns *unknowns, const Type *type, Resolution resolution) {
    return type_rewrite(type, resolve_part, &(Resolver){unknowns, resolution});
}

static Sym multiply_out(Sym part, void *unknowns) {
    Sym factors = unknowns_factors(unknowns, part);
    return factors
               ? sym_rewrite(sym_product(factors->n_args, factors->args), multiply_out, unknowns)
               : part;
}

static bool is_open(const Unknowns *unknowns, Sym size) {
    const Unknown *unknown = find(unknowns, size);
    return unknown && !unknown->is_dynamic && !unknown->factors;
}

static bool settle(Unknowns *unknowns, Sym open, Sym value) {
    int64_t example;
    if (!is_open(unknowns, open) || !value ||
        sym_contains(sym_rewrite(value, multiply_out, unknowns), open) ||
        !range_example(unknowns->program->ranges, value, &example) ||
        !sym_is(find(unknowns, open)->example, example))
        return false;
    find(unknowns, open)->settled = value;
    return true;
}

bool unknowns_split(Unknowns *unknowns, Sym size, int64_t number, Sym *outer, Sym *inner) {
    Unknown *whole = is_open(unknowns, size) ? find(unknowns, size) : NULL;
    if (!whole || whole->settled || whole->example->number % number != 0)
        return false;
    *outer = unknowns_open(unknowns, sym_int(number));
    *inner = unknowns_open(unknowns, sym_int(whole->example->number / number));
    whole->settled = unknowns_merge(unknowns, 2, (Sym[]){*outer, *inner});
    return true;
}

/* Two merged sizes whose factors pair off, by their examples, are equal factor by factor. */
static bool equate_factors(Unknowns *unknowns, Sym a, Sym b) {
    if (!a || !b || a->n_args != b->n_args)
        return false;
    for (int i = 0; i < a->n_args; i++)
        if (unknowns_resolve(unknowns, a->args[i], RESOLVE_ORIGINAL) !=
            unknowns_resolve(unknowns, b->args[i], RESOLVE_ORIGINAL))
            return false;
    for (int i = 0; i < a->n_args; i++)
        unknowns_equate(unknowns, a->args[i], b->args[i]);
    return true;
}

/* Solves `difference == 0` for one open size, with the others at their numbers. */
static void solve(Unknowns *unknowns, Sym difference) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(difference, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        Sym open = symbols->pdata[i], alone = difference;
        for (guint k = 0; k < symbols->len && is_open(unknowns, open); k++)
            if (k != i && is_open(unknowns, symbols->pdata[k]))
                alone = sym_substitute(alone, symbols->pdata[k],
                                       find(unknowns, symbols->pdata[k])->example);
        Sym rest = sym_substitute(alone, open, sym_int(0));
        Sym value = sym_exact_div(sym_neg(rest), sym_exact_div(sym_sub(alone, rest), open));
        /* Between several open sizes and no dynamic one, nothing is learnt. */
        if ((symbols->len == 1 || unknowns_in(unknowns, value) & HOLDS_DYNAMIC) &&
            settle(unknowns, open, value))
            return;
    }
}

void unknowns_equate(Unknowns *unknowns, Sym a, Sym b) {
    a = unknowns_resolve(unknowns, a, RESOLVE_SETTLED);
    b = unknowns_resolve(unknowns, b, RESOLVE_SETTLED);
    if (a == b || !((unknowns_in(unknowns, a) | unknowns_in(unknowns, b)) & HOLDS_OPEN) ||
        settle(unknowns, a, b) || settle(unknowns, b, a) ||
        equate_factors(unknowns, unknowns_factors(unknowns, a), unknowns_factors(unknowns, b)))
        return;
    solve(unknowns, sym_rewrite(sym_sub(a, b), multiply_out, unknowns));
}
