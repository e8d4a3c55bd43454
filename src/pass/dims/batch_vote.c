#include "pass/dims/batch_vote.h"

typedef struct {
    int64_t size;
    int votes, places; /* the second sums its first dim in each tensor */
} Candidate;

static bool is_eligible(const Type *type, int dim, const BatchRules *rules) {
    if ((dim > 0 && !rules->later_dims) || (dim == type->rank - 1 && !rules->last_dim))
        return false;
    int64_t size;
    return sym_as_int(type->sizes[dim], &size) && size >= (rules->size_one ? 1 : 2);
}

static int first_dim_of_size(const Type *type, int64_t size, const BatchRules *rules) {
    for (int dim = 0; dim < type->rank; dim++)
        if (is_eligible(type, dim, rules) && sym_is(type->sizes[dim], size))
            return dim;
    return -1;
}

static void cast_votes(const Type *type, const BatchRules *rules, GArray *candidates) {
    for (int dim = 0; dim < type->rank; dim++) {
        if (!is_eligible(type, dim, rules) ||
            first_dim_of_size(type, type->sizes[dim]->number, rules) != dim)
            continue;
        guint at = 0;
        while (at < candidates->len &&
               g_array_index(candidates, Candidate, at).size != type->sizes[dim]->number)
            at++;
        if (at == candidates->len)
            g_array_append_val(candidates, ((Candidate){type->sizes[dim]->number}));
        g_array_index(candidates, Candidate, at).votes++;
        g_array_index(candidates, Candidate, at).places += dim;
    }
}

/* A first size that all voters share has every vote and no places, so it wins like any other. */
static int64_t elect(int count, const Type *const *types, const BatchRules *rules) {
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (int i = 0; i < count; i++)
        if (count == 1 || types[i]->rank >= 2)
            cast_votes(types[i], rules, candidates);
    Candidate best = {0};
    for (guint i = 0; i < candidates->len; i++) {
        Candidate other = g_array_index(candidates, Candidate, i);
        if (other.votes > best.votes || (other.votes == best.votes && other.places < best.places))
            best = other;
    }
    return best.size;
}

void batch_vote(int count, const Type *const *types, const BatchRules *rules, int *dims) {
    int64_t size = rules->size ? rules->size : elect(count, types, rules);
    for (int i = 0; i < count; i++)
        dims[i] = first_dim_of_size(types[i], size, rules);
}
