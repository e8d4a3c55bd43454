/* Which tensors of two programs stand for each other. Structure proposes, since passes,
 * quantization and lowering all change it; the measured values then decide. */
#pragma once

#include "analysis/diff/match.h"
#include "command/bridge/compare.h"

typedef struct {
    const Value *values[SIDE_COUNT];
    bool is_firm; /* if the two differ, that is a finding, and not just a poor guess */
} Candidate;

/* `match` is NULL for programs of different kinds. The caller unrefs the array. */
GArray *layers_propose(Graph *const graphs[SIDE_COUNT], const Match *match);

/* Add the members "tensors" of one program, and "candidates" of the pair. */
void layers_request_tensors(Bridge *bridge, const GArray *candidates, const Graph *graph,
                            Side side);
void layers_request_candidates(Bridge *bridge, const GArray *candidates);

/* `gaps` has one for each candidate, with no name if it was not measured. Appends at most one for
 * each tensor of A to the comparison's layers. */
void layers_choose(Comparison *comparison, const GArray *candidates, Gap *gaps, bool outputs_agree);
