/* What a graph computes to no purpose. */
#pragma once

#include "ir/model.h"

/* The operators on which no output and no effect depends, last first, so that they can be erased
 * in this order. A write counts if its memory is the graph's own and is never read again. Random
 * operators do not: each moves the generator on. The caller unrefs the array. */
GPtrArray *liveness_dead_nodes(Graph *graph);
/* The same if the outputs were all that mattered, and no effect for its own sake. */
GPtrArray *liveness_unneeded_nodes(Graph *graph);
/* A weight that nothing reads or writes back to. */
bool liveness_is_unused_weight(const Value *value);
bool liveness_is_unused_body_input(const Node *node);

/* Erases the node if it is dead, and then what only it used, weights too unless their storage is
 * pinned. It follows an input that no body uses out to its
 * operand. It costs the size of what it erases. */
void liveness_sweep(Node *node);
