#include "ops/aten/promote.h"

static bool is_integral(Dtype dtype) {
    return dtype_category(dtype) == CATEGORY_BOOL || dtype_category(dtype) == CATEGORY_INT;
}

Dtype promote_to_float(Dtype dtype) {
    return is_integral(dtype) ? DTYPE_FLOAT32 : dtype;
}

Dtype promote_to_long(Dtype dtype) {
    return is_integral(dtype) ? DTYPE_INT64 : dtype;
}

Dtype promote_for_math(Dtype dtype) {
    if (dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16)
        return DTYPE_FLOAT32;
    return dtype == DTYPE_COMPLEX32 ? DTYPE_COMPLEX64 : dtype;
}

Dtype promote_to_complex(Dtype dtype) {
    switch (promote_to_float(dtype)) {
    case DTYPE_FLOAT16:
        return DTYPE_COMPLEX32;
    case DTYPE_BFLOAT16:
    case DTYPE_FLOAT32:
        return DTYPE_COMPLEX64;
    case DTYPE_FLOAT64:
        return DTYPE_COMPLEX128;
    default:
        return dtype_category(dtype) == CATEGORY_COMPLEX ? dtype : DTYPE_UNKNOWN;
    }
}

Dtype promote_to_real(Dtype dtype) {
    switch (dtype) {
    case DTYPE_COMPLEX32:
        return DTYPE_FLOAT16;
    case DTYPE_COMPLEX64:
        return DTYPE_FLOAT32;
    case DTYPE_COMPLEX128:
        return DTYPE_FLOAT64;
    default:
        return dtype;
    }
}

/* Two dtypes of one category. PyTorch refuses to mix 8-bit floats or wide unsigned integers. */
static Dtype widen(Dtype a, Dtype b) {
    Dtype low = MIN(a, b), high = MAX(a, b);
    if (low == high)
        return low;
    if (low == DTYPE_UINT8 && high == DTYPE_INT8)
        return DTYPE_INT16;
    if (low == DTYPE_FLOAT16 && high == DTYPE_BFLOAT16)
        return DTYPE_FLOAT32;
    bool ordinary = high <= DTYPE_INT64 || (low >= DTYPE_FLOAT16 && high <= DTYPE_COMPLEX128);
    return ordinary ? high : DTYPE_UNKNOWN;
}

Dtype promote_pair(Dtype a, Dtype b) {
    Dtype low = dtype_category(a) <= dtype_category(b) ? a : b, high = low == a ? b : a;
    if (dtype_category(low) == CATEGORY_OTHER)
        return a == b ? a : DTYPE_UNKNOWN;
    if (dtype_category(low) == CATEGORY_FLOAT && dtype_category(high) == CATEGORY_COMPLEX)
        low = promote_to_complex(low);
    return dtype_category(low) == dtype_category(high) ? widen(low, high) : high;
}

Dtype promote_number_dtype(const Arg *arg) {
    if (!arg)
        return DTYPE_UNKNOWN;
    TypeKind kind = arg->kind == ARG_VALUE ? arg->use.value->type->kind : TYPE_UNKNOWN;
    if (arg->kind == ARG_BOOL || kind == TYPE_BOOL)
        return DTYPE_BOOL;
    if (arg->kind == ARG_INT || kind == TYPE_INT)
        return DTYPE_INT64;
    /* Complex numbers are carried along as their file spells them. */
    if (arg->kind == ARG_RAW && strstr(arg->text, "\"as_complex\""))
        return DTYPE_COMPLEX64;
    return arg->kind == ARG_FLOAT || kind == TYPE_FLOAT ? DTYPE_FLOAT32 : DTYPE_UNKNOWN;
}

void promotion_add(Promotion *promotion, const Arg *arg) {
    const Value *value = arg_as_value(arg);
    Dtype *slot = &promotion->numbers;
    Dtype dtype = promote_number_dtype(arg);
    if (value && type_is_tensor(value->type)) {
        slot = value->type->rank == 0 ? &promotion->rank_zero : &promotion->tensors;
        dtype = value->type->dtype;
    }
    *slot = *slot == DTYPE_UNKNOWN ? dtype : promote_pair(*slot, dtype);
    promotion->unknown |= *slot == DTYPE_UNKNOWN;
}

static Dtype combine(Dtype strong, Dtype weak) {
    if (strong == DTYPE_UNKNOWN)
        return weak;
    if (dtype_category(weak) <= dtype_category(strong))
        return strong;
    return dtype_category(strong) == CATEGORY_FLOAT ? promote_to_complex(strong) : weak;
}

Dtype promotion_result(const Promotion *promotion) {
    if (promotion->unknown)
        return DTYPE_UNKNOWN;
    return combine(promotion->tensors, combine(promotion->rank_zero, promotion->numbers));
}
