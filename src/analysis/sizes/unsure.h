/* PyTorch's export reasons as if no size were 0 or 1, yet lets the program run at those sizes. It
 * stores `x[:2]` as 2 long and `x.squeeze(0)` as keeping its dim, which is then wrong. */
#pragma once

#include "ir/model.h"

/* Maps each node with such an operand or result to the Sym condition under which the file is
 * right about it. The caller unrefs it. */
GHashTable *unsure_shapes(const Model *model);
