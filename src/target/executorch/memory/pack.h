/* Gives offsets to boxes of a size and a period, so that none that meet in time overlap. */
#pragma once

#include "analysis/lifetimes.h"

typedef struct {
    uint64_t size;
    Period period;
    bool is_fixed; /* it keeps its offset */
    uint64_t offset;
} Box;

/* Returns where the highest ends. Each offset is a sum of sizes, or of those and a fixed offset, so
 * aligned sizes give aligned offsets. The work is bounded, and the result always the same. */
uint64_t pack(Box *boxes, guint count);
