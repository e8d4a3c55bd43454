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
