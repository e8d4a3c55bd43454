/* The value of an expression at given sizes, with Python's arithmetic. */
#include "shape/sym_internal.h"

#include <math.h>
#include <string.h>

#define UNARY_PREFIX "OpaqueUnaryFn_"

int64_t floor_quotient(int64_t a, int64_t b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

bool call_is_real(const char *name) {
    static const char *const names[] = {"ToFloat",      "FloatTrueDiv", "IntTrueDiv", "FloatPow",
                                        "TruncToFloat", "RoundDecimal", NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, UNARY_PREFIX);
}

static double real_of(Number a) {
    return a.is_real ? a.real : (double)a.integer;
}

static bool apply_to_integers(SymKind kind, int64_t a, int64_t b, int64_t *out) {
    switch (kind) {
    case SYM_ADD:
        return !__builtin_add_overflow(a, b, out);
    case SYM_MUL:
        return !__builtin_mul_overflow(a, b, out);
    case SYM_FLOOR_DIV:
    case SYM_MOD:
        if (b == 0 || (a == INT64_MIN && b == -1))
            return false;
        if (kind == SYM_FLOOR_DIV)
            *out = floor_quotient(a, b);
        else
            *out = a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
        return true;
    default:
        *out = kind == SYM_MIN ? MIN(a, b) : MAX(a, b);
        return true;
    }
}

static double apply_to_reals(SymKind kind, double a, double b) {
    switch (kind) {
    case SYM_ADD:
        return a + b;
    case SYM_MUL:
        return a * b;
    case SYM_FLOOR_DIV:
        return floor(a / b);
    case SYM_MOD:
        return a - b * floor(a / b);
    default:
        return kind == SYM_MIN ? fmin(a, b) : fmax(a, b);
    }
}

static bool apply_condition(SymKind kind, Number a, Number b) {
    bool reals = a.is_real || b.is_real;
    bool less = reals ? real_of(a) < real_of(b) : a.integer < b.integer;
    bool equal = reals ? real_of(a) == real_of(b) : a.integer == b.integer;
    switch (kind) {
    case SYM_EQ:
        return equal;
    case SYM_NE:
        return !equal;
    case SYM_LT:
        return less;
    case SYM_LE:
        return less || equal;
    case SYM_AND:
        return real_of(a) != 0 && real_of(b) != 0;
    default:
        return real_of(a) != 0 || real_of(b) != 0;
    }
}

static bool apply(SymKind kind, Number a, Number b, Number *out) {
    *out = (Number){.is_real = kind < SYM_EQ && (a.is_real || b.is_real)};
    if (kind >= SYM_EQ)
        out->integer = apply_condition(kind, a, b);
    else if (out->is_real)
        out->real = apply_to_reals(kind, real_of(a), real_of(b));
    else
        return apply_to_integers(kind, a.integer, b.integer, &out->integer);
    return true;
}

static double identity(double a) {
    return a;
}

static double divide(double a, double b) {
    return b == 0 ? NAN : a / b;
}

static double apply_function(const char *name, int count, const Number *args) {
    static const struct {
        const char *name;
        double (*unary)(double);
        double (*binary)(double, double);
    } functions[] = {
        {"ToFloat", identity},
        {"TruncToInt", trunc},
        {"TruncToFloat", trunc},
        {"FloorToInt", floor},
        {"CeilToInt", ceil},
        {"RoundToInt", nearbyint},
        {"Abs", fabs},
        {UNARY_PREFIX "sqrt", sqrt},
        {UNARY_PREFIX "log2", log2},
        {"IntTrueDiv", NULL, divide},
        {"FloatTrueDiv", NULL, divide},
        {"FloatPow", NULL, pow},
        {"PowByNatural", NULL, pow},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (strcmp(functions[i].name, name) != 0)
            continue;
        if (functions[i].unary && count == 1)
            return functions[i].unary(real_of(args[0]));
        if (functions[i].binary && count == 2)
            return functions[i].binary(real_of(args[0]), real_of(args[1]));
    }
    return NAN;
}

static bool evaluate_call(Sym a, SymbolLookup lookup, const void *data, Number *out) {
    if (sym_is_unless(a))
        return sym_evaluate(a->args[0], lookup, data, out) &&
               (out->integer != a->args[1]->number || sym_evaluate(a->args[2], lookup, data, out));
    Number args[2] = {0};
    for (int i = 0; i < MIN(a->n_args, 2); i++)
        if (!sym_evaluate(a->args[i], lookup, data, &args[i]))
            return false;
    double value = apply_function(a->name, a->n_args, args);
    *out = (Number){.is_real = call_is_real(a->name), .real = value};
    if (out->is_real)
        return !isnan(value);
    if (!(fabs(value) < 0x1p62))
        return false;
    out->integer = (int64_t)value;
    return true;
}

bool sym_evaluate(Sym a, SymbolLookup lookup, const void *data, Number *out) {
    if (!a)
        return false;
    if (a->kind == SYM_CALL)
        return evaluate_call(a, lookup, data, out);
    *out = (Number){a->kind == SYM_FLOAT, a->kind == SYM_SYMBOL ? lookup(a, data) : a->number,
                    a->real};
    int first = 0;
    if (a->kind > SYM_ADD && !sym_evaluate(a->args[first++], lookup, data, out))
        return false;
    for (int i = first; i < a->n_args; i++) {
        Number next;
        if (!sym_evaluate(a->args[i], lookup, data, &next) || !apply(a->kind, *out, next, out))
            return false;
    }
    return true;
}
