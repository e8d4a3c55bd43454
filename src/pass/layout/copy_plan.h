/* Which nodes have to work on contiguous tensors, so that the fewest copies make a graph legal. */
#pragma once

#include "target/executorch/lowering.h"

/* A set of the graph's nodes, weights among them. Of all choices that need equally few copies it
 * is the smallest, so other orders last as long as they can. The caller unrefs the table. */
GHashTable *copy_plan_new(const Lowering *lowering, Graph *graph);
