/* What a graph takes and gives. */
#pragma once

#include "ui/row.h"

/* TableRows for its inputs, then its outputs; `op` says which, and whether it is static or bounded.
 * The caller unrefs the array. */
GArray *contract_rows(const Graph *graph, guint *n_inputs);
/* Adds the range of each symbol in these rows; nothing if there is none. */
void contract_add_ranges(Line *line, const GArray *rows);
