/* Builders: each inserts what it takes to compute one thing, before `before`, and keeps to the
 * program's own operator set (Edge's forms, Core ATen once decomposed, the file's ONNX opset).
 * What cannot be built there fails through decline(), perhaps after some edits. */
#pragma once

#include "ir/edit.h"
#include "ops/roles.h"

/* A view where the program has views. */
Value *build_permute(Node *before, Value *value, const int *axes, GError **error);
/* Always a contiguous copy. */
Value *build_permute_copy(Node *before, Value *value, const int *axes, GError **error);
Value *build_reshape(Node *before, Value *value, int rank, const Sym *sizes, GError **error);
/* A copy of the elements [start, end) along `axis`. */
Value *build_slice(Node *before, Value *value, int axis, int64_t start, int64_t end,
                   GError **error);
/* Zeros before and after the elements along `axis`. */
Value *build_pad(Node *before, Value *value, int axis, int64_t low, int64_t high, GError **error);

/* A contiguous tensor of `number` with this type's dtype, sizes and device. */
Value *build_fill(Node *before, const Type *type, double number, GError **error);
/* A new weight of the program, named after `name`, which `before` can use. `storage` holds the
 * elements in row-major order. */
Value *build_constant(Node *before, const char *name, Dtype dtype, int rank, const Sym *sizes,
                      Storage *storage, GError **error);

/* A copy in memory of its own, dense in this dim order (NULL for contiguous). Where tensors have
 * no strides, the same values under a new name. */
Value *build_copy(Node *before, Value *value, const int *order, GError **error);
/* The same values with the strides of `wanted`: `value` itself if it has them, else a copy. */
Value *build_restride(Node *before, Value *value, const Type *wanted, GError **error);
/* Edits a strict view that its operand's strides no longer allow into a legal equivalent, whose
 * type is then still to be inferred. Declines if a write would tell the copy from the view. */
bool build_repair_view(Node *view, GError **error);

/* Leaves a node of role_concat with just these parts. */
void build_set_parts(Node *concat, const GPtrArray *parts);
/* Leaves a node of role_permute with this operand and these axes, still a view or still a copy. */
void build_set_permute(Node *permute, Value *value, const int *axes);

/* Erases an unused input of a body, the same input of its owner's other bodies, and the operand
 * that feeds them, which it returns. NULL, with no edit, if any of them is still needed. */
Value *build_drop_body_input(Value *input);

/* Whether the program can hold the shader below. */
bool build_has_shaders(const Program *program);
/* Arm's grid sampler on an NHWC image, with the modes of `sampler` and these attributes. */
Value *build_shader(Node *before, const GridSampler *sampler, GBytes *attributes, GError **error);

/* A size as an argument: a literal for a number, else computed from size queries, on the graph's
 * inputs where they have the symbols and else on what `before` is computed from. The nodes go
 * right after what they query, where later calls find them again. For ONNX it is always an int64
 * tensor of one element. */
bool build_size(Node *before, Sym size, Arg *out, GError **error);
/* A whole shape: a list of sizes, or for ONNX one int64 tensor. */
bool build_shape(Node *before, int rank, const Sym *sizes, Arg *out, GError **error);
