/* What a graph computes to no purpose. */
#pragma once

#include "ir/model.h"

/* The operators on which no output and no effect depends, last first, so that they can be erased
 * in this order. A random operator counts only if no later one is kept, as it moves the generator
 * on. The caller unrefs the array. */
GPtrArray *liveness_dead_nodes(Graph *graph);
/* A weight that nothing reads or writes back to. */
bool liveness_is_unused_weight(const Value *value);

/* Erases the node if nothing uses it and it is neither random nor has effects, and then what only
 * it used, weights too unless their storage is pinned. It costs the size of what it erases. */
void liveness_sweep(Node *node);
