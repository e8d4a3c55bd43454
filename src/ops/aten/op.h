/* What an inference rule works with: one call's arguments, and its results.
 *
 * A reader that meets a wrong argument marks the call invalid and returns something harmless, so
 * rules read on without checking. They check only the ranks that they index by. Every tensor that
 * a rule reads has a known rank; its dtype, sizes and strides may be unknown. */
#pragma once

#include "ops/aten/aten.h"

typedef struct {
    Inference *inference;
    const Node *node;
    const Ranges *ranges;
    const Schema *schema; /* NULL for some control flow */
    const AtenName *name;
    const Record *record;
    int variant;        /* its record's */
    const char *device; /* of the results */
    bool symbolic;      /* an operand is dynamic, which sends PyTorch down other paths */
    bool autocast;      /* in a region where PyTorch picks other dtypes */
    bool gave_up;
} Op;

typedef struct {
    int count;
    Sym items[2 * MAX_RANK];
} Sizes;

/* One bit a dim. */
typedef unsigned Axes;
#define AXIS(dim) (1U << (dim))

/* The argument, its default, or NULL. */
const Arg *op_arg(const Op *op, const char *name);
/* It is there, and is not none. */
bool op_given(const Op *op, const char *name);
/* The name of a parameter by position, for those that overloads name differently. */
const char *op_param(const Op *op, int index);

/* A number counts as a tensor of rank 0. */
Type op_tensor_from(Op *op, const Arg *arg, const char *name);
Type op_tensor(Op *op, const char *name);
Type op_tensor_at(Op *op, int index);
Type op_input(Op *op);
/* The items of a list argument; NULL, and invalid, if it is no list. */
const Arg *op_list(Op *op, const char *name, int *count);

bool op_flag(Op *op, const char *name);
int64_t op_int(Op *op, const char *name);
/* An integer that may be symbolic, or not known. */
Sym op_size_from(Op *op, const Arg *arg, const char *name);
Sym op_size(Op *op, const char *name);
/* Empty for none. */
Sizes op_sizes(Op *op, const char *name);
/* `count` sizes, where one stands for all and an empty list for `fallback`. */
Sizes op_window(Op *op, const char *name, int count, Sym fallback);
int op_axis(Op *op, const char *name, int rank);
/* Distinct dims in the order given, at most MAX_RANK. Returns how many. */
int op_axis_list(Op *op, const char *name, int rank, int *axes);
Axes op_axes(Op *op, const char *name, int rank);
Dtype op_dtype(Op *op, const char *name, Dtype fallback);
bool op_text_is(const Op *op, const char *name, const char *text);

/* These return false once the call is invalid, or given up. */
bool op_ok(const Op *op);
bool op_need_rank(Op *op, Type tensor, int lowest, int highest);
bool op_need_positive(Op *op, Sym size, const char *what);
bool op_need_shape(Op *op, Type tensor, int rank, const Sym *sizes);
/* The dtype that two operands must share. */
Dtype op_same_dtype(Op *op, Dtype a, Dtype b);

/* Leaves every result unknown, whatever the rule does afterwards. */
void op_give_up(Op *op);
void op_result(Op *op, Type tensor);
/* What the node says of a result now, for what only the data or the exporting machine decides. */
const Type *op_stored(const Op *op, int result);
/* The symbol that stands for a size that depends on data; NULL if the node has none. */
Sym op_data_size(const Op *op, int result, int dim);

/* A size at the example sizes, but with no symbol below 2: PyTorch decides by that. */
bool op_probe(const Op *op, Sym size, int64_t *number);
/* The ranges prove it. As in PyTorch, a symbol that may be 0 is taken to be 2 or more. */
bool op_always(const Op *op, Sym condition);
