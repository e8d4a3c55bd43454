/* What ONNX's builders share. */
#pragma once

#include "ops/onnx/rules/rules.h"

/* An operator or dtype that the file's opset lacks is a reason to leave things alone. */
#define BUILD(before, error, op, ...)                                                              \
    onnx_build(before, ONNX_PREFIX op, (const NamedArg[]){__VA_ARGS__, {NULL}}, error)
Value *onnx_build(Node *before, const char *op, const NamedArg *args, GError **error);

/* Numbers for the parameter `name` of `op`, as that takes them: an attribute, or a constant. */
bool onnx_build_list(Node *before, const char *op, const char *name, int count,
                     const int64_t *numbers, Arg *out, GError **error);
