/* The folding that shows a whole graph in a few boxes. */
#pragma once

#include "draw/scene.h"

/* Sets the depth, and fills `bundles` with each long run of operators between the closed modules,
 * such as the arithmetic on shapes and masks. */
void overview_fold(Folding *folding, const Graph *graph);
