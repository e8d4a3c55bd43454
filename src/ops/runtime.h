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
/* The same for a node, but NULL if the file calls the kernel in some other way. */
const Signature *runtime_call_signature(const Node *node);
/* Whether both are forms of one operator, as aten.add.out and aten.add.Tensor are. */
bool runtime_is_form_of(const Signature *kernel, const char *op);
/* All of them, in a fixed order. */
const GPtrArray *runtime_signatures(void);

#define OP_MOVE "executorch.move"       /* (from, to?) */
#define OP_JUMP "executorch.jump_false" /* (condition, destination) */
#define OP_FREE "executorch.free"       /* (self) */
/* A tensor that the memory plan lays over another one, with no instruction: (self, size). */
#define OP_PLANNED_VIEW "memory.view"
/* Memory that a kernel is lent to work in, also with no instruction. */
#define OP_SCRATCH "memory.alloc"
/* A view that an instruction makes, for a size or an address known only then: (self, size). */
#define OP_RUN_TIME_VIEW "executorch_prim.et_view.default"
/* Followed by the backend's name. */
#define OP_DELEGATE_PREFIX "delegate."
/* A delegate's list that has, for each result, none or a tensor whose bytes it has to keep: the
 * file leaves open whether it is an output, or a view of that tensor which is an input. */
#define ARG_OVER "over"
/* Writes one slice of a tensor in each round of a loop. */
#define OP_GATHER "executorch_prim.et_copy_index.tensor"

/* A move, jump or free. */
bool runtime_is_control(const Node *node);
/* A planned view or scratch memory, for which nothing runs. */
bool runtime_is_planned(const Node *node);
bool runtime_is_delegate(const Node *node);
/* "XnnpackBackend"; NULL unless the node calls a delegate. */
const char *runtime_backend(const Node *node);
/* Whether a delegate runs this graph, and not the runtime's own kernels. */
bool runtime_is_delegated(const Graph *graph);
/* Its one result shows the bytes of the operand that this returns; NULL for any other node. */
Value *runtime_viewed(const Node *node);
/* The operand whose entry in the table of values the result takes over, or NULL: what is written
 * in place, or the earlier version of what is written a second time. */
Value *runtime_overwritten(const Value *result);
/* The name of that operand where no signature gives one. The caller frees it. */
char *runtime_overwritten_name(int result);
/* That tensor, or NULL. */
Value *runtime_lies_over(const Value *result);
/* Where a jump leads, as the number of an instruction in its chain; -1 for any other node. */
int64_t runtime_destination(const Node *node);
/* The same of the node itself; -1 if it has none. */
int64_t runtime_number(const Node *node);
/* NULL for any other node, and for a jump to the end of its chain. */
Node *runtime_jump_target(const Node *node);
