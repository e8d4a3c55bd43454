/* Inference over whole graphs, and downstream of edits. */
#pragma once

#include "ops/infer.h"

typedef enum {
    PROPAGATE_FILL,    /* keep what is stored, and derive the rest */
    PROPAGATE_PROVE,   /* the same, only in dialects that only declare */
    PROPAGATE_CORRECT, /* as for FILL, but for stale shapes: see Model.has_stale_types */
    PROPAGATE_FORGET   /* derive every result from the inputs and weights alone */
} PropagateMode;

/* Edits types, so it needs a loading model or an open transaction. What cannot be derived is left
 * unknown; only Ctrl-C fails it. */
bool propagate_all(Model *model, PropagateMode mode, GError **error);

/* Follows the open transaction from `mark`, and re-infers what its edits reach. It turns a view
 * that new strides made illegal into a reshape, and gives an operator with no rule the strides it
 * had. It fails, naming the node, when an operator rejects its operands or a changed shape reaches
 * one with no rule. */
typedef struct Propagator Propagator;
/* With `keeps_meaning`, a node may go on working at only some sizes: it did so before. */
Propagator *propagator_new(Model *model, guint mark, bool keeps_meaning);
void propagator_free(Propagator *self);

/* Brings types up to date as far as `limit`, inclusive; everywhere for NULL. */
bool propagator_settle(Propagator *self, const Node *limit, GError **error);
/* Takes the edits since it was last settled as right, with nothing left to infer. */
void propagator_trust(Propagator *self);
/* Call this after a nested transaction was rolled back to `mark`. */
void propagator_rewind(Propagator *self, guint mark);
