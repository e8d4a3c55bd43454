#include "ops/onnx/content.h"

#include "ir/weights/tensor.h"
#include "ops/shapes.h"
#include <math.h>

enum { MAX_FLOAT_CONTENT = 8 };

bool content_blank(const Type *type, Content *content) {
    int64_t count = 1, size = 0;
    for (int i = 0; i < type->rank; i++) {
        if (!sym_as_int(type->sizes[i], &size) || size < 0 || size > MAX_CONTENT)
            return false;
        count *= size;
        if (count > MAX_CONTENT)
            return false;
    }
    content->count = (int)count;
    memset(content->items, 0, sizeof(Sym) * (size_t)count);
    return type->rank >= 0;
}

bool content_is_followed(const Type *type) {
    DtypeCategory category = dtype_category(type->dtype);
    Content blank;
    if (type->dtype == DTYPE_FLOAT32 || type->dtype == DTYPE_FLOAT64)
        return content_blank(type, &blank) && blank.count <= MAX_FLOAT_CONTENT;
    return category == CATEGORY_BOOL || (category == CATEGORY_INT && dtype_bits(type->dtype) >= 32);
}

bool content_says_something(const Content *content) {
    for (int i = 0; i < content->count; i++)
        if (content->items[i])
            return true;
    return false;
}

bool content_of_literal(const Type *type, const Storage *storage, Content *content) {
    if (!content_blank(type, content))
        return false;
    if (!content_is_followed(type) || content->count == 0)
        return true;
    uint64_t count = (uint64_t)content->count;
    int64_t integers[MAX_CONTENT];
    double reals[MAX_CONTENT];
    if (dtype_category(type->dtype) == CATEGORY_FLOAT) {
        if (tensor_read_doubles(type, storage, 0, count, reals, NULL))
            for (uint64_t i = 0; i < count; i++)
                content->items[i] = content_real(type->dtype, reals[i]);
    } else if (tensor_read_ints(type, storage, 0, count, integers, NULL)) {
        for (uint64_t i = 0; i < count; i++)
            content->items[i] = sym_int(integers[i]);
    }
    return true;
}

Walk content_walk(const Type *type) {
    Walk walk = {0};
    int64_t step = 1;
    for (int i = type->rank - 1; i >= 0; i--) {
        walk.steps[i] = step;
        step = MIN(step * type->sizes[i]->number, MAX_CONTENT);
    }
    return walk;
}

bool content_pick(const Content *from, Walk walk, const Type *shape, Content *out) {
    if (!content_blank(shape, out))
        return false;
    for (int i = 0; i < out->count; i++) {
        int64_t at = walk.first, rest = i;
        for (int k = shape->rank - 1; k >= 0; k--) {
            at += rest % shape->sizes[k]->number * walk.steps[k];
            rest /= shape->sizes[k]->number;
        }
        if (at < 0 || at >= from->count)
            return false;
        out->items[i] = from->items[at];
    }
    return true;
}

bool content_broadcast(const Site *site, guint position, const Type *shape, Content *out) {
    const Type *type = site_input(site, position);
    Content from;
    if (type->rank > shape->rank || !site_content(site, position, &from))
        return false;
    Walk own = content_walk(type), walk = {0};
    for (int i = 0; i < type->rank; i++)
        walk.steps[shape->rank - type->rank + i] = sym_is(type->sizes[i], 1) ? 0 : own.steps[i];
    return content_pick(&from, walk, shape, out);
}

/* Arithmetic on single elements. The answer is what a runtime would compute, or NULL.
 *
 * A float that depends on a size is followed as a fraction, and only for as long as float
 * arithmetic would be exact: until it is divided by something other than a power of two. */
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

static Sym at_large_size(Sym part, void *ranges) {
    enum { LARGE_SIZE = 256 };
    if (part->kind != SYM_SYMBOL)
        return part;
    Range range = range_of(ranges, part);
    return sym_int(range.max == RANGE_NO_MAX ? MAX(range.min, LARGE_SIZE) : range.max);
}

/* Integers wrap round. Counts of elements come to that only for tensors of gigabytes, but a hash of
 * a size does at once, so sums and products are tried at one large size. */
