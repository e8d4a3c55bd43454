/* Inserts a call of any operator, checked by its schema and typed by inference. */
#pragma once

#include "ir/model.h"

typedef struct {
    const char *op;
    int n_args;
    const NamedArg *args; /* by name, in any order */
    const char *name;     /* the base of the result's name; NULL for one from the operator */
    int n_types;          /* the results' types, for an operator with no rule; else 0 */
    const Type *const *types;
} Call;

/* The node goes before `before`, and takes its module and source line from it. */
Node *create_call(Node *before, const Call *call, GError **error);

/* For a call with one result: CREATE(site, error, "aten.relu.default", {"self", arg_value(x)}).
 * Returns the result, or NULL. */
#define CREATE(before, error, op, ...)                                                             \
    create_value(before, op, (const NamedArg[]){__VA_ARGS__, {NULL}}, error)
Value *create_value(Node *before, const char *op, const NamedArg *args, GError **error);
