/* Verifies a memory plan. It shares no reasoning with the planner: rather than work out lifetimes,
 * it runs the instructions in thought, down both sides of each branch and twice round each loop,
 * and sees whether any reads bytes that another has written over. */
#pragma once

#include "ir/model.h"

typedef struct {
    Value *tensor; /* that lies in the wrong place */
    char *cause;   /* a sentence without its full stop */
} PlanFault;

/* At most one for each tensor, and `most` in all. The array owns the causes. */
GArray *overlap_find(const Program *program, guint most);
/* A view without an instruction of what a move gives, which ExecuTorch's exporter makes of a
 * branch's result. It shows the bytes planned for the move's target, and nothing writes those.
 * No tensors overlap, so it is no such fault; any edit turns it into a view at run time. */
bool overlap_is_blind_view(const Node *node);
/* Fails with the first fault. */
bool overlap_check(const Program *program, GError **error);
