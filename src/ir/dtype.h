/* Element types. Each format maps its own codes to these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    DTYPE_UNKNOWN,
    DTYPE_BOOL,
    DTYPE_UINT8,
    DTYPE_INT8,
    DTYPE_INT16,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_UINT16,
    DTYPE_UINT32,
    DTYPE_UINT64,
    DTYPE_FLOAT16,
    DTYPE_BFLOAT16,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_COMPLEX32,
    DTYPE_COMPLEX64,
    DTYPE_COMPLEX128,
    DTYPE_FLOAT8_E4M3FN,
    DTYPE_FLOAT8_E4M3FNUZ,
    DTYPE_FLOAT8_E5M2,
    DTYPE_FLOAT8_E5M2FNUZ,
    DTYPE_FLOAT8_E8M0FNU,
    DTYPE_FLOAT4_E2M1FN,    /* one element in 4 bits, as in ONNX */
    DTYPE_FLOAT4_E2M1FN_X2, /* a pair in one byte, as in PyTorch */
    DTYPE_INT4,
    DTYPE_UINT4,
    DTYPE_INT2,
    DTYPE_UINT2,
    DTYPE_QINT8,
    DTYPE_QUINT8,
    DTYPE_QINT32,
    DTYPE_QUINT4X2,
    DTYPE_QUINT2X4,
    DTYPE_BITS16,
    DTYPE_STRING,
    DTYPE_COUNT
} Dtype;

/* In the order of PyTorch's type promotion. */
typedef enum {
    CATEGORY_OTHER,
    CATEGORY_BOOL,
    CATEGORY_INT,
    CATEGORY_FLOAT,
    CATEGORY_COMPLEX
} DtypeCategory;

/* PyTorch's name ("float32"); NULL for DTYPE_UNKNOWN. */
const char *dtype_name(Dtype dtype);
/* For listings and text graphs ("f32"); "?" for DTYPE_UNKNOWN. */
const char *dtype_short_name(Dtype dtype);
/* Takes either name, in any letter case, with or without "torch.". */
Dtype dtype_parse(const char *name);
/* 0 if elements have no fixed size. */
int dtype_bits(Dtype dtype);
DtypeCategory dtype_category(Dtype dtype);
bool dtype_is_signed(Dtype dtype);

/* Element `index` of packed little-endian `bytes`. False if it is not one real number. */
bool dtype_decode(Dtype dtype, const void *bytes, uint64_t index, double *number);
/* The same without rounding; false unless the dtype holds integers or booleans. */
bool dtype_decode_int(Dtype dtype, const void *bytes, uint64_t index, int64_t *number);
/* Stores an element, rounding floats to nearest. False if the number does not fit, or the dtype
 * is none of bool, the whole-byte integers and the floats of 16 bits or more. */
bool dtype_encode(Dtype dtype, void *bytes, uint64_t index, double number);
bool dtype_encode_int(Dtype dtype, void *bytes, uint64_t index, int64_t number);
