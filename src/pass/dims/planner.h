/* What the parts of a size plan share: size_plan.c walks, stated_sizes.c plans the operators that
 * state sizes, and companions.c ties operands together. */
#pragma once

#include "ops/infer.h"
#include "ops/sizing.h"
#include "pass/dims/size_plan.h"
#include "pass/dims/unknowns.h"

typedef struct {
    Unknowns *unknowns;
    const Ranges *ranges;
    const GPtrArray *symbols;
    GArray *resizes; /* still in terms of the stand-ins */
    guint visited;
} Planner;

/* Whether the size holds a symbol that is being freed. */
bool plan_varies(const Planner *planner, Sym size);
/* What the size was before the plan. */
Sym plan_original(const Planner *planner, Sym size);
/* Gives a value these sizes for the rest of the walk. */
void plan_set_sizes(Value *value, const Sym *sizes);
/* A Resize that wants the sizes of `like`, so far. */
Resize plan_resize(ResizeKind kind, Node *node, const Type *like);
/* Whether inference gave a first result of the old rank, on conditions that hold: at the example
 * sizes, or at every size. */
bool plan_is_sound(const Planner *planner, const Inference *inference, bool at_every_size);

/* Plans a node that reshapes or has a Sizing. False if it is left to inference. */
bool plan_stated_sizes(Planner *planner, Node *node, Sizing sizing, bool holds_stand_ins);
/* Makes operands follow the first one where they have to. Fails if one cannot. */
bool plan_tie_companions(Planner *planner, const Node *node, GError **error);
