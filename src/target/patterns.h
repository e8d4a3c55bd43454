/* Which patterns a clean-up has to leave whole, because lowering looks for them.
 *
 * Back ends take `dequantize -> operator [-> activation] -> quantize` for one integer kernel, and
 * only if nothing else reads its parts: that is why quantizers repeat a dequantize for each reader.
 * XNNPACK puts a decomposed nn.Linear together again from the nodes of its module, and takes for
 * granted that they are the ones which PyTorch made.
 * PyTorch gives two `item`s of one tensor the same symbol when it traces the program again, and
 * then cannot tell apart the two that the file has. */
#pragma once

#include "ir/model.h"

/* How many of its last axes an operator has to keep in place: XNNPACK takes a softmax only along
 * the last dim, and a mean only over the last two of four. */
int patterns_fixed_axes(const Node *node);

/* False if no edit of this model could break one. It looks at every node. */
bool patterns_may_occur(const Model *model);
/* Declines, with the reason, if the open transaction's edits since `mark` break one. Erasing a
 * whole pattern breaks none. It costs the size of the change. */
bool patterns_check_edits(Model *model, guint mark, GError **error);
