/* What reading and writing by index share. */
#pragma once

#include "ops/aten/op.h"

/* `x` indexed by the argument `indices`: a view whose picked dims have stride 0. */
Type indexing_pick(Op *op, Type x);
/* The index has the rank of `x`, and is no larger in any dim but `free_dim`. */
void indexing_need_within(Op *op, Type index, Type x, int free_dim);
