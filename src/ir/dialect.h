/* Whose operators a graph holds. ops/dialect.h has the dialects themselves. */
#pragma once

#include <stdbool.h>

typedef struct OperatorSet OperatorSet;

typedef struct {
    const char *name;   /* in text graphs and Lua */
    const char *prefix; /* of its own operators: "aten." */
    const OperatorSet *operators;
    bool has_overloads;  /* an operator is `namespace.name.overload` */
    bool has_strides;    /* and so tensors share memory */
    bool bodies_capture; /* a body uses the values around it, rather than take them as operands */
    bool only_tensors;   /* a size is a tensor too, and several results are never one list */
    /* The types that a file stores for results are not proved. PyTorch's are: export derives them
     * from guards which the program checks, and which are thus part of its contract. */
    bool only_declares;
    int default_opset; /* 0 if its operators have no versions */
} Dialect;
