/* Regions of elementwise operators, which can work in any order of their dims. Choosing the right
 * one cancels the permutes around them. */
#pragma once

#include "analysis/aliases.h"

typedef struct PermuteRegion PermuteRegion;

/* The connected elementwise nodes of one rank around `seed`, which is one. Each is added to
 * `members`, which may hold those of other regions already. */
PermuteRegion *permute_region_new(Node *seed, GHashTable *members);
void permute_region_free(PermuteRegion *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PermuteRegion, permute_region_free)

Node *permute_region_first(const PermuteRegion *region);
/* Looks for the order that leaves the fewest permutes. False if none leaves fewer than now. */
bool permute_region_choose_order(PermuteRegion *region);
/* A value of the region whose strides may matter, or else any. */
const Value *permute_region_delicate_value(const PermuteRegion *region, Aliases *aliases);
/* Rewrites the region in the chosen order, or declines. */
bool permute_region_apply(PermuteRegion *region, Aliases *aliases, GError **error);

/* The axes of one permute that does what these two do in turn. */
void permute_compose(int rank, const int *first, const int *second, int *both);
/* Whether the users of `used` lose nothing if its type goes from `old` to `now`: it has the same
 * layout, or is contiguous where no user has to have the old strides back. */
bool permute_layout_will_do(const Value *used, const Type *old, const Type *now);
