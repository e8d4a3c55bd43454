/* Whether the rows of a batch stay apart: row i of each output comes from row i of the inputs. */
#pragma once

#include "ir/model.h"

typedef struct {
    /* The node at which rows first meet on the way to an output; NULL if it is proved that none do.
     * `how` completes a sentence that begins with it. */
    const Node *mixer;
    const char *how;
    bool reads_fixed_places; /* by indices, which cannot have been meant for another batch size */
    const Node *rounder;     /* one that chooses a scale of quantization for all rows at once */
} Rows;

/* `batch` is a symbol of the inputs' shapes. */
Rows rows_follow(const Graph *graph, Sym batch);
