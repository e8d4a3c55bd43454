/* Whether a call will find a kernel or a back end that takes it. Dim orders are in lowering.h. */
#pragma once

#include "target/target.h"

/* Reads one of ExecuTorch's YAML files. A list of kernels, as functions.yaml is, adds them to the
 * user's build, or with `leave_out` takes them away. A selected_operators.yaml is all that the
 * build has. It holds for every model from now on. */
bool support_read_kernels(const char *path, bool leave_out, GError **error);

/* Adds the interned names of the kernels that the node needs and the build lacks. */
void support_find_missing(const Target *target, const Node *node, GPtrArray *kernels);

typedef enum { REFUSES_DTYPE, REFUSES_ARGUMENT, REFUSES_EMPTY, REFUSES_IN_BACKEND } RefusalKind;

typedef struct {
    RefusalKind kind;
    const char *conditions; /* see op_table.h */
    const char *outcome;    /* the error's code, or "aborts" */
    const char *kernel;     /* or the back end's title */
} KernelRefusal;

/* False if the call is not known to be refused. */
bool support_find_refusal(const Target *target, const Node *node, KernelRefusal *refusal);

/* Whether the target's back end will run this node of a program that is still to be lowered. */
bool support_backend_takes(const Target *target, const Node *node);
