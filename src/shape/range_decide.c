/* Proofs of conditions from ranges, and the simplifications that they allow. */
#include "shape/range_internal.h"
#include "shape/sym_internal.h"

enum { PROOF_DEPTH = 4, MAX_PROOF_WEIGHT = 200 };

static bool prove_not_negative(const Ranges *ranges, Sym a, int depth);

/* Writes each factor as its minimum plus something that is not negative: s*s - s, with s from 2
 * up, becomes t*t + 3*t + 2, whose coefficients are all positive. */
static bool prove_by_shifting(const Ranges *ranges, Sym a) {
    Sym shifted = sym_int(sym_constant(a));
    for (int i = 0; i < sym_count_terms(a); i++) {
        Sym term = sym_term(a, i), product = sym_int(term_coefficient(term));
        for (int k = 0; k < term_count_factors(term); k++) {
            int64_t min = range_of(ranges, term_factor(term, k)).min;
            if (min == RANGE_NO_MIN)
                return false;
            product = sym_mul(product, sym_add(term_factor(term, k), sym_int(min)));
        }
        shifted = sym_add(shifted, product);
    }
    for (int i = 0; shifted && i < sym_count_terms(shifted); i++)
        if (term_coefficient(sym_term(shifted, i)) < 0)
            return false;
    return shifted && sym_constant(shifted) >= 0;
}

/* For rest + scale*factor, by the cases or the bounds of that factor. */
static bool prove_by_factor(const Ranges *ranges, Sym rest, int64_t scale, Sym factor, int depth) {
    Sym x = factor->args[0], y = factor->args[1], k = sym_int(scale);
    if (factor->kind == SYM_FLOOR_DIV) {
        /* y*(x//y) lies in x - y + 1..x, and an integer above -1 is not negative. */
        Sym slack = sym_sub(y, sym_int(1)), bound = scale > 0 ? sym_sub(x, slack) : x;
        Sym scaled = sym_add(sym_add(sym_mul(rest, y), sym_mul(k, bound)), slack);
        return range_of(ranges, y).min > 0 && prove_not_negative(ranges, scaled, depth);
    }
    bool either_suffices = (factor->kind == SYM_MAX) == (scale > 0);
    bool first = prove_not_negative(ranges, sym_add(rest, sym_mul(k, x)), depth);
    if (first == either_suffices)
        return first;
    return prove_not_negative(ranges, sym_add(rest, sym_mul(k, y)), depth);
}

static bool prove_not_negative(const Ranges *ranges, Sym a, int depth) {
    if (!a || a->is_real)
        return false;
    Range range = range_of(ranges, a);
    if (range.min >= 0 || range.max < 0 || a->weight > MAX_PROOF_WEIGHT)
        return range.min >= 0;
    if (prove_by_shifting(ranges, a))
        return true;
    for (int i = 0; i < sym_count_terms(a) && depth > 0; i++) {
        Sym term = sym_term(a, i), factor = term_factor(term, 0);
        bool splits =
            factor->kind == SYM_MIN || factor->kind == SYM_MAX || factor->kind == SYM_FLOOR_DIV;
        if (splits && term_count_factors(term) == 1)
            return prove_by_factor(ranges, sym_sub(a, term), term_coefficient(term), factor,
                                   depth - 1);
    }
    return false;
}

static bool prove_at_most(const Ranges *ranges, Sym a, Sym b) {
    /* Slices end at the largest integer, which a subtraction would overflow. */
    if (!a->is_real && !b->is_real && range_of(ranges, a).max <= range_of(ranges, b).min)
        return true;
    return prove_not_negative(ranges, sym_sub(b, a), PROOF_DEPTH);
}

static bool prove_less(const Ranges *ranges, Sym a, Sym b) {
    return prove_not_negative(ranges, sym_sub(sym_sub(b, a), sym_int(1)), PROOF_DEPTH);
}

static bool prove(const Ranges *ranges, Sym condition) {
    if (!condition)
        return false;
    if (condition->kind < SYM_EQ || condition->kind == SYM_CALL)
        return range_of(ranges, condition).min > 0 || range_of(ranges, condition).max < 0;
    Sym a = condition->args[0], b = condition->args[1];
    switch (condition->kind) {
    case SYM_EQ:
        return prove_at_most(ranges, a, b) && prove_at_most(ranges, b, a);
    case SYM_NE:
        return prove_less(ranges, a, b) || prove_less(ranges, b, a);
    case SYM_LT:
        return prove_less(ranges, a, b);
    case SYM_LE:
        return prove_at_most(ranges, a, b);
    case SYM_AND:
        return prove(ranges, a) && prove(ranges, b);
    default:
        return prove(ranges, a) || prove(ranges, b);
    }
}

Truth range_decide(const Ranges *ranges, Sym condition) {
    if (!condition || condition->kind == SYM_INT)
        return !condition ? TRUTH_MAYBE : condition->number ? TRUTH_ALWAYS : TRUTH_NEVER;
    gpointer known;
    if (ranges && g_hash_table_lookup_extended(ranges->decided, condition, NULL, &known))
        return GPOINTER_TO_INT(known);
    Sym simple = range_simplify(ranges, condition);
    Truth truth = sym_is(simple, 0)       ? TRUTH_NEVER
                  : prove(ranges, simple) ? TRUTH_ALWAYS
                                          : TRUTH_MAYBE;
    if (ranges)
        g_hash_table_insert(ranges->decided, (gpointer)condition, GINT_TO_POINTER(truth));
    return truth;
}

