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

/* The same for a symbol that the inputs have already, whose size `baked` is left in the graph. */
bool free_dims_again(PassContext *context, Graph *graph, Sym symbol, int64_t baked, GError **error);

typedef enum {
    ROWS_MAY_MIX,
    ROWS_INDEXED_APART, /* for a dim that may be no batch: only indices that were baked in are
                           refused */
    ROWS_APART,
} RowDemand;
/* Refuses, naming the node, unless it is proved that the rows meet this demand. Else it notes what
 * is not proved. */
bool free_dims_check_rows(PassContext *context, const Graph *graph, Sym batch, RowDemand demand,
                          GError **error);

/* `wanted`, or if the program has that symbol already, one like it. */
Sym free_dims_fresh_symbol(const Program *program, const char *wanted);
/* The user's inputs that are tensors of known rank. The caller unrefs the array. */
GPtrArray *free_dims_inputs(const Graph *graph);
