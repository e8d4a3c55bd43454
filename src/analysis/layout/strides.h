/* Which inputs and weights have strides that ExecuTorch will not take, and what they should be. */
#pragma once

#include "ir/model.h"

/* A weight that is neither contiguous nor channels-last of rank 4. */
bool strides_need_repacking(const Value *value);

/* As type_dim_order, by a release's own rule. */
bool strides_recorded_order(const Type *type, const Ranges *ranges, Ties ties, int *order);

/* The type with other strides on its dims of size 1, so that the dim order that ExecuTorch records
 * is contiguous or channels-last if the bytes allow. The type itself if it needs no change or has
 * no strides; NULL if the strides of other dims are invalid. */
const Type *strides_canonical(const Type *type, const Ranges *ranges, Ties ties);

/* Whether both address their elements alike and would be recorded in the same dim order. Where
 * strides are not known, only types that both lack them agree. */
bool strides_agree(const Type *a, const Type *b, const Ranges *ranges);