bool range_always(const Ranges *ranges, Sym condition) {
    return range_decide(ranges, condition) == TRUTH_ALWAYS;
}

/* What is to be shown: that `size` is `number`. */
typedef struct {
    const Ranges *ranges;
    Sym size;
    int64_t number;
} Goal;

static bool follows_from(const Goal *goal, Sym a, int64_t number, int depth);

/* No term is negative, so a sum of 0 has only zeros, and a sum of 1 has some term of 1. */
static bool follows_from_sum(const Goal *goal, Sym a, int64_t number, int depth) {
    if (a->n_args == 1)
        return follows_from(goal, a->args[0], number, depth);
    bool any = false, all = true;
    for (int i = 0; i < a->n_args; i++) {
        if (number < 0 || number > 1 || range_of(goal->ranges, a->args[i]).min < 0)
            return false;
        bool follows = follows_from(goal, a->args[i], number, depth);
        any |= follows;
        all &= follows;
    }
    return number == 0 ? any : all;
}

/* A product of 0 has some factor of 0, and one of 1 has only ones. */
static bool follows_from_product(const Goal *goal, Sym a, int64_t number, int depth) {
    if (a->number < 0 || number % a->number != 0)
        return a->number > 0;
    number /= a->number;
    if (a->n_args == 1)
        return follows_from(goal, a->args[0], number, depth);
    Goal rest = *goal;
    for (int i = 0; i < a->n_args; i++) {
        if (number == 0 ? !follows_from(goal, a->args[i], 0, depth)
                        : number != 1 || range_of(goal->ranges, a->args[i]).min < 0)
            return false;
        rest.size = sym_substitute(rest.size, a->args[i], sym_int(1));
    }
    return number == 0 || sym_is(range_simplify(goal->ranges, rest.size), goal->number);
}

/* Whether the goal holds wherever `a` is `number`. */
static bool follows_from(const Goal *goal, Sym a, int64_t number, int depth) {
    Range range = range_of(goal->ranges, a);
    if (number < range.min || number > range.max ||
        sym_is(range_simplify(goal->ranges, sym_substitute(goal->size, a, sym_int(number))),
               goal->number))
        return true;
    if (depth-- == 0 || a->is_real)
        return false;
    if (sym_is_unless(a)) {
        int64_t special = a->args[1]->number;
        return (special == number || follows_from(goal, a->args[0], number, depth)) &&
               (follows_from(goal, a->args[2], number, depth) ||
                follows_from(goal, a->args[0], special, depth));
    }
    if (a->kind == SYM_MIN || a->kind == SYM_MAX)
        return follows_from(goal, a->args[0], number, depth) &&
               follows_from(goal, a->args[1], number, depth);
    if (a->kind == SYM_ADD)
        return !__builtin_sub_overflow(number, a->number, &number) &&
               follows_from_sum(goal, a, number, depth);
    return a->kind == SYM_MUL && follows_from_product(goal, a, number, depth);
}

bool range_implies(const Ranges *ranges, Sym a, int64_t number, Sym b) {
    if (range_always(ranges, sym_ne(a, sym_int(number))))
        return true;
    return a && b && a->weight + b->weight <= MAX_PROOF_WEIGHT &&
           follows_from(&(Goal){ranges, b, number}, a, number, PROOF_DEPTH);
}

static Sym simplify_part(Sym part, void *ranges) {
    if (sym_is_unless(part) &&
        range_implies(ranges, part->args[0], part->args[1]->number, part->args[2]))
        return part->args[0];
    if (part->kind < SYM_FLOOR_DIV || part->kind == SYM_CALL || part->is_real)
        return part;
    Sym a = part->args[0], b = part->args[1];
    if (part->kind >= SYM_EQ)
        return prove(ranges, part) ? sym_int(1) : prove(ranges, sym_not(part)) ? sym_int(0) : part;
    if (part->kind == SYM_MIN || part->kind == SYM_MAX) {
        if (prove_at_most(ranges, a, b))
            return part->kind == SYM_MIN ? a : b;
        if (prove_at_most(ranges, b, a))
            return part->kind == SYM_MIN ? b : a;
        return part;
    }
    if (range_of(ranges, a).min >= 0 && prove_less(ranges, a, b))
        return part->kind == SYM_MOD ? a : sym_int(0);
    Range range = range_of(ranges, part);
    return range.min == range.max ? sym_int(range.min) : part;
}

static Sym simplify_whole(Sym a, void *ranges) {
    return range_simplify(ranges, a);
}

Sym range_simplify(const Ranges *ranges, Sym a) {
    if (!a || a->n_args == 0)
        return a;
    Sym simple = ranges ? g_hash_table_lookup(ranges->simplified, a) : NULL;
    if (simple)
        return simple;
    /* Part by part, as a size mostly consists of those of the layer before. */
    simple = sym_map_args(a, simplify_whole, (void *)ranges);
    simple = simple ? simplify_part(simple, (void *)ranges) : NULL;
    if (ranges)
        g_hash_table_insert(ranges->simplified, (gpointer)a, (gpointer)simple);
    return simple;
}

Sym range_min(const Ranges *ranges, Sym a, Sym b) {
    return range_simplify(ranges, sym_min(a, b));
}

Sym range_max(const Ranges *ranges, Sym a, Sym b) {
    return range_simplify(ranges, sym_max(a, b));
}
