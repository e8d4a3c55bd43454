/* Replaces size arithmetic whose value is known with that value. */
#pragma once

#include "pass/pass.h"

/* One rewrite for each such value, in this graph alone. */
void known_sizes_fold(PassContext *context, Graph *graph);
/* In its bodies too. */
bool known_sizes_fold_all(PassContext *context, Graph *graph, GError **error);
