/* The forms of one ATen operator share a base, so that a table needs one row for them all. */
#pragma once

#include "ir/graph.h"

#define EDGE_PREFIX "edge."

/* The strings are interned, so `==` compares them. */
typedef struct {
    const char *base;     /* "aten.permute" for edge.aten.permute_copy.default; "operator.add" */
    const char *overload; /* "default", "Tensor", "out"; "" if there is none */
    const char *plain;    /* the whole name, less EDGE_PREFIX */
    bool is_edge;
    bool is_copy;  /* a view's `_copy` form; not index_copy or _to_copy */
    bool in_place; /* add_, and __iand__, whose base is aten.__and__ */
} AtenName;

/* Takes any text. The answer is cached, and never freed. */
const AtenName *aten_name(const char *op);
/* The operator as this graph spells it: in an Edge graph, its Edge form if it has one. Interned. */
const char *aten_spelled(const Graph *graph, const char *op);
