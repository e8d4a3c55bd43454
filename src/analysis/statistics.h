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
bool statistics_of_tensor(const Type *type, const Storage *storage, Statistics *statistics,
                          GError **error);

typedef struct {
    const char *op, *short_op;
    guint count;
    uint64_t result_bytes; /* at the example sizes, as far as they are known */
} OperatorCount;

/* Of the graph's own operators, the most frequent first. The caller unrefs the array. */
GArray *statistics_of_operators(const Graph *graph);
/* The same over several graphs, without the operators that only hold a constant. */
GArray *statistics_of_work(Graph *const *graphs, guint n_graphs);
/* Appends `weights 7 i4 g32; activations 12 i8`, or nothing. `out` must be empty. */
void statistics_append_quantization(GString *out, const GPtrArray *graphs);

/* The weights that a node works with: its operands, and those behind operators that only prepare
 * a weight, as a dequantize does. Such an operator has none of its own. Appends them to `weights`.
 */
void statistics_weights_of(const Node *node, GPtrArray *weights);

/* The bytes that a weight takes, or 0. Returns what holds them, which tied weights share. */
void *statistics_weight_bytes(const Value *weight, uint64_t *bytes);
