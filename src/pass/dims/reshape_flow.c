#include "pass/dims/reshape_flow.h"

/* One factor of the operand's element count. They lie outermost first. */
typedef struct {
    Sym size; /* NULL for one that the plan does not follow, which may be cut and regrouped */
    int64_t example;
} Factor;

typedef struct {
    Unknowns *unknowns;
    const Ranges *ranges;
    GArray *factors;
    guint next;
} Flow;

static bool add_factors(Flow *flow, Sym size) {
    Sym parts = unknowns_factors(flow->unknowns, size);
    Factor factor = {unknowns_in(flow->unknowns, size) ? size : NULL};
    if (!range_example(flow->ranges, size, &factor.example) || factor.example < 1)
        return false;
    bool is_product = factor.size && size->kind == SYM_MUL;
    if (!parts && !is_product) {
        g_array_append_val(flow->factors, factor);
        return true;
    }
    /* A product that no reshape made comes from joining or repeating: the count is outermost. */
    bool added = !is_product || size->number == 1 || add_factors(flow, sym_int(size->number));
    parts = parts ? parts : size;
    for (int i = 0; added && i < parts->n_args; i++)
        added = add_factors(flow, parts->args[i]);
    return added;
}

static Factor *peek(const Flow *flow, guint ahead) {
    return flow->next + ahead < flow->factors->len
               ? &g_array_index(flow->factors, Factor, flow->next + ahead)
               : NULL;
}

static void take(Flow *flow, GPtrArray *taken) {
    const Factor *factor = peek(flow, 0);
    flow->next++;
    if (factor->size || factor->example > 1)
        g_ptr_array_add(taken, (gpointer)(factor->size ? factor->size : sym_int(factor->example)));
}

/* Takes factors until their product is `wanted`. */
static bool take_exactly(Flow *flow, int64_t wanted, GPtrArray *taken) {
    while (wanted > 1) {
        Factor *factor = peek(flow, 0), *after = peek(flow, 1);
        Sym outer_part;
        if (factor && wanted % factor->example == 0) {
            wanted /= factor->example;
            take(flow, taken);
        } else if (factor && !factor->size && factor->example % wanted == 0) {
            factor->example /= wanted;
            g_ptr_array_add(taken, (gpointer)sym_int(wanted));
            return true;
        } else if (factor && unknowns_split(flow->unknowns, factor->size, wanted, &outer_part,
                                            &factor->size)) {
            factor->example /= wanted;
            g_ptr_array_add(taken, (gpointer)outer_part);
            return true;
        } else if (factor && !factor->size && after && (!after->size || after->example == 1)) {
            /* Regrouped with its neighbour, or stepping over a size of 1 to reach it. */
            Factor outer = *factor;
            *factor = after->size ? *after : (Factor){NULL, 1};
            if (!after->size &&
                __builtin_mul_overflow(outer.example, after->example, &outer.example))
                return false;
            *after = outer;
        } else {
            return false;
        }
    }
    return true;
}

static guint count_ones(const Flow *flow) {
    guint count = 0;
    while (peek(flow, count) && peek(flow, count)->example == 1)
        count++;
    return count;
}

/* A result dim of 1 takes the next factor of 1. With more such factors than dims, those that the
 * plan follows go first. */
static void take_one(Flow *flow, guint dims_of_one, GPtrArray *taken) {
    while (count_ones(flow) > dims_of_one && !peek(flow, 0)->size)
        flow->next++;
    if (count_ones(flow) > 0)
        take(flow, taken);
}

/* A factor of 1 with no dim of its own joins a neighbour, and shapes do not tell which. One that
 * was written as -1 takes it. Else it goes with the next, as in batch * heads, but not with the
 * last dim, which holds features: steps * batch. */
static bool joins_dim_before(const Flow *flow, int dim, int rank, const Sym *had) {
    if (dim == rank - 1 || unknowns_in(flow->unknowns, had[dim]) & HOLDS_DYNAMIC)
        return true;
    return dim == rank - 2 && !(unknowns_in(flow->unknowns, had[dim + 1]) & HOLDS_DYNAMIC);
}

static Sym size_of(const Flow *flow, GPtrArray *taken, Sym old) {
    /* What the plan does not follow may hold the file's own symbols, and was taken as a number. */
    Sym followed = sym_int(1);
    for (guint i = 0; i < taken->len; i++)
        if (unknowns_in(flow->unknowns, taken->pdata[i]))
            followed = sym_mul(followed, taken->pdata[i]);
    if (sym_is(followed, 1))
        return old;
    Sym original = unknowns_resolve(flow->unknowns, followed, RESOLVE_ORIGINAL);
    Sym rest = sym_is_dynamic(old) ? sym_exact_div(old, original) : sym_int(1);
    for (guint i = 0; sym_is_dynamic(old) && rest && i < taken->len; i++) {
        if (!unknowns_in(flow->unknowns, taken->pdata[i])) {
            taken->pdata[i] = (gpointer)rest;
            rest = sym_int(1);
        }
    }
    return sym_mul(rest,
                   unknowns_merge(flow->unknowns, (int)taken->len, (const Sym *)taken->pdata));
}

bool reshape_flow(Unknowns *unknowns, const Ranges *ranges, const Type *operand, const Type *result,
                  const Sym *had, Sym *sizes) {
    g_autoptr(GArray) factors = g_array_new(FALSE, FALSE, sizeof(Factor));
    Flow flow = {unknowns, ranges, factors};
    int64_t examples[MAX_RANK + 1] = {0};
    for (int i = 0; i < operand->rank; i++)
        if (!add_factors(&flow, operand->sizes[i]))
            return false;
    for (int i = 0; i < result->rank; i++)
        if (!range_example(ranges, result->sizes[i], &examples[i]))
            return false;
    for (int i = 0; i < result->rank; i++) {
        g_autoptr(GPtrArray) taken = g_ptr_array_new();
        guint dims_of_one = 0;
        while (examples[i + dims_of_one] == 1)
            dims_of_one++;
        if (dims_of_one > 0)
            take_one(&flow, dims_of_one, taken);
        else if (!take_exactly(&flow, examples[i], taken))
            return false;
        if (examples[i + 1] != 1 && joins_dim_before(&flow, i, result->rank, had))
            while (count_ones(&flow) > 0)
                take(&flow, taken);
        if (!(sizes[i] = size_of(&flow, taken, result->sizes[i])))
            return false;
    }
    for (; peek(&flow, 0); flow.next++)
        if (peek(&flow, 0)->size)
            return false;
    return true;
}
