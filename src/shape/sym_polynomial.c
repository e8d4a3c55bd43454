/* Sums and products. The canonical form is an expanded polynomial whose factors are everything
 * else: factors sorted within a term, and terms by falling degree. */
#include "shape/sym_internal.h"

enum { MAX_TERMS = 128, MAX_DEGREE = 32 };

int64_t sym_constant(Sym a) {
    return a->kind == SYM_INT || a->kind == SYM_ADD ? a->number : 0;
}

int sym_count_terms(Sym a) {
    return a->kind == SYM_ADD ? a->n_args : a->kind != SYM_INT;
}

Sym sym_term(Sym a, int index) {
    return a->kind == SYM_ADD ? a->args[index] : a;
}

int64_t term_coefficient(Sym term) {
    return term->kind == SYM_MUL || term->kind == SYM_INT ? term->number : 1;
}

int term_count_factors(Sym term) {
    return term->kind == SYM_MUL ? term->n_args : term->kind != SYM_INT;
}

Sym term_factor(Sym term, int index) {
    return term->kind == SYM_MUL ? term->args[index] : term;
}

static Sym make_term(int64_t coefficient, int count, const Sym *factors) {
    if (count == 0 || coefficient == 0)
        return sym_int(coefficient);
    if (count == 1 && coefficient == 1)
        return factors[0];
    return sym_make(SYM_MUL, coefficient, NULL, count, factors);
}

Sym term_scaled_to(Sym term, int64_t coefficient) {
    return make_term(coefficient, term_count_factors(term),
                     term->kind == SYM_MUL ? term->args : &term);
}

/* Ignores coefficients. Multiplying both sides by a term keeps this order, as division needs. */
static int compare_terms(Sym a, Sym b) {
    int degree = term_count_factors(a);
    if (degree != term_count_factors(b))
        return term_count_factors(b) - degree;
    for (int i = 0; i < degree; i++)
        if (term_factor(a, i) != term_factor(b, i))
            return sym_compare(term_factor(a, i), term_factor(b, i));
    return 0;
}

static bool as_reals(Sym a, Sym b, double *x, double *y) {
    if (sym_is_dynamic(a) || sym_is_dynamic(b) || (!a->is_real && !b->is_real))
        return false;
    *x = a->is_real ? a->real : (double)a->number;
    *y = b->is_real ? b->real : (double)b->number;
    return true;
}

Sym sym_add(Sym a, Sym b) {
    int64_t constant;
    double x, y;
    if (!a || !b || __builtin_add_overflow(sym_constant(a), sym_constant(b), &constant))
        return NULL;
    if (as_reals(a, b, &x, &y))
        return sym_float(x + y);
    Sym terms[2 * MAX_TERMS];
    int count = 0, left = sym_count_terms(a), right = sym_count_terms(b);
    for (int i = 0, j = 0; i < left || j < right;) {
        int order = i == left ? 1 : j == right ? -1 : compare_terms(sym_term(a, i), sym_term(b, j));
        if (order != 0) {
            terms[count++] = order < 0 ? sym_term(a, i++) : sym_term(b, j++);
            continue;
        }
        Sym term = sym_term(a, i++);
        int64_t sum;
        if (__builtin_add_overflow(term_coefficient(term), term_coefficient(sym_term(b, j++)),
                                   &sum))
            return NULL;
        if (sum != 0)
            terms[count++] = term_scaled_to(term, sum);
    }
    if (count == 0)
        return sym_int(constant);
    if (count == 1 && constant == 0)
        return terms[0];
    return count > MAX_TERMS ? NULL : sym_make(SYM_ADD, constant, NULL, count, terms);
}

static Sym multiply_terms(Sym a, Sym b) {
    int64_t coefficient;
    int count = 0, left = term_count_factors(a), right = term_count_factors(b);
    if (left + right > MAX_DEGREE ||
        __builtin_mul_overflow(term_coefficient(a), term_coefficient(b), &coefficient))
        return NULL;
    Sym factors[MAX_DEGREE];
    for (int i = 0, j = 0; i < left || j < right;) {
        bool from_left =
            j == right || (i < left && sym_compare(term_factor(a, i), term_factor(b, j)) <= 0);
        factors[count++] = from_left ? term_factor(a, i++) : term_factor(b, j++);
    }
    return make_term(coefficient, count, factors);
}

Sym sym_mul(Sym a, Sym b) {
    double x, y;
    if (!a || !b)
        return NULL;
    if (as_reals(a, b, &x, &y))
        return sym_float(x * y);
    if (sym_is(a, 1) || sym_is(b, 1))
        return sym_is(a, 1) ? b : a;
    if (a->kind != SYM_ADD)
        return b->kind == SYM_ADD ? sym_mul(b, a) : multiply_terms(a, b);
    Sym sum = sym_mul(sym_int(a->number), b);
    for (int i = 0; i < a->n_args && sum; i++)
        sum = sym_add(sum, sym_mul(a->args[i], b));
    return sum;
}

Sym sym_neg(Sym a) {
    return sym_mul(sym_int(-1), a);
}

Sym sym_sub(Sym a, Sym b) {
    return sym_add(a, sym_neg(b));
}

Sym sym_product(int count, const Sym *factors) {
    Sym product = sym_int(1);
    for (int i = 0; i < count; i++)
        product = sym_mul(product, factors[i]);
    return product;
}

Sym sym_pow(Sym base, Sym exponent) {
    int64_t power;
    if (!base || !exponent)
        return NULL;
    if (!sym_as_int(exponent, &power) || power < 0 || power > 64) {
        bool is_real = base->is_real || exponent->is_real || sym_constant(exponent) < 0;
        return sym_call(is_real ? "FloatPow" : "PowByNatural", 2, (Sym[]){base, exponent});
    }
    Sym result = sym_int(1);
    while (power-- > 0)
        result = sym_mul(result, base);
    return result;
}

static Sym divide_terms(Sym a, Sym b) {
    int64_t above = term_coefficient(a), below = term_coefficient(b);
    if (below == 0 || (above == INT64_MIN && below == -1) || above % below != 0)
        return NULL;
    Sym factors[MAX_DEGREE];
    int count = 0, cancelled = 0;
    for (int i = 0; i < term_count_factors(a); i++) {
        if (cancelled < term_count_factors(b) && term_factor(a, i) == term_factor(b, cancelled))
            cancelled++;
        else
            factors[count++] = term_factor(a, i);
    }
    return cancelled < term_count_factors(b) ? NULL : make_term(above / below, count, factors);
}

Sym sym_exact_div(Sym a, Sym b) {
    if (!a || !b || sym_is(b, 0) || a->is_real || b->is_real)
        return NULL;
    Sym quotient = sym_int(0);
    for (int round = 0; a && round <= MAX_TERMS; round++) {
        if (sym_is(a, 0))
            return quotient;
        Sym part = divide_terms(sym_term(a, 0), sym_term(b, 0));
        quotient = sym_add(quotient, part);
        a = sym_sub(a, sym_mul(part, b));
    }
    return NULL;
}
