/* Finds how far a dim can vary, where the user has not said. */
#pragma once

#include "pass/dims/free_dims.h"

/* Narrows the open ends of the range to what the graph works for, as a kernel's size or a table of
 * positions demands. It leaves the range alone if no two sizes work. */
void fit_range(PassContext *context, FreedDim *freed, bool min_is_open, bool max_is_open);
