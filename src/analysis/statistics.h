/* What a weight's values come to, and how often each operator occurs. */
#pragma once

#include "ir/model.h"

enum { HISTOGRAM_BINS = 16 };

typedef struct {
    uint64_t count, nans, infinities, zeros;
    /* The rest are of the finite values, and mean nothing if there are none. */
    uint64_t finite;
    double min, max, mean;
    uint64_t bins[HISTOGRAM_BINS]; /* of equal width from min to max; all in the first if equal */
} Statistics;

/* Reads the values twice, a piece at a time. */
bool statistics_of_weight(const Value *value, Statistics *statistics, GError **error);

typedef struct {
    const char *op;
    guint count;
    uint64_t result_bytes; /* at the example sizes, as far as they are known */
} OperatorCount;

/* Of the graph's own operators, the most frequent first. The caller unrefs the array. */
GArray *statistics_of_operators(const Graph *graph);

/* The bytes that a weight takes, or 0. Returns what holds them, which tied weights share. */
void *statistics_weight_bytes(const Value *weight, uint64_t *bytes);
