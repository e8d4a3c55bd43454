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
    /* NO_AXIS where the map says nothing, as for a list of sizes or a convolution's weight. */
    int8_t axes[MAX_RANK];
} AxisSide;

typedef struct {
    int n_axes;
    AxisAction actions[MAX_AXES];
    const Value *picked_by[MAX_AXES]; /* the indices, if they are for this axis alone or first */
    /* It does the same whatever the order of its axes, and gives its results in their order. */
    bool in_any_order;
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
