/* The inference rules, which operators.tsv declares. */
#pragma once

#include "ops/aten/meta.h"
#include "ops/aten/promote.h"
#include "ops/shapes.h"

#define RULE(name) void name(Op *op);
#include "ops/aten/operators.inc"
#undef RULE

/* One for each of the kernel's dims, from the arguments stride, padding and dilation. No stride
 * means the kernel's size. `windows` takes MAX_RANK. */
void convolution_windows(Op *op, Sizes kernel, Window *windows);
/* `x` indexed by the argument `indices`: a view whose picked dims have stride 0. */
Type indexing_pick(Op *op, Type x);
/* The index has the rank of `x`, and is no larger in any dim but `free_dim`. */
void indexing_need_within(Op *op, Type index, Type x, int free_dim);
/* As infer_body_inputs. */
void control_body_inputs(const Node *owner, const Graph *body, GPtrArray *types);
/* Whether the graph runs with autocast on. */
bool control_in_autocast(const Graph *graph);