static Sym fitted(const Site *site, Dtype dtype, Sym a) {
    int64_t number = 0, bytes = 0;
    if (sym_is_dynamic(a) && dtype != DTYPE_INT32 && dtype != DTYPE_INT64)
        return NULL;
    if (sym_is_dynamic(a) && a->kind != SYM_ADD && a->kind != SYM_MUL)
        return a;
    Sym tried = sym_rewrite(a, at_large_size, (void *)site->ranges);
    return sym_is_dynamic(tried) ||
                   (sym_as_int(tried, &number) && dtype_encode_int(dtype, &bytes, 0, number))
               ? a
               : NULL;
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
        return fabs(number) < 0x1p62 ? fitted(site, to, sym_int((int64_t)number)) : NULL;
    Fraction fraction = as_fraction(a);
    return fitted(site, to, a && a->is_real ? divide(site, fraction.above, fraction.below) : a);
}

Sym content_unary(Site *site, Dtype dtype, Sym a) {
    Math math = site->record->math;
    double number = 0;
    if (dtype_category(dtype) == CATEGORY_FLOAT && content_number(a, &number))
        return content_real(dtype, math_on_reals(math, number, 0));
    Fraction fraction = as_fraction(a);
    if (!fraction.above)
        return NULL;
    if (math == MATH_NOT)
        return decided(site, sym_eq(a, sym_int(0)));
    if (math == MATH_NEG)
        return quotient(sym_neg(fraction.above), fraction.below);
    if (math == MATH_FLOOR)
        return sym_floor_div(fraction.above, fraction.below);
    if (math == MATH_CEIL)
        return sym_ceil_div(fraction.above, fraction.below);
    if (a->is_real || !(math == MATH_ABS || math == MATH_RELU))
        return NULL;
    return range_max(site->ranges, a, math == MATH_ABS ? sym_neg(a) : sym_int(0));
}

static Sym fraction_binary(Math math, Fraction a, Fraction b) {
    if (!is_exact(a) || !is_exact(b))
        return NULL;
    Sym left = sym_mul(a.above, b.below), right = sym_mul(b.above, a.below);
    Sym below = sym_mul(a.below, b.below);
    if (math == MATH_ADD)
        return quotient(sym_add(left, right), below);
    if (math == MATH_SUB)
        return quotient(sym_sub(left, right), below);
    if (math == MATH_MUL)
        return quotient(sym_mul(a.above, b.above), below);
    return math == MATH_DIV ? quotient(left, right) : NULL;
}

static Sym integer_binary(Site *site, Math math, Sym a, Sym b) {
    if (math == MATH_MOD && site_int(site, "fmod", 0))
        return sym_sub(a, sym_mul(b, divide(site, a, b)));
    if (math == MATH_POW && (b->kind != SYM_INT || b->number < 0))
        return NULL;
    return math == MATH_DIV ? divide(site, a, b) : math_on_sizes(math, a, b);
}

Sym content_binary(Site *site, Math math, Dtype dtype, Sym a, Sym b) {
    if (!a || !b)
        return NULL;
    /* Exporters ask of each size whether it is -1, which the range of `n - 1` would allow. */
    if (math == MATH_EQUAL && sym_is(b, -1) && site_sign(site, a) > 0)
        return sym_int(0);
    /* Booleans are 0 and 1 here. */
    Math plain = math == MATH_AND   ? MATH_MIN
                 : math == MATH_OR  ? MATH_MAX
                 : math == MATH_XOR ? MATH_UNEQUAL
                                    : math;
    if (math >= MATH_EQUAL && math <= MATH_XOR)
        return a->is_real || b->is_real ? NULL : decided(site, math_on_sizes(plain, a, b));
    double first = 0, second = 0;
    bool is_float = dtype_category(dtype) == CATEGORY_FLOAT;
    if (is_float && content_number(a, &first) && content_number(b, &second))
        return content_real(dtype, math_on_reals(math, first, second));
    if (a->is_real || b->is_real || (is_float && math == MATH_DIV))
        return is_float ? fraction_binary(math, as_fraction(a), as_fraction(b)) : NULL;
    Sym result = range_simplify(site->ranges, integer_binary(site, math, a, b));
    return is_float ? result : fitted(site, dtype, result);
}
