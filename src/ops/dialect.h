/* What each family of operators supplies. For ops/ alone: others use the headers built on it. */
#pragma once

#include "ops/infer.h"
#include "ops/schema.h"

typedef struct {
    const Schema *(*find_schema)(const Program *program, const char *op);
    void (*list_operators)(const Program *program, GPtrArray *names);
    /* Sets INFER_NO_RULE, or gives the results. */
    void (*infer)(Inference *inference);
    void (*infer_body_inputs)(const Node *owner, const Graph *body, GPtrArray *types);
} Dialect;

/* ATen's also serves the Edge and ExecuTorch forms of its operators. */
extern const Dialect aten_dialect, onnx_dialect;

const Dialect *dialect_of(const Program *program);
