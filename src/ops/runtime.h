/* How a program stands to ExecuTorch's runtime, and the instructions that are no kernel calls. */
#pragma once

#include "ir/model.h"

typedef enum {
    STAGE_OTHER_RUNTIME, /* it is not meant for ExecuTorch */
    STAGE_EXPORTED,      /* lowering will decompose it */
    STAGE_EDGE,          /* decomposed, with its constants already repacked */
    STAGE_LOWERED,       /* its nodes are the runtime's instructions */
} Stage;

Stage runtime_stage(const Program *program);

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
/* Whether a delegate runs this graph, and not the runtime's own kernels. */
bool runtime_is_delegated(const Graph *graph);
/* NULL for any other node, and for a jump to the end of its chain. */
Node *runtime_jump_target(const Node *node);
