/* Arithmetic on single elements. The answer is what a runtime would compute, or NULL.
 *
 * A float that depends on a size is followed as a fraction, and only for as long as float
 * arithmetic would be exact: until it is divided by something other than a power of two. */
#include "ops/onnx/content.h"

#include <math.h>

#define QUOTIENT "IntTrueDiv"
enum { MAX_EXACT = 1 << 24, MAX_DENOMINATOR = 1 << 10 };

Sym content_real(Dtype dtype, double number) {
    if (dtype != DTYPE_FLOAT64)
        number = (float)number;
    bool is_whole = fabs(number) <= MAX_EXACT && number == floor(number);
    if (is_whole && !(number == 0 && signbit(number)))
        return sym_int((int64_t)number);
    return isfinite(number) ? sym_float(number) : NULL;
}

bool content_number(Sym element, double *number) {
    if (!element || sym_is_dynamic(element))
        return false;
    *number = element->kind == SYM_FLOAT ? element->real : (double)element->number;
    return true;
}

typedef struct {
    Sym above, below;
} Fraction;

static Fraction as_fraction(Sym a) {
    if (!a || !a->is_real)
        return (Fraction){a, sym_int(1)};
    if (a->kind == SYM_CALL && a->n_args == 2 && g_str_equal(a->name, QUOTIENT))
        return (Fraction){a->args[0], a->args[1]};
    for (int below = 1; a->kind == SYM_FLOAT && below <= MAX_DENOMINATOR; below *= 2)
        if (fabs(a->real) < MAX_EXACT && a->real * below == floor(a->real * below))
            return (Fraction){sym_int((int64_t)(a->real * below)), sym_int(below)};
    return (Fraction){0};
}

static bool is_exact(Fraction a) {
    int64_t below = 0;
    return a.above && sym_as_int(a.below, &below) && below > 0 && below <= MAX_DENOMINATOR &&
           (below & (below - 1)) == 0;
}

static Sym quotient(Sym above, Sym below) {
    Sym whole = sym_exact_div(above, below);
    return whole ? whole : sym_call(QUOTIENT, 2, (Sym[]){above, below});
}

Sym content_scale(Sym size, Sym scale) {
    double count = 0, factor = 0;
    if (content_number(size, &count) && content_number(scale, &factor)) {
        float scaled = floorf((float)count * (float)factor);
        if (factor == 1 || !(fabsf(scaled) < 0x1p62))
            return factor == 1 ? size : NULL;
        return sym_int((int64_t)scaled);
    }
    Fraction fraction = as_fraction(scale);
    return is_exact(fraction) ? sym_floor_div(sym_mul(size, fraction.above), fraction.below) : NULL;
}

static Sym decided(const Site *site, Sym condition) {
    Truth truth = range_decide(site->ranges, condition);
    return truth == TRUTH_MAYBE ? NULL : sym_int(truth == TRUTH_ALWAYS);
}

static Sym fitted(Dtype dtype, Sym a) {
    int64_t number = 0, bytes = 0;
    if (!sym_as_int(a, &number))
        return dtype == DTYPE_INT32 || dtype == DTYPE_INT64 ? a : NULL;
    return dtype_encode_int(dtype, &bytes, 0, number) ? a : NULL;
}

/* Rounds towards zero. */
static Sym divide(Site *site, Sym a, Sym b) {
    int64_t above = 0, below = 0;
    if (sym_as_int(a, &above) && sym_as_int(b, &below))
        return below == 0 || above == INT64_MIN ? NULL : sym_int(above / below);
    /* `(n - n % b) / b` is how exporters, and our builder, spell a division that rounds down. */
    for (int i = 0; a && a->kind == SYM_ADD && i < a->n_args; i++) {
        Sym rest = sym_neg(a->args[i]), dividend = sym_add(a, rest);
        if (rest && rest->kind == SYM_MOD && rest == sym_mod(dividend, b))
            return sym_floor_div(dividend, b);
    }
    Sym whole = sym_exact_div(a, b);
    if (whole || site_sign(site, b) <= 0)
        return whole;
    int sign = site_sign(site, a);
    if (sign != 0)
        return sign > 0 ? sym_floor_div(a, b) : sym_ceil_div(a, b);
    return sym_sub(sym_floor_div(sym_max(a, sym_int(0)), b),
                   sym_floor_div(sym_max(sym_neg(a), sym_int(0)), b));
}

Sym content_cast(Site *site, Dtype to, Sym a) {
    double number = 0;
    bool is_number = content_number(a, &number);
    if (dtype_category(to) == CATEGORY_FLOAT)
        return is_number ? content_real(to, number) : a;
    if (to == DTYPE_BOOL)
        return is_number ? sym_int(number != 0)
                         : decided(site, sym_ne(as_fraction(a).above, sym_int(0)));
    if (is_number && a->kind == SYM_FLOAT)
        return fabs(number) < 0x1p62 ? fitted(to, sym_int((int64_t)number)) : NULL;
    Fraction fraction = as_fraction(a);
    return fitted(to, a && a->is_real ? divide(site, fraction.above, fraction.below) : a);
}

