/* The rules of inference, a table to each family of operators. For this folder alone. */
#pragma once

#include "ops/onnx/site.h"

typedef enum { TRAIT_NONE, TRAIT_ELEMENTWISE, TRAIT_RESHAPE, TRAIT_IMAGE } Trait;

typedef struct {
    const char *ops; /* separated by spaces; "ms.Gelu" is com.microsoft's. NULL ends a table. */
    void (*infer)(Site *site);
    Trait trait;
} OnnxRule;

extern const OnnxRule onnx_pointwise_rules[], onnx_source_rules[], onnx_reshape_rules[],
    onnx_slice_rules[], onnx_index_rules[], onnx_reduce_rules[], onnx_window_rules[],
    onnx_image_rules[], onnx_linear_rules[], onnx_attention_rules[], onnx_control_rules[],
    onnx_sequence_rules[];

/* NULL if the operator has none. */
const OnnxRule *onnx_find_rule(const char *op);
/* Infers a node whose operands have the types that `frame` gives them. */
void onnx_infer_in(Inference *inference, Frame *frame);

void onnx_infer_call(Site *site, const Program *function);
void onnx_infer_body_inputs(const Node *owner, const Graph *body, GPtrArray *types);
/* The types of a body's outputs, given those of its inputs. The caller unrefs the array. */
GPtrArray *onnx_evaluate_body(Site *site, const Graph *body, const GPtrArray *inputs);
/* The graph that an attribute holds, or NULL. */
const Graph *onnx_body(const Site *site, const char *name);
/* What holds of both. */
const Type *onnx_join_types(const Type *a, const Type *b);
/* What SequenceMap gives its body. */
void onnx_map_inputs(const Site *site, GPtrArray *types);

/* The "start" or "end" of a Shape, within 0..rank. */
int onnx_clamp_dim(int64_t dim, int rank);
