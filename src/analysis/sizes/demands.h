/* What a graph's operators demand of its symbols beyond their ranges: the conditions that it
 * asserts, and sizes that were baked in while it was exported. */
#pragma once

#include "ir/model.h"

typedef struct {
    Node *node;
    Sym condition; /* which the ranges do not prove */
    bool is_assertion;
} Demand;

/* Those of every run, in order: none from a branch or a loop. The caller unrefs the array. */
GArray *demands_of(const Graph *graph);
/* "le_assert asserts s0 + u0 <= 32 (rope.py:371)". Not yet printable. The caller frees it. */
char *demand_describe(const Demand *demand);

/* Whether it fails at this size of the symbol and all above, or below, whatever the others are. */
bool demand_rules_out(const Demand *demand, Sym symbol, int64_t size, bool above);
/* The one size of the symbol at which the graph can run; 0 if no operator shows that there is one.
 */
int64_t demands_only_size(const Graph *graph, Sym symbol);

/* A reshape that has a number in its target for a dim that varies. */
typedef struct {
    Value *operand;
    const Type *target;
    int dim;
    bool fails; /* at any other size; else a -1 takes up the change, and the rows are mixed */
} Frozen;
bool frozen_by(const Node *node, Frozen *frozen);
/* The symbol in that dim, if an input starts with it; else NULL. */
Sym frozen_batch(const Graph *graph, const Frozen *frozen);
