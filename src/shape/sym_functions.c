/* The canonical forms of what is no polynomial: divisions, extremes, conditions and calls. */
#include "shape/sym_internal.h"

/* Makes the node, or its value if no argument holds a symbol. */
static Sym make_or_fold(SymKind kind, const char *name, int n_args, const Sym *args) {
    bool constant = true;
    for (int i = 0; i < n_args; i++) {
        if (!args[i])
            return NULL;
        constant &= !sym_is_dynamic(args[i]);
    }
    if (!constant)
        return sym_make(kind, 0, name, n_args, args);
    struct SymNode draft = {.kind = kind, .name = name, .n_args = n_args, .args = args};
    Number value;
    if (!sym_evaluate(&draft, NULL, NULL, &value))
        return NULL;
    return value.is_real ? sym_float(value.real) : sym_int(value.integer);
}

static Sym pair(SymKind kind, Sym a, Sym b) {
    return make_or_fold(kind, NULL, 2, (Sym[]){a, b});
}

static Sym sorted_pair(SymKind kind, Sym a, Sym b) {
    return a && b && sym_compare(a, b) > 0 ? pair(kind, b, a) : pair(kind, a, b);
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b % a != 0) {
        int64_t rest = b % a;
        b = a;
        a = rest == -1 ? 1 : rest;
    }
    return ABS(a);
}

/* (x//c + rest)//d is (x + c*rest)//(c*d). NULL if `a` has no such term. */
static Sym merge_divisions(Sym a, Sym divisor) {
    for (int i = 0; i < sym_count_terms(a); i++) {
        Sym term = sym_term(a, i);
        int64_t inner;
        if (term->kind == SYM_FLOOR_DIV && sym_as_int(term->args[1], &inner) && inner > 0) {
            Sym above = sym_add(term->args[0], sym_mul(sym_sub(a, term), term->args[1]));
            return sym_floor_div(above, sym_mul(term->args[1], divisor));
        }
    }
    return NULL;
}

/* Takes whole multiples out, and leaves a constant in (-divisor, 0] inside, as PyTorch's
 * convolutions spell it: 1 + (s - 1)//2. */
static Sym divide_by_number(Sym a, int64_t divisor) {
    Sym whole = sym_int(0), rest = sym_int(0);
    int64_t common = divisor, constant = sym_constant(a);
    for (int i = 0; i < sym_count_terms(a); i++) {
        Sym term = sym_term(a, i);
        int64_t coefficient = term_coefficient(term);
        if (coefficient % divisor == 0) {
            whole = sym_add(whole, term_scaled_to(term, coefficient / divisor));
        } else {
            rest = sym_add(rest, term);
            common = common_divisor(common, coefficient);
        }
    }
    rest = sym_exact_div(rest, sym_int(common));
    constant = floor_quotient(constant, common);
    divisor /= common;
    int64_t inside = constant % divisor;
    whole = sym_add(whole, sym_int(constant / divisor + (inside > 0)));
    rest = sym_add(rest, sym_int(inside > 0 ? inside - divisor : inside));
    if (!rest || divisor == 1)
        return sym_add(whole, rest);
    Sym merged = merge_divisions(rest, sym_int(divisor));
    return sym_add(whole, merged ? merged : pair(SYM_FLOOR_DIV, rest, sym_int(divisor)));
}

static Sym divide_by_expression(Sym a, Sym b) {
    Sym exact = sym_exact_div(a, b);
    if (exact)
        return exact;
    for (int i = 0; b->kind != SYM_ADD && i < term_count_factors(b); i++) {
        Sym reduced = sym_exact_div(a, term_factor(b, i));
        if (reduced)
            return sym_floor_div(reduced, sym_exact_div(b, term_factor(b, i)));
    }
    return pair(SYM_FLOOR_DIV, a, b);
}

Sym sym_floor_div(Sym a, Sym b) {
    if (!a || !b || sym_is(b, 0))
        return NULL;
    if (a->is_real || b->is_real || (!sym_is_dynamic(a) && !sym_is_dynamic(b)))
        return pair(SYM_FLOOR_DIV, a, b);
    if (b->kind != SYM_INT)
        return divide_by_expression(a, b);
    return b->number < 0 ? sym_floor_div(sym_neg(a), sym_neg(b)) : divide_by_number(a, b->number);
}

Sym sym_ceil_div(Sym a, Sym b) {
    if (b && b->kind == SYM_INT && b->number < 0)
        return sym_ceil_div(sym_neg(a), sym_neg(b));
    return sym_add(sym_floor_div(sym_sub(a, sym_int(1)), b), sym_int(1));
}

Sym sym_mod(Sym a, Sym b) {
    if (!a || !b || sym_is(b, 0))
        return NULL;
    if (a->is_real || b->is_real || !sym_is_dynamic(a))
        return pair(SYM_MOD, a, b);
    if (sym_exact_div(a, b))
        return sym_int(0);
    Sym rest = b->kind == SYM_INT ? sym_mod(sym_int(sym_constant(a)), b) : sym_int(sym_constant(a));
    for (int i = 0; i < sym_count_terms(a); i++)
        if (!sym_exact_div(sym_term(a, i), b))
            rest = sym_add(rest, sym_term(a, i));
    return pair(SYM_MOD, rest, b);
}

/* True if a - b is a plain integer. */
static bool differ_by_number(Sym a, Sym b, int64_t *difference) {
    return a && b && !a->is_real && !b->is_real && sym_is_dynamic(a) &&
           sym_as_int(sym_sub(a, b), difference);
}

