#include "ir/dtype.h"

#include <glib.h>

static const struct {
    const char *name, *short_name;
    int bits;
    DtypeCategory category;
    bool is_signed;
} dtypes[DTYPE_COUNT] = {
    [DTYPE_UNKNOWN] = {NULL, "?"},
    [DTYPE_BOOL] = {"bool", "bool", 8, CATEGORY_BOOL},
    [DTYPE_UINT8] = {"uint8", "u8", 8, CATEGORY_INT},
    [DTYPE_INT8] = {"int8", "i8", 8, CATEGORY_INT, true},
    [DTYPE_INT16] = {"int16", "i16", 16, CATEGORY_INT, true},
    [DTYPE_INT32] = {"int32", "i32", 32, CATEGORY_INT, true},
    [DTYPE_INT64] = {"int64", "i64", 64, CATEGORY_INT, true},
    [DTYPE_UINT16] = {"uint16", "u16", 16, CATEGORY_INT},
    [DTYPE_UINT32] = {"uint32", "u32", 32, CATEGORY_INT},
    [DTYPE_UINT64] = {"uint64", "u64", 64, CATEGORY_INT},
    [DTYPE_FLOAT16] = {"float16", "f16", 16, CATEGORY_FLOAT, true},
    [DTYPE_BFLOAT16] = {"bfloat16", "bf16", 16, CATEGORY_FLOAT, true},
    [DTYPE_FLOAT32] = {"float32", "f32", 32, CATEGORY_FLOAT, true},
    [DTYPE_FLOAT64] = {"float64", "f64", 64, CATEGORY_FLOAT, true},
    [DTYPE_COMPLEX32] = {"complex32", "c32", 32, CATEGORY_COMPLEX, true},
    [DTYPE_COMPLEX64] = {"complex64", "c64", 64, CATEGORY_COMPLEX, true},
    [DTYPE_COMPLEX128] = {"complex128", "c128", 128, CATEGORY_COMPLEX, true},
    [DTYPE_FLOAT8_E4M3FN] = {"float8_e4m3fn", "f8e4m3fn", 8, CATEGORY_FLOAT, true},
    [DTYPE_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", "f8e4m3fnuz", 8, CATEGORY_FLOAT, true},
    [DTYPE_FLOAT8_E5M2] = {"float8_e5m2", "f8e5m2", 8, CATEGORY_FLOAT, true},
    [DTYPE_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", "f8e5m2fnuz", 8, CATEGORY_FLOAT, true},
    [DTYPE_FLOAT8_E8M0FNU] = {"float8_e8m0fnu", "f8e8m0fnu", 8, CATEGORY_FLOAT},
    [DTYPE_FLOAT4_E2M1FN] = {"float4_e2m1fn", "f4", 4, CATEGORY_FLOAT, true},
    [DTYPE_FLOAT4_E2M1FN_X2] = {"float4_e2m1fn_x2", "f4x2", 8, CATEGORY_OTHER, true},
    [DTYPE_INT4] = {"int4", "i4", 4, CATEGORY_INT, true},
    [DTYPE_UINT4] = {"uint4", "u4", 4, CATEGORY_INT},
    [DTYPE_INT2] = {"int2", "i2", 2, CATEGORY_INT, true},
    [DTYPE_UINT2] = {"uint2", "u2", 2, CATEGORY_INT},
    [DTYPE_QINT8] = {"qint8", "qi8", 8, CATEGORY_INT, true},
    [DTYPE_QUINT8] = {"quint8", "qu8", 8, CATEGORY_INT},
    [DTYPE_QINT32] = {"qint32", "qi32", 32, CATEGORY_INT, true},
    [DTYPE_QUINT4X2] = {"quint4x2", "qu4x2", 8},
    [DTYPE_QUINT2X4] = {"quint2x4", "qu2x4", 8},
    [DTYPE_BITS16] = {"bits16", "bits16", 16},
    [DTYPE_STRING] = {"string", "str"},
};

const char *dtype_name(Dtype dtype) {
    return dtypes[dtype].name;
}

const char *dtype_short_name(Dtype dtype) {
    return dtypes[dtype].short_name;
}

Dtype dtype_parse(const char *name) {
    static const char prefix[] = "torch.";
    if (g_ascii_strncasecmp(name, prefix, sizeof prefix - 1) == 0)
        name += sizeof prefix - 1;
    for (Dtype dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_COUNT; dtype++)
        if (g_ascii_strcasecmp(name, dtypes[dtype].name) == 0 ||
            g_ascii_strcasecmp(name, dtypes[dtype].short_name) == 0)
            return dtype;
    return DTYPE_UNKNOWN;
}

int dtype_bits(Dtype dtype) {
    return dtypes[dtype].bits;
}

DtypeCategory dtype_category(Dtype dtype) {
    return dtypes[dtype].category;
}

bool dtype_is_signed(Dtype dtype) {
    return dtypes[dtype].is_signed;
}
