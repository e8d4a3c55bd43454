/* Which kernels may write their first result over an operand. */
#pragma once

#include "target/target.h"

/* Whether the release's kernels were tried. None of another release is taken to work in place. */
bool in_place_is_known(const Runtime *runtime);
/* Whether the node gives the same bits when its first result lies exactly on this operand. */
bool in_place_works(const Node *node, const Use *operand);
