/* What an operator gives for constant operands, by its family and its math, in any dialect. Its
 * result's shape and dtype are those that inference has proved. */
#pragma once

#include "ops/evaluate/formula.h"

/* False with no error for a value that is no constant. */
typedef bool (*ConstantFinder)(const Value *value, Constant *out, void *data, GError **error);

/* False with no error if an operand that it needs is no constant, or it is no operator of a kind
 * that is evaluated. It declines a call that it cannot be sure of. */
bool evaluate_result(const Value *result, ConstantFinder find, void *data, Constant *out,
                     GError **error);

/* The elements in row-major order. Floats may be multiplied by `factors`, which broadcast. */
bool evaluate_packed(Model *model, Constant weight, const Constant *factors, Constant *out,
                     GError **error);
