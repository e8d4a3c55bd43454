/* Regions of operators that can work in any order of their dims (ops/axis_map.h). Turning the
 * right ones cancels the permutes around them, or moves them to where tensors are small. */
#pragma once

#include "analysis/aliases.h"

typedef struct PermuteRegion PermuteRegion;

/* What regions have covered so far. The caller unrefs it. */
GHashTable *permute_regions_seen(void);
/* All that would have to be turned if `seed` were permuted by `order`. NULL if turning no part of
 * it moves fewer bytes, or if it is in `seen`, to which it is added. */
PermuteRegion *permute_region_new(Value *seed, const int *order, GHashTable *seen);
void permute_region_free(PermuteRegion *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PermuteRegion, permute_region_free)

Node *permute_region_first(const PermuteRegion *region);
/* A value of the region whose strides may matter, or else any. */
const Value *permute_region_delicate_value(const PermuteRegion *region, Aliases *aliases);
/* Turns the chosen part, or declines. */
bool permute_region_apply(PermuteRegion *region, Aliases *aliases, GError **error);

/* The axes of one permute that does what these two do in turn. */
void permute_compose(int rank, const int *first, const int *second, int *both);
/* Whether the users of `used` lose nothing if its type goes from `old` to `now`: it has the same
 * layout, or is contiguous where no user has to have the old strides back. */
bool permute_layout_will_do(const Value *used, const Type *old, const Type *now);
