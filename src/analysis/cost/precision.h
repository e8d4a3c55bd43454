/* Which operators of a quantized model work on integers, and which stayed float. */
#pragma once

#include "ir/model.h"

typedef enum {
    PRECISION_NONE, /* it only moves, converts or measures data */
    PRECISION_FLOAT,
    PRECISION_QUANTIZED,
} Precision;

/* An operator between a dequantize and a quantize is quantized until the model is lowered: that is
 * how back ends are told. One that is left so in a .pte runs in floats. */
Precision precision_of(const Node *node);

/* Puts that on every graph as a measure, and shows it. */
void precision_measure(Model *model);

/* Operators that work in floats and have quantized ones both before and after them, as connected
 * groups: an array of arrays of Node, in execution order. It looks inside delegates. The caller
 * unrefs the array. */
GPtrArray *precision_float_islands(const Graph *graph);
