/* The axis map: where each dim of an operator's operands goes in its results.
 *
 * As in an einsum, the operator has axes of its own, and each dim of an operand or a result lies
 * along one of them. Axis names, the origin of a layout, the proof that a batch's rows stay apart
 * and moving a permutation all read this one fact. */
#pragma once

#include "ir/model.h"

enum { MAX_AXES = 2 * MAX_RANK };

/* What the operator does along one of its axes. */
typedef enum {
    AXIS_KEPT,   /* place i comes from place i alone; an operand of size 1 serves every place */
    AXIS_CUT,    /* it joins, repeats or parts runs of places, in order and from the first */
    AXIS_SPREAD, /* it repeats each place, side by side */
    AXIS_PICKED, /* an operand's values choose the places */
    AXIS_MIXED,  /* anything else: a sum, a window, a pad */
} AxisAction;

/* An operand or a result; for a sequence, its elements. */
typedef struct {
    Value *value;
    int rank;
    bool broadcasts; /* its dims are counted from the last, so it may lack the first */
    /* NO_AXIS where the map says nothing, as for a list of sizes or a convolution's weight. */
    int axes[MAX_RANK];
} AxisSide;

typedef struct {
    int n_axes;
    AxisAction actions[MAX_AXES];
    const Value *picked_by[MAX_AXES]; /* the indices, if they are for this axis alone or first */
    int n_operands, n_results;
    AxisSide *operands, *results; /* one for each use, and each result */
    AxisSide sides[];
} AxisMap;

/* NULL if nothing is known of the operator's axes, or of the ranks that it works on. */
AxisMap *axis_map_new(const Node *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AxisMap, g_free)

/* The first side with this value, or NULL. */
const AxisSide *axis_map_side(const AxisMap *map, const Value *value);
/* Whether an operand's dims lie in any order at all: a lone number's do not, nor a list's. */
bool axis_map_has_order(const AxisMap *map, const AxisSide *operand);
/* The dim that lies along this axis, or -1. */
int axis_side_dim(const AxisSide *side, int axis);
/* Whether both have the same axes, in any order. Dim i of `to` is then dim `dims[i]` of `from`. */
bool axis_sides_match(const AxisSide *from, const AxisSide *to, int *dims);
/* A sequence's element; any other type itself. */
const Type *axis_side_type(const Value *value);

/* Turning an operator: having it work on permuted operands, so that it gives permuted results.
 * A turn is a permutation of its first `turn_rank` axes; axis `turn[i]` comes to place i. */

/* How many axes a turn of this node has; 0 if it works in one order alone. `map` may be NULL. */
int turn_rank(const Node *node, const AxisMap *map);
/* How a turn permutes one side. Returns the rank of `order`, which is above the side's own for an
 * operand that broadcasting pads with dims of size 1; 0 if the side has no order. */
int turn_of_side(const AxisMap *map, int rank, const int *turn, const AxisSide *side, int *order);
/* The turn that permutes this side so, and leaves the axes that it lacks where they are. False if
 * its dims do not lie along those of a turn. */
bool turn_for_side(int rank, const AxisSide *side, const int *order, int *turn);
/* Rewrites the arguments that name axes, or list something for each. Declines if it cannot. */
bool turn_arguments(Node *node, int rank, const int *turn, GError **error);
