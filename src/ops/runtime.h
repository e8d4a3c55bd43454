/* The instructions of ExecuTorch's runtime: how kernels are called, and what is no kernel call. */
#pragma once

#include "ir/model.h"

typedef enum { PARAM_READ, PARAM_OUT, PARAM_IN_PLACE } ParamUse;

typedef struct {
    const char *name;
    ParamUse use;
} SignatureParam;

typedef struct {
    const char *op; /* interned: "aten.add.out" */
    int n_params;
    const SignatureParam *params;
    bool has_return_slot; /* a call has one more position, which repeats the result */
} Signature;

/* By an interned name; NULL if it is not known. A target says whether a release has the kernel. */
const Signature *runtime_signature(const char *op);

#define OP_MOVE "executorch.move"       /* (from, to?) */
#define OP_JUMP "executorch.jump_false" /* (condition, destination) */
#define OP_FREE "executorch.free"       /* (self) */
/* A tensor that the memory plan lays over another one, with no instruction: (self, size). */
#define OP_PLANNED_VIEW "memory.view"
/* Memory that a kernel is lent to work in, also with no instruction. */
#define OP_SCRATCH "memory.alloc"
/* Followed by the backend's name. */
#define OP_DELEGATE_PREFIX "delegate."

/* A move, jump or free. */
bool runtime_is_control(const Node *node);
/* A planned view or scratch memory, for which nothing runs. */
bool runtime_is_planned(const Node *node);
bool runtime_is_delegate(const Node *node);
/* "XnnpackBackend"; NULL unless the node calls a delegate. */
const char *runtime_backend(const Node *node);
/* Whether a delegate runs this graph, and not the runtime's own kernels. */
bool runtime_is_delegated(const Graph *graph);
/* NULL for any other node, and for a jump to the end of its chain. */
Node *runtime_jump_target(const Node *node);
