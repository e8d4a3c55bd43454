/* What ExecuTorch's exporter makes of each PyTorch operator, from decompositions.tsv. */
#pragma once

#include "target/executorch/kernels.h"

/* decompositions.tsv explains each. */
typedef enum {
    TRAIT_FOLLOWS = 1 << 0,
    TRAIT_RESTORES = 1 << 1,
    TRAIT_SCALAR = 1 << 2,
    TRAIT_MIXES = 1 << 3,
    TRAIT_REPAIRED = 1 << 4,
    TRAIT_BATCHED = 1 << 5,
    TRAIT_PADS = 1 << 6,
    TRAIT_SLICE = 1 << 7,
    TRAIT_VIEW = 1 << 8,
    TRAIT_RESHAPE = 1 << 9,
    TRAIT_COPY = 1 << 10,
    TRAIT_OPTIONAL = 1 << 11,
    TRAIT_IDENTITY = 1 << 12,
    TRAIT_REDUCES = 1 << 13,
    TRAIT_OWN = 1 << 14,
} Trait;

typedef struct {
    const Kernel *kernel; /* or NULL */
    unsigned traits;
} Decomposition;

/* By an interned name, which may be an Edge operator's; NULL if it is not listed. */
const Decomposition *decomposition_for_operator(const char *op);
