/* Quantized tensors, and the operators that carry them to and from floats, in any dialect. */
#pragma once

#include "ir/model.h"

typedef enum {
    QUANTIZATION_NONE,
    QUANTIZATION_CHOOSE, /* it finds a scale and a zero point, at run time */
    QUANTIZATION_QUANTIZE,
    QUANTIZATION_DEQUANTIZE,
} QuantizationRole;

QuantizationRole role_quantization(const Node *node);

/* Whether the tensor is quantized, and how: as its file states, as an operator that makes or reads
 * it says, or as holds for the tensor that it is a rearrangement of. A tensor subclass is what its
 * inner integers are. */
bool quant_of(const Value *value, Quant *quant);
/* Whether operators take it as a scale or a zero point, and as nothing else. */
bool quant_is_parameter(const Value *value);
