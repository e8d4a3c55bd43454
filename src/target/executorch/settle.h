/* Makes a lowered program whole again after edits, so that no pass has to know what a .pte needs.
 */
#pragma once

#include "ir/model.h"

/* Whether the model's programs are lowered, and have memory plans. */
bool settle_is_needed(const Model *model);
/* Fails if an edit since `mark` changes a delegate, but for which tensors it is given. */
bool settle_check_delegates(const Model *model, guint mark, GError **error);
/* For every lowered program that the open transaction has changed: turns new operators into calls
 * of kernels, gives new tensors a dim order, numbers the instructions and mends the memory plan.
 * Fails on what the runtime could not run. The edits need no inference. */
bool settle_lowered(Model *model, bool *renumbered, GError **error);
/* Gives an instruction to each view whose address is not known when the method is loaded. */
void settle_views(Program *program);
/* Numbers the instructions in their present order, and points the jumps at the new numbers. */
void settle_numbers(Program *program);
