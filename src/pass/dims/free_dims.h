/* Makes static dims of a program's inputs dynamic, and carries that through the graph. */
#pragma once

#include "pass/pass.h"

typedef struct {
    Value *input;
    int dim;
    Sym symbol; /* new, or one that the program has at this example size */
    int64_t min, max;
} FreedDim;

/* Fails, naming the node that blocks it, unless the graph then works over the whole range. */
bool free_dims(PassContext *context, Graph *graph, const FreedDim *dims, guint count,
               GError **error);

/* `wanted`, or if the program has that symbol already, one like it. */
Sym free_dims_fresh_symbol(const Program *program, const char *wanted);
/* The user's inputs that are tensors of known rank. The caller unrefs the array. */
GPtrArray *free_dims_inputs(const Graph *graph);
