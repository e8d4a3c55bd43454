/* Finds how far a dim can vary, where the user has not said. */
#pragma once

#include "pass/dims/free_dims.h"

/* Frees the dim as free_dims does, with the open ends of its range narrowed to what the graph works
 * for, as a kernel's size or a table of positions demands. */
bool fit_range(PassContext *context, FreedDim freed, bool min_is_open, bool max_is_open,
               GError **error);
