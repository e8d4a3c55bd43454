/* Where the order of a tensor's axes was set, for graphs whose tensors have no strides. */
#pragma once

#include "ir/model.h"

/* The value, then each operand whose axes it keeps. The last is an input, a weight, or the result
 * of an operator that moves axes or is not known to keep them. The caller unrefs the array. */
GPtrArray *axis_origin_trail(Value *value);
