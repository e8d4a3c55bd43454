/* Programs that keep sizes in int64 tensors, as ONNX does: builders of such tensors, each of one
 * node, and of the reshapes that take them. They decline as those of build.h do. */
#pragma once

#include "ir/edit.h"

bool size_tensors_are_used(const Program *program);

/* `rank` is 0 or 1. No node. */
Value *size_tensor_constant(Node *before, int rank, int count, const int64_t *numbers,
                            GError **error);
/* Whether one node can give only some of a tensor's sizes. */
bool size_tensors_query_ranges(const Program *program);
/* The sizes of the dims [start, end) of a tensor that has `rank`. */
Value *size_tensor_query(Node *before, Value *tensor, int rank, int start, int end, GError **error);
/* Elements of a vector, as a tensor of `rank`. */
Value *size_tensor_pick(Node *before, Value *vector, int rank, int count, const int64_t *positions,
                        GError **error);
Value *size_tensor_join(Node *before, int count, Value *const *parts, GError **error);
/* `kind` is SYM_ADD, SYM_MUL, or SYM_FLOOR_DIV of what is not negative. */
Value *size_tensor_arithmetic(Node *before, SymKind kind, Value *a, Value *b, GError **error);

/* A reshape that has to be exact for every input, empty ones too. The types have every size. */
typedef struct {
    Value *source;
    const Type *from, *to;
    Node *site;                   /* gives the shape `to` now, perhaps of another operand */
    const Type *operand, *target; /* the site's own; `target` is NULL if it has no size tensor */
} Reshaping;

/* NULL unless the node is a reshape that takes its sizes from a tensor. */
Value *reshaping_target(const Node *node);
/* One node before the site that needs no computed size; else NULL, with no error and no edit. */
Value *reshaping_build_constant(const Reshaping *reshaping, GError **error);
/* The same with the site's own size tensor, where that means the same for the source. */
Value *reshaping_build_alike(const Reshaping *reshaping, GError **error);
