/* Makes and mends the memory plan of a lowered program. All changes go through the journal. */
#pragma once

#include "analysis/lifetimes.h"

typedef enum {
    SHARE_NOTHING,
    SHARE_AS_NOW, /* a result lies on an operand only where it does already */
    SHARE_ALL,
} Sharing;

/* What a new plan keeps of the one that the program has. */
typedef struct {
    uint64_t alignment;
    uint64_t padding; /* after each arena's last tensor */
    Sharing sharing;
    bool may_grow; /* otherwise an arena that would not shrink is left as it is */
} PlanRules;

PlanRules plan_rules(const Program *program);
/* Whether the plan has to find room for it. The caller holds the others, or they are constant. */
bool plan_holds(const Allocation *allocation);
/* Whether the node's first result may take the bytes of `operand`, if nothing reads them later. */
bool plan_may_share(const Lifetimes *lifetimes, const Node *node, const Allocation *operand,
                    Sharing sharing);

/* Gives each tensor a new offset, and each arena its new size. Returns how many tensors lie on an
 * operand. An arena that holds only state stays as it is, for methods may share it. */
guint plan_arenas(Program *program, PlanRules rules);
/* After edits: keeps the plan if it still holds, and otherwise makes a new one. */
void plan_mend(Program *program);

/* Turns copies that keep their bytes into views, and returns how many. */
guint plan_views(Program *program);
/* Reorders independent instructions if that lowers the peak, and tells whether it did. */
bool plan_order(Program *program, Sharing sharing);
