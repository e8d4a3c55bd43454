/* The dim order that each tensor has on an ExecuTorch device, and what the kernels make of it.
 *
 * A lowered program states its orders. For one that is still to be lowered they are foreseen, and
 * differ from PyTorch's strides: each view becomes a contiguous copy, numbers become tensors, and
 * the exporter makes some repairs of its own. */
#pragma once

#include "target/target.h"

typedef enum {
    HAZARD_REPAIRED, /* the exporter puts in a contiguous copy */
    HAZARD_MISREAD,  /* no error, and perhaps wrong numbers */
    HAZARD_REFUSED,  /* the kernel stops the method */
    HAZARD_RAISES,   /* lowering itself fails */
} HazardKind;

typedef struct {
    HazardKind kind;
    Value *tensor; /* whose order is to blame */
    Value *origin; /* where that order began */
    char *cause;   /* a sentence without its full stop, with the orders and shapes */
} Hazard;

typedef struct Lowering Lowering;

/* Visits every node. NULL on Ctrl-C. */
Lowering *lowering_new(Model *model, GError **error);
void lowering_free(Lowering *lowering);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lowering, lowering_free)

/* Judges a node and its bodies again, after an edit to it or to what it reads. */
void lowering_visit(Lowering *lowering, Node *node);

bool lowering_has_hazards(const Lowering *lowering);
/* NULL if there is none. It lasts until the node's next visit. */
const Hazard *lowering_hazard(const Lowering *lowering, const Node *node);
/* Whether the node has one that the exporter leaves standing. */
bool lowering_goes_wrong(const Lowering *lowering, const Node *node);
/* Whether that is so of one of the value's users. */
bool lowering_misleads_users(const Lowering *lowering, const Value *value);
/* Whether the value is recorded in another order than contiguous, or hands one on. */
bool lowering_is_reordered(const Lowering *lowering, const Value *value);

/* Whether lowering will raise on a stride of 0 of this input or weight. */
bool lowering_meets_zero_stride(const Value *placeholder);
/* The strides that strides_canonical gives it for the target, or NULL. */
const Type *lowering_canonical_type(const Value *placeholder);
/* Whether the back end's own lowering will raise, as the weight is not contiguous. */
bool lowering_backend_refuses(const Value *weight);
/* Whether the back end would leave the node alone if its tensors were no longer channels-last. */
bool lowering_needs_its_order(const Node *node);
/* Whether the exporter will try to repack this weight, and raise. */
bool lowering_cannot_repack(const Value *weight);
/* Whether it lies as a contiguous or channels-last tensor does, and is recorded as neither. */
bool lowering_is_mislabelled(const Value *placeholder);

/* Whether lowering gives the node a constant of its own, for a number among its arguments. */
bool lowering_adds_constant(const Node *node);
/* Whether the node makes a copy whose order its arguments can choose. */
bool lowering_is_ordering_copy(const Node *node);
/* Whether nothing is known of the kernel or delegate that will run the node. */
bool lowering_is_opaque(const Node *node);

/* Whether the weight is, or will be, stored in the .pte's own segment of constants. */
bool constants_include(const Value *weight);
/* The first of them if there are some and none has any bytes, which the runtime cannot load; else
 * NULL. For a lowered program this takes in all methods of its file. */
Value *constants_all_empty(const Program *program);
