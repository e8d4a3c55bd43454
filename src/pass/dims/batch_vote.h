/* Which dim of each input is the batch, going by the inputs' shapes alone. */
#pragma once

#include "ir/type.h"

typedef struct {
    bool last_dim, later_dims, size_one; /* which dims and sizes may be chosen */
    int64_t size;                        /* the batch size if the user gave it; else 0 */
} BatchRules;

/* Fills `dims` with one dim for each type, or -1. Dims that are symbolic already take no part. */
void batch_vote(int count, const Type *const *types, const BatchRules *rules, int *dims);
