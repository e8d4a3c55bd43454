/* What compare feeds two programs: which inputs stand for each other, and at what sizes. */
#pragma once

#include "analysis/diff/difference.h"
#include "command/bridge/bridge.h"

/* One input of either program, or of both. */
typedef struct {
    const Value *values[SIDE_COUNT]; /* NULL on a side that lacks it */
} Slot;

/* By name where the files have names, and those that are left in order. The caller unrefs it. */
GArray *slots_pair(Graph *const graphs[SIDE_COUNT]);

/* Adds the members "slots", "trials" and "row_trials" to the request, and to `notes` a sentence for
 * each size that is left untried. */
void trials_plan(Bridge *bridge, const GArray *slots, Graph *const graphs[SIDE_COUNT],
                 GPtrArray *notes);