static Sym real_unary(const Site *site, Dtype dtype, double a) {
    static const struct {
        const char *op;
        double (*apply)(double);
    } functions[] = {
        {"Floor", floor}, {"Ceil", ceil}, {"Sqrt", sqrt}, {"Abs", fabs}, {"Round", rint}};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (site_is(site, functions[i].op))
            return content_real(dtype, functions[i].apply(a));
    if (site_is(site, "Reciprocal"))
        return a == 0 ? NULL : content_real(dtype, 1 / a);
    return site_is(site, "Neg") ? content_real(dtype, -a) : NULL;
}

Sym content_unary(Site *site, Dtype dtype, Sym a) {
    double number = 0;
    if (dtype_category(dtype) == CATEGORY_FLOAT && content_number(a, &number))
        return real_unary(site, dtype, number);
    Fraction fraction = as_fraction(a);
    if (!fraction.above)
        return NULL;
    if (site_is(site, "Not"))
        return decided(site, sym_eq(a, sym_int(0)));
    if (site_is(site, "Neg"))
        return quotient(sym_neg(fraction.above), fraction.below);
    if (site_is(site, "Floor"))
        return sym_floor_div(fraction.above, fraction.below);
    if (site_is(site, "Ceil"))
        return sym_ceil_div(fraction.above, fraction.below);
    if (a->is_real || !(site_is(site, "Abs") || site_is(site, "Relu")))
        return NULL;
    return range_max(site->ranges, a, site_is(site, "Abs") ? sym_neg(a) : sym_int(0));
}

static Sym real_binary(const char *op, Dtype dtype, double a, double b) {
    double result = g_str_equal(op, "Add")             ? a + b
                    : g_str_equal(op, "Sub")           ? a - b
                    : g_str_equal(op, "Mul")           ? a * b
                    : g_str_equal(op, "Div") && b != 0 ? a / b
                    : g_str_equal(op, "Pow")           ? pow(a, b)
                    : g_str_equal(op, "Min")           ? MIN(a, b)
                    : g_str_equal(op, "Max")           ? MAX(a, b)
                                                       : NAN;
    return content_real(dtype, result);
}

static Sym fraction_binary(const char *op, Fraction a, Fraction b) {
    if (!is_exact(a) || !is_exact(b))
        return NULL;
    Sym left = sym_mul(a.above, b.below), right = sym_mul(b.above, a.below);
    Sym below = sym_mul(a.below, b.below);
    if (g_str_equal(op, "Add"))
        return quotient(sym_add(left, right), below);
    if (g_str_equal(op, "Sub"))
        return quotient(sym_sub(left, right), below);
    if (g_str_equal(op, "Mul"))
        return quotient(sym_mul(a.above, b.above), below);
    return g_str_equal(op, "Div") ? quotient(left, right) : NULL;
}

static Sym condition(const char *op, Sym a, Sym b) {
    if (a->is_real || b->is_real)
        return NULL;
    return g_str_equal(op, "Equal")            ? sym_eq(a, b)
           : g_str_equal(op, "Xor")            ? sym_ne(a, b)
           : g_str_equal(op, "Less")           ? sym_lt(a, b)
           : g_str_equal(op, "LessOrEqual")    ? sym_le(a, b)
           : g_str_equal(op, "Greater")        ? sym_lt(b, a)
           : g_str_equal(op, "GreaterOrEqual") ? sym_le(b, a)
           : g_str_equal(op, "And")            ? sym_min(a, b)
           : g_str_equal(op, "Or")             ? sym_max(a, b)
                                               : NULL;
}

static Sym integer_binary(Site *site, const char *op, Sym a, Sym b) {
    if (g_str_equal(op, "Mod") && site_int(site, "fmod", 0))
        return sym_sub(a, sym_mul(b, divide(site, a, b)));
    return g_str_equal(op, "Add")                                           ? sym_add(a, b)
           : g_str_equal(op, "Sub")                                         ? sym_sub(a, b)
           : g_str_equal(op, "Mul")                                         ? sym_mul(a, b)
           : g_str_equal(op, "Div")                                         ? divide(site, a, b)
           : g_str_equal(op, "Mod")                                         ? sym_mod(a, b)
           : g_str_equal(op, "Min")                                         ? sym_min(a, b)
           : g_str_equal(op, "Max")                                         ? sym_max(a, b)
           : g_str_equal(op, "Pow") && b->kind == SYM_INT && b->number >= 0 ? sym_pow(a, b)
                                                                            : NULL;
}

Sym content_binary(Site *site, const char *op, Dtype dtype, Sym a, Sym b) {
    if (!a || !b)
        return NULL;
    /* Exporters ask of each size whether it is -1, which the range of `n - 1` would allow. */
    if (g_str_equal(op, "Equal") && sym_is(b, -1) && site_sign(site, a) > 0)
        return sym_int(0);
    Sym truth = condition(op, a, b);
    if (truth)
        return decided(site, truth);
    double first = 0, second = 0;
    bool is_float = dtype_category(dtype) == CATEGORY_FLOAT;
    if (is_float && content_number(a, &first) && content_number(b, &second))
        return real_binary(op, dtype, first, second);
    if (a->is_real || b->is_real || (is_float && g_str_equal(op, "Div")))
        return is_float ? fraction_binary(op, as_fraction(a), as_fraction(b)) : NULL;
    Sym result = range_simplify(site->ranges, integer_binary(site, op, a, b));
    return is_float ? result : fitted(dtype, result);
}
