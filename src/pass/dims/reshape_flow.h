/* Where the dims of a tensor go in a reshape: by their place among its elements, not their value.
 */
#pragma once

#include "pass/dims/unknowns.h"

/* `operand` has the plan's sizes, and `result` those from before.
 * False if the reshape cuts through a dynamic or open size. */
bool reshape_flow(Unknowns *unknowns, const Ranges *ranges, const Type *operand, const Type *result,
                  Sym *sizes);
