/* Axis roles: which dims of a tensor are batch, channels and space, in any format.
 *
 * A convolution or pooling fixes them for its operand and result. From there they are carried,
 * both up and down the graph, through permutes and elementwise operators. */
#pragma once

#include "ir/model.h"

/* One letter a dim, in the order of the shape: "NCHW", "NHWC", "NCL", "NCDHW". NULL if nothing
 * fixes the roles, or two operators disagree. The string is interned.
 * A call looks at a bounded neighbourhood, and its findings are kept until the model changes. */
const char *axes_of(const Value *value);

/* Where the order of a tensor's axes was set, for graphs whose tensors have no strides: the value,
 * then each operand whose axes it keeps. The last is an input, a weight, or the result of an
 * operator that moves axes or is not known to keep them. The caller unrefs the array. */
GPtrArray *axes_origin_trail(Value *value);
