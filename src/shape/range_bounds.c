/* Interval arithmetic. The extreme integers stand for no bound, and overflow saturates to them. */
#include "shape/range.h"
#include "shape/sym_internal.h"

static const Range anything = {RANGE_NO_MIN, RANGE_NO_MAX};

static bool is_open(int64_t bound) {
    return bound == RANGE_NO_MIN || bound == RANGE_NO_MAX;
}

/* `open` is the side that this bound is on: an unbounded operand there wins. */
static int64_t add_bounds(int64_t a, int64_t b, int64_t open) {
    int64_t sum;
    if (a == open || b == open)
        return open;
    if (!__builtin_add_overflow(a, b, &sum))
        return sum;
    return a > 0 ? RANGE_NO_MAX : RANGE_NO_MIN;
}

static int64_t multiply_bounds(int64_t a, int64_t b) {
    int64_t product;
    if (a == 0 || b == 0)
        return 0;
    if (is_open(a) || is_open(b) || __builtin_mul_overflow(a, b, &product))
        return (a < 0) == (b < 0) ? RANGE_NO_MAX : RANGE_NO_MIN;
    return product;
}

/* `b` is positive. */
static int64_t divide_bounds(int64_t a, int64_t b) {
    return is_open(a) ? a : floor_quotient(a, b);
}

/* A lower bound at the highest integer is a number, and must not be taken for no bound. */
static Range loosened(Range a) {
    return (Range){MIN(a.min, RANGE_NO_MAX - 1), MAX(a.max, RANGE_NO_MIN + 1)};
}

static Range over_corners(int64_t (*operation)(int64_t, int64_t), Range a, Range b) {
    a = loosened(a);
    b = loosened(b);
    int64_t corners[] = {operation(a.min, b.min), operation(a.min, b.max), operation(a.max, b.min),
                         operation(a.max, b.max)};
    Range result = {corners[0], corners[0]};
    for (int i = 1; i < 4; i++)
        result = (Range){MIN(result.min, corners[i]), MAX(result.max, corners[i])};
    return result;
}

static Range combine(SymKind kind, Range a, Range b) {
    /* A division by 0 has no value to bound. */
    Range divisor = {MAX(b.min, 1), MAX(b.max, 1)};
    switch (kind) {
    case SYM_ADD:
        return (Range){add_bounds(a.min, b.min, RANGE_NO_MIN),
                       add_bounds(a.max, b.max, RANGE_NO_MAX)};
    case SYM_MUL:
        return over_corners(multiply_bounds, a, b);
    case SYM_FLOOR_DIV:
        return b.min < 0 ? anything : over_corners(divide_bounds, a, divisor);
    case SYM_MOD:
        if (b.min < 0)
            return anything;
        return (Range){0,
                       MIN(divisor.max - !is_open(divisor.max), a.min < 0 ? RANGE_NO_MAX : a.max)};
    case SYM_MIN:
        return (Range){MIN(a.min, b.min), MIN(a.max, b.max)};
    default:
        return (Range){MAX(a.min, b.min), MAX(a.max, b.max)};
    }
}

static int64_t lowest(Sym symbol, const void *ranges) {
    return range_of(ranges, symbol).min;
}

static int64_t highest(Sym symbol, const void *ranges) {
    return range_of(ranges, symbol).max;
}

/* Whether a float expression never falls as its symbols rise, as a scaled size does not. */
static bool is_rising(const Ranges *ranges, Sym a) {
    if (a->kind == SYM_FLOAT || a->kind == SYM_INT || a->kind == SYM_SYMBOL)
        return a->kind == SYM_FLOAT ? a->real >= 0 : range_of(ranges, a).min >= 0;
    bool divides = a->kind == SYM_FLOOR_DIV || (a->name && g_str_has_suffix(a->name, "TrueDiv"));
    bool rounds =
        a->name && (g_str_has_suffix(a->name, "ToInt") || g_str_equal(a->name, "ToFloat"));
    if (divides ? a->n_args != 2 || sym_is_dynamic(a->args[1])
                : !rounds && (a->kind > SYM_ADD || a->number < 0))
        return false;
    for (int i = 0; i < a->n_args; i++)
        if (!is_rising(ranges, a->args[i]))
            return false;
    return true;
}

static Range bounds_of_call(const Ranges *ranges, Sym a) {
    if (!is_rising(ranges, a))
        return anything;
    Number low, high;
    bool has_low = sym_evaluate(a, lowest, ranges, &low);
    bool has_high = sym_evaluate(a, highest, ranges, &high) && high.integer < INT32_MAX;
    return (Range){has_low ? low.integer : 0, has_high ? high.integer : RANGE_NO_MAX};
}

static Range bounds_of_unless(const Ranges *ranges, Sym a) {
    Range usual = range_of(ranges, a->args[0]), instead = range_of(ranges, a->args[2]);
    usual.min += usual.min == a->args[1]->number && usual.min < usual.max;
    return (Range){MIN(usual.min, instead.min), MAX(usual.max, instead.max)};
}

static Range bounds_by_structure(const Ranges *ranges, Sym a) {
    if (sym_is_unless(a))
        return bounds_of_unless(ranges, a);
    if (a->kind == SYM_CALL)
        return bounds_of_call(ranges, a);
    if (a->kind >= SYM_EQ)
        return (Range){0, 1};
    int first = 0;
    Range result =
        a->kind > SYM_ADD ? range_of(ranges, a->args[first++]) : (Range){a->number, a->number};
    for (int i = first; i < a->n_args; i++)
        result = combine(a->kind, result, range_of(ranges, a->args[i]));
    return result;
}

Range range_of(const Ranges *ranges, Sym a) {
    if (!a || a->is_real)
        return anything;
    if (a->kind == SYM_INT)
        return (Range){a->number, a->number};
    const Range *stated = ranges_find(ranges, a);
    if (a->kind == SYM_SYMBOL)
        return stated ? *stated : (Range){0, RANGE_NO_MAX};
    Range result = bounds_by_structure(ranges, a);
    return stated ? (Range){MAX(result.min, stated->min), MIN(result.max, stated->max)} : result;
}
