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
/* Fails with the first. */
bool overlap_check(const Program *program, GError **error);
