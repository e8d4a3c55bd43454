/* Compares two tensors of one dtype and shape by logical value, however each is stored. */
#pragma once

#include "analysis/diff/difference.h"

typedef struct {
    uint64_t count, n_different;
    double largest; /* NaN if the dtype holds no real numbers, or a NaN is on one side only */
} ValueDiff;

/* Declines, saying why, if either has no values to read. */
bool diff_values(const Type *const *types, const Storage *const *storages, ValueDiff *result,
                 GError **error);

/* Whether both hold the same bytes. */
bool diff_bytes(const Storage *const *storages, bool *same, GError **error);
