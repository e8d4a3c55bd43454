/* Where the dims of a tensor go in a reshape: by their place among its elements, not their value.
 */
#pragma once

#include "pass/dims/unknowns.h"

/* `operand` has the plan's sizes, and `result` those from before. `had` is what the reshape gives
 * as it is written, NULL where in doubt. False if it cuts through a dynamic or open size. */
bool reshape_flow(Unknowns *unknowns, const Ranges *ranges, const Type *operand, const Type *result,
                  const Sym *had, Sym *sizes);
