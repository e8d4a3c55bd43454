/* The operators that carry a tensor between floats and integers, whatever their dialect. */
#pragma once

#include "ir/model.h"

typedef enum {
    QUANTIZATION_NONE,
    QUANTIZATION_CHOOSE, /* it finds a scale and a zero point, at run time */
    QUANTIZATION_QUANTIZE,
    QUANTIZATION_DEQUANTIZE,
} QuantizationRole;

QuantizationRole role_quantization(const Node *node);
