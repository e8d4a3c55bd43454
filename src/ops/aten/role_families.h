/* ATen's operators by the part that they play, shared by its roles and builders. */
#pragma once

#include "ops/role_table.h"
#include "ops/schema.h"

typedef enum {
    FAMILY_NONE,
    FAMILY_CONTROL, /* runs bodies, and gives results of its own */
    FAMILY_WRAPPER, /* runs one body, and gives what that gives */
    FAMILY_ASSERT,
    FAMILY_STATISTICS, /* updates running statistics in training, with no annotation */
    FAMILY_DROPOUT,
    FAMILY_CAST,
    FAMILY_IDENTITY,
    FAMILY_SUBSET, /* picks or repeats elements in order, so the same shape means the same values */
    FAMILY_PAD,
    FAMILY_UNIT_ZERO,
    FAMILY_UNIT_ONE,
    FAMILY_ELEMENTWISE,
    FAMILY_PERMUTE,
    FAMILY_SWAP,
    FAMILY_REVERSE,
    FAMILY_SWAP_LAST,
    FAMILY_MOVE,
    FAMILY_STRICT_VIEW,
    FAMILY_RESHAPE,
    FAMILY_REGROUP, /* a reshape that any strides allow */
    FAMILY_CONCAT,
    FAMILY_FILL,
    FAMILY_SIZE,
    FAMILY_STORAGE,
    FAMILY_ANY_ALIAS,
    FAMILY_CONVOLUTION,
    FAMILY_WINDOW,
    FAMILY_SAMPLER,
    FAMILY_SHADER,
    FAMILY_COUNT
} AtenFamily;

typedef struct {
    const char *stem;     /* the short name without `_` or `_copy` */
    const Schema *schema; /* or NULL */
    AtenFamily family;
    bool is_elementwise;
    bool is_copy;     /* the `_copy` form of a view */
    bool is_in_place; /* the `_` form */
    bool has_written_param;
} AtenTraits;

const AtenTraits *aten_traits(const Node *node);
/* The argument for this parameter of the schema, or its default; else NULL. */
const Arg *aten_nth_arg(const Node *node, int index);

/* The entries of the role table that role_effects.c holds. */
unsigned aten_effects(const Node *node);
bool aten_writes(const Node *node, const Value *operand);
bool aten_reshapes_in_place(const Node *node);
Aliasing aten_alias(const Value *result, Value **base);
/* Dropout that drops nothing. */
bool aten_is_idle_dropout(const Node *node);

/* The entries that role_shader.c holds. */
bool aten_grid_sampler(const Node *node, GridSampler *sampler);
Value *aten_build_shader(Node *before, const GridSampler *sampler, GBytes *attributes,
                         GError **error);

/* The entry that build_bodies.c holds. */
Value *aten_drop_body_input(Value *input);