static Sym extreme(SymKind kind, Sym a, Sym b) {
    int64_t difference;
    if (differ_by_number(a, b, &difference))
        return (difference < 0) == (kind == SYM_MIN) ? a : b;
    if (a && a->kind == kind && (a->args[0] == b || a->args[1] == b))
        return a;
    if (b && b->kind == kind && (b->args[0] == a || b->args[1] == a))
        return b;
    return sorted_pair(kind, a, b);
}

Sym sym_min(Sym a, Sym b) {
    return extreme(SYM_MIN, a, b);
}

Sym sym_max(Sym a, Sym b) {
    return extreme(SYM_MAX, a, b);
}

static Sym comparison(SymKind kind, Sym a, Sym b) {
    int64_t difference;
    if (differ_by_number(a, b, &difference))
        return pair(kind, sym_int(difference), sym_int(0));
    if (kind == SYM_LT || kind == SYM_LE || !a || !b)
        return pair(kind, a, b);
    /* A number goes on the right. */
    bool swap = sym_is_dynamic(b) && (!sym_is_dynamic(a) || sym_compare(a, b) > 0);
    return swap ? pair(kind, b, a) : pair(kind, a, b);
}

Sym sym_eq(Sym a, Sym b) {
    return comparison(SYM_EQ, a, b);
}

Sym sym_ne(Sym a, Sym b) {
    return comparison(SYM_NE, a, b);
}

Sym sym_lt(Sym a, Sym b) {
    return comparison(SYM_LT, a, b);
}

Sym sym_le(Sym a, Sym b) {
    return comparison(SYM_LE, a, b);
}

/* 0 or 1, as `and` and `or` give. */
static Sym as_condition(Sym a) {
    return a->kind >= SYM_EQ && a->kind < SYM_CALL ? a : sym_ne(a, sym_int(0));
}

static Sym connective(SymKind kind, Sym a, Sym b) {
    if (!a || !b)
        return NULL;
    if (b->kind == SYM_INT && a->kind != SYM_INT)
        return connective(kind, b, a);
    if (a->kind == SYM_INT)
        return (a->number != 0) == (kind == SYM_AND) ? as_condition(b) : sym_int(a->number != 0);
    return a == b ? as_condition(a) : sorted_pair(kind, a, b);
}

Sym sym_and(Sym a, Sym b) {
    return connective(SYM_AND, a, b);
}

Sym sym_or(Sym a, Sym b) {
    return connective(SYM_OR, a, b);
}

Sym sym_not(Sym a) {
    if (!a)
        return NULL;
    switch (a->kind) {
    case SYM_EQ:
        return sym_ne(a->args[0], a->args[1]);
    case SYM_NE:
        return sym_eq(a->args[0], a->args[1]);
    case SYM_LT:
        return sym_le(a->args[1], a->args[0]);
    case SYM_LE:
        return sym_lt(a->args[1], a->args[0]);
    case SYM_AND:
        return sym_or(sym_not(a->args[0]), sym_not(a->args[1]));
    case SYM_OR:
        return sym_and(sym_not(a->args[0]), sym_not(a->args[1]));
    default:
        return sym_eq(a, sym_int(0));
    }
}

static bool is_call(Sym a, const char *name, int n_args) {
    return a->kind == SYM_CALL && a->n_args == n_args && g_str_equal(a->name, name);
}

/* The integer that a float expression equals exactly, as 2.0*float(s) does; else NULL. */
static Sym as_whole(Sym a) {
    if (!a->is_real)
        return a;
    if (a->kind == SYM_FLOAT)
        return ABS(a->real) < 1e15 && a->real == (double)(int64_t)a->real
                   ? sym_int((int64_t)a->real)
                   : NULL;
    if (is_call(a, "ToFloat", 1))
        return as_whole(a->args[0]);
    if (a->kind != SYM_MUL && a->kind != SYM_ADD)
        return NULL;
    Sym whole = sym_int(a->number);
    for (int i = 0; i < a->n_args; i++)
        whole = (a->kind == SYM_MUL ? sym_mul : sym_add)(whole, as_whole(a->args[i]));
    return whole;
}

static Sym without_rounding(const char *name, Sym a) {
    if (is_call(a, "IntTrueDiv", 2) && g_str_equal(name, "FloorToInt"))
        return sym_floor_div(a->args[0], a->args[1]);
    if (is_call(a, "IntTrueDiv", 2) && g_str_equal(name, "CeilToInt"))
        return sym_ceil_div(a->args[0], a->args[1]);
    return as_whole(a);
}

#define UNLESS "Unless"

Sym sym_unless(Sym a, int64_t special, Sym instead) {
    if (sym_as_int(a, NULL))
        return a->number == special ? instead : a;
    if (a == instead || sym_is(instead, special))
        return a;
    return sym_make(SYM_CALL, 0, UNLESS, 3, (Sym[]){a, sym_int(special), instead});
}

bool sym_is_unless(Sym a) {
    return a && is_call(a, UNLESS, 3) && a->args[1]->kind == SYM_INT;
}

bool sym_has_unless(Sym a) {
    for (int i = 0; a && i < a->n_args; i++)
        if (sym_has_unless(a->args[i]))
            return true;
    return sym_is_unless(a);
}

Sym sym_call(const char *name, int n_args, const Sym *args) {
    if (n_args == 3 && sym_as_int(args[1], NULL) && g_str_equal(name, UNLESS))
        return sym_unless(args[0], args[1]->number, args[2]);
    Sym simpler = n_args == 1 && args[0] && g_str_has_suffix(name, "ToInt")
                      ? without_rounding(name, args[0])
                      : NULL;
    return simpler ? simpler : make_or_fold(SYM_CALL, name, n_args, args);
}
