/* The rules of inference, which operators.tsv declares. For this folder alone. */
#pragma once

#include "ops/dialect.h"
#include "ops/onnx/site.h"
#include "ops/shapes.h"

#define RULE(name) void name(Site *site);
#include "ops/onnx/operators.inc"
#undef RULE

/* The variants of records. */
enum { OF_INTEGERS = 1, TO_SPACE, OF_SEQUENCE, OF_DIMS };

extern const RoleTable onnx_roles;
extern const BuildTable onnx_builders;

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
