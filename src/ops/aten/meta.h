/* The steps that PyTorch builds its operators from, on tensors without data. A rule composes
 * them as PyTorch does, and so arrives at the same strides. Tensors go by value, and a step whose
 * strides depend on unknown ones leaves them unknown. */
#pragma once

#include "ops/aten/op.h"

typedef enum { MEMORY_UNKNOWN, MEMORY_CONTIGUOUS, MEMORY_CHANNELS_LAST, MEMORY_PRESERVE } Memory;

/* New tensors. These are contiguous. */
Type meta_new(Op *op, Dtype dtype, int rank, const Sym *sizes);
Type meta_scalar(Dtype dtype);
Type meta_vector(Dtype dtype, Sym size);
Type meta_fresh(Type tensor);
Type meta_fresh_as(Type tensor, Dtype dtype);
/* A new tensor of the same sizes: dense in this dim order, or in this memory format. */
Type meta_in_order(Type tensor, const int *order);
Type meta_in_format(Op *op, Type tensor, Memory format);
Type meta_without_strides(Type tensor);
/* empty_like: dense, in the order that the strides suggest. */
Type meta_like(const Op *op, Type tensor);
/* A dense tensor keeps its very strides. */
Type meta_clone(const Op *op, Type tensor);
/* The tensor itself if it has that format or dtype already. */
Type meta_contiguous(Op *op, Type tensor, Memory format);
Type meta_to_dtype(const Op *op, Type tensor, Dtype dtype);
/* The result of an elementwise operator on these operands, which it broadcasts. */
Type meta_elementwise(Op *op, Dtype dtype, int count, const Type *operands);
#define META_ELEMENTWISE(op, dtype, ...)                                                           \
    meta_elementwise(op, dtype, (int)(sizeof((Type[]){__VA_ARGS__}) / sizeof(Type)),               \
                     (Type[]){__VA_ARGS__})
/* For when PyTorch's choice of kernel depends on what the file does not say. Where the two differ,
 * the one in the order that the node has now stands, and otherwise neither. */
Type meta_either(const Op *op, int result, Type a, Type b);

/* Questions. */
Sym meta_count(Type tensor);
/* Sizes and strides by op_probe. False if one is not known, or too large to compute with. */
bool meta_geometry(const Op *op, const Type *tensor, Geometry *geometry);
/* PyTorch's suggest_memory_format. */
Memory meta_suggest(const Op *op, Type tensor);
Memory meta_format_arg(Op *op, Memory fallback);
/* The shape that both broadcast to, without strides. */
Type meta_broadcast(Op *op, Type a, Type b);

/* Views. */
Type meta_insert_dim(Op *op, Type tensor, int dim, Sym size, Sym stride);
Type meta_append_dim(Op *op, Type tensor, Sym size);
Type meta_remove_dim(Type tensor, int dim);
Type meta_unsqueeze(Op *op, Type tensor, int dim);
Type meta_permute(Type tensor, const int *order);
Type meta_transpose(Type tensor, int a, int b);
Type meta_narrow(Type tensor, int dim, Sym start, Sym length);
/* By the arguments dim, start, end and step. */
Type meta_slice(Op *op, Type tensor);
Type meta_select(Op *op, Type tensor, int dim, Sym index);
Type meta_diagonal(Op *op, Type tensor, Sym offset, int a, int b);
Type meta_expand(Op *op, Type tensor, int rank, const Sym *sizes);
/* A view where the strides allow one, else a contiguous copy; `copied` may be NULL. The sizes hold
 * no -1, and their product is the tensor's. */
Type meta_reshape(Op *op, Type tensor, int rank, const Sym *sizes, bool *copied);
Type meta_view_as_real(Op *op, Type tensor);
