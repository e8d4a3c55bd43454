/* Fits a box's parts into rows of cells. */
#pragma once

#include "draw/sketch.h"

/* Returns an array of Run, which owns their texts, and the size of the text. */
GArray *wrap_box(const Box *box, GridStyle style, int limit, int *width, int *height);
