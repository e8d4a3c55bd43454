/* Elements to numbers and back. */
#include "ir/dtype.h"

#include <glib.h>
#include <math.h>
#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

/* Which bit patterns of a small float are no finite number. */
typedef enum { SPECIALS_IEEE, SPECIALS_ALL_ONES, SPECIALS_NEGATIVE_ZERO, SPECIALS_NONE } Specials;

typedef struct {
    int exponent_bits, fraction_bits, bias;
    Specials specials;
} SmallFloat;

static const SmallFloat small_floats[DTYPE_COUNT] = {
    [DTYPE_FLOAT16] = {5, 10, 15, SPECIALS_IEEE},
    [DTYPE_BFLOAT16] = {8, 7, 127, SPECIALS_IEEE},
    [DTYPE_FLOAT8_E4M3FN] = {4, 3, 7, SPECIALS_ALL_ONES},
    [DTYPE_FLOAT8_E4M3FNUZ] = {4, 3, 8, SPECIALS_NEGATIVE_ZERO},
    [DTYPE_FLOAT8_E5M2] = {5, 2, 15, SPECIALS_IEEE},
    [DTYPE_FLOAT8_E5M2FNUZ] = {5, 2, 16, SPECIALS_NEGATIVE_ZERO},
    [DTYPE_FLOAT8_E8M0FNU] = {8, 0, 127, SPECIALS_ALL_ONES},
    [DTYPE_FLOAT4_E2M1FN] = {2, 1, 1, SPECIALS_NONE},
};

static uint64_t load(int bits, const uint8_t *bytes, uint64_t index) {
    if (bits < 8)
        return bytes[index * bits / 8] >> (index * bits % 8) & ((1U << bits) - 1);
    uint64_t pattern = 0;
    memcpy(&pattern, bytes + index * (bits / 8), bits / 8);
    return pattern;
}

static void store(int bits, uint8_t *bytes, uint64_t index, const void *pattern) {
    memcpy(bytes + index * (bits / 8), pattern, bits / 8);
}

static double decode_small(const SmallFloat *format, unsigned pattern) {
    unsigned sign_bit = 1U << (format->exponent_bits + format->fraction_bits);
    unsigned one = 1U << format->fraction_bits, magnitude = pattern & (sign_bit - 1);
    unsigned exponent = magnitude / one, fraction = magnitude % one;
    double sign = pattern & sign_bit ? -1 : 1;
    if (format->specials == SPECIALS_IEEE && magnitude >= sign_bit - one)
        return fraction ? NAN : sign * INFINITY;
    if ((format->specials == SPECIALS_ALL_ONES && magnitude == sign_bit - 1) ||
        (format->specials == SPECIALS_NEGATIVE_ZERO && pattern == sign_bit))
        return NAN;
    bool subnormal = exponent == 0 && format->fraction_bits > 0;
    return sign * ldexp(subnormal ? 2 * fraction : one + fraction,
                        (int)exponent - format->bias - format->fraction_bits);
}

static uint16_t encode_half(const SmallFloat *format, double number) {
    int one = 1 << format->fraction_bits, infinity = 0x8000 - one;
    int sign = signbit(number) ? 0x8000 : 0;
    if (!isfinite(number))
        return (uint16_t)(sign | infinity | (isnan(number) ? one / 2 : 0));
    int exponent = MAX(number == 0 ? 0 : ilogb(number) + format->bias, 1);
    int significand =
        (int)nearbyint(ldexp(fabs(number), format->fraction_bits + format->bias - exponent));
    /* A significand that rounds up to 2 carries into the exponent. */
    return (uint16_t)(sign | MIN((exponent - 1) * one + significand, infinity));
}

static bool holds_integers(Dtype dtype) {
    return dtype_category(dtype) == CATEGORY_INT || dtype == DTYPE_BOOL;
}

bool dtype_decode_int(Dtype dtype, const void *bytes, uint64_t index, int64_t *number) {
    if (!holds_integers(dtype))
        return false;
    int bits = dtype_bits(dtype);
    uint64_t pattern = load(bits, bytes, index);
    uint64_t sign = dtype_is_signed(dtype) ? UINT64_C(1) << (bits - 1) : 0;
    *number = dtype == DTYPE_BOOL ? pattern != 0 : (int64_t)((pattern ^ sign) - sign);
    return true;
}

bool dtype_decode(Dtype dtype, const void *bytes, uint64_t index, double *number) {
    int64_t integer;
    float single;
    if (dtype == DTYPE_FLOAT32) {
        memcpy(&single, (const uint8_t *)bytes + index * sizeof single, sizeof single);
        *number = single;
    } else if (dtype == DTYPE_FLOAT64) {
        memcpy(number, (const uint8_t *)bytes + index * sizeof *number, sizeof *number);
    } else if (small_floats[dtype].exponent_bits) {
        *number =
            decode_small(&small_floats[dtype], (unsigned)load(dtype_bits(dtype), bytes, index));
    } else if (dtype_decode_int(dtype, bytes, index, &integer)) {
        *number = dtype == DTYPE_UINT64 ? (double)(uint64_t)integer : (double)integer;
    } else {
        return false;
    }
    return true;
}

bool dtype_encode_int(Dtype dtype, void *bytes, uint64_t index, int64_t number) {
    if (!holds_integers(dtype))
        return dtype_encode(dtype, bytes, index, (double)number);
    int64_t read_back;
    if (dtype_bits(dtype) < 8 || !dtype_decode_int(dtype, &number, 0, &read_back) ||
        read_back != number || (number < 0 && !dtype_is_signed(dtype)))
        return false;
    store(dtype_bits(dtype), bytes, index, &number);
    return true;
}

bool dtype_encode(Dtype dtype, void *bytes, uint64_t index, double number) {
    if (holds_integers(dtype))
        return number >= -0x1p63 && number < 0x1p63 && number == trunc(number) &&
               dtype_encode_int(dtype, bytes, index, (int64_t)number);
    if (dtype == DTYPE_FLOAT64)
        store(64, bytes, index, &number);
    else if (dtype == DTYPE_FLOAT32)
        store(32, bytes, index, &(float){(float)number});
    else if (dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16)
        store(16, bytes, index, &(uint16_t){encode_half(&small_floats[dtype], number)});
    else
        return false;
    return true;
}
