/* What ONNX Runtime refuses before it looks at any shape. It is more lenient than the
 * specification in places, and these follow the runtime. */
#pragma once

#include "ir/model.h"

/* Whole sentences. Both are NULL if nothing is refused. */
typedef struct {
    char *why, *fix;
} Refusal;

void refusal_clear(Refusal *refusal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Refusal, refusal_clear)

/* The model's opset or IR version is later than the tables' release loads. */
Refusal onnxruntime_refuses_version(const Model *model);
/* The operator does not exist in the opset; or the node's operands, attributes or number of
 * results are not those of its schema. */
Refusal onnxruntime_refuses_call(const Node *node);
/* The call is valid, but no CPU kernel takes it. */
Refusal onnxruntime_lacks_kernel(const Node *node);
/* The first later opset in which the operator takes the dtypes of these operands, or 0. */
int onnxruntime_opset_for_dtypes(const Node *node);
/* Whether the graph runs when its program does: a branch may not. */
Truth onnxruntime_runs(const Graph *graph);
