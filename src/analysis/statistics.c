#include "analysis/statistics.h"

#include "ir/weights/tensor.h"
#include <math.h>
#include <string.h>

typedef struct {
    Dtype dtype;
    Statistics *statistics;
    long double sum;
} Scan;

static void summarize(const void *elements, uint64_t count, void *data) {
    Scan *scan = data;
    Statistics *statistics = scan->statistics;
    double number;
    for (uint64_t i = 0; i < count && dtype_decode(scan->dtype, elements, i, &number); i++) {
        statistics->nans += isnan(number) != 0;
        statistics->infinities += isinf(number) != 0;
        if (!isfinite(number))
            continue;
        statistics->finite++;
        statistics->zeros += number == 0;
        statistics->min = MIN(statistics->min, number);
        statistics->max = MAX(statistics->max, number);
        scan->sum += number;
    }
}

static void bin(const void *elements, uint64_t count, void *data) {
    const Scan *scan = data;
    Statistics *statistics = scan->statistics;
    /* Halves, since the whole span of doubles overflows. */
    double number, low = statistics->min / 2, span = (statistics->max / 2) - low;
    for (uint64_t i = 0; i < count && dtype_decode(scan->dtype, elements, i, &number); i++) {
        if (!isfinite(number))
            continue;
        int index = span > 0 ? (int)(((number / 2) - low) / span * HISTOGRAM_BINS) : 0;
        statistics->bins[CLAMP(index, 0, HISTOGRAM_BINS - 1)]++;
    }
}

bool statistics_of_weight(const Value *value, Statistics *statistics, GError **error) {
    const Type *type = type_shown(value->type);
    *statistics = (Statistics){.min = INFINITY, .max = -INFINITY};
    if (!tensor_check(type, value->storage, &statistics->count, error))
        return false;
    const uint8_t zero[16] = {0};
    double number;
    if (!dtype_decode(type->dtype, zero, 0, &number))
        return fail(error, "its %s elements are not single real numbers",
                    dtype_short_name(type->dtype));
    Scan scan = {type->dtype, statistics};
    if (!tensor_scan(type, value->storage, summarize, &scan, error))
        return false;
    if (statistics->finite == 0)
        return true;
    statistics->mean = (double)(scan.sum / statistics->finite);
    return tensor_scan(type, value->storage, bin, &scan, error);
}

static int compare_counts(const void *left, const void *right) {
    const OperatorCount *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->op, b->op);
}

GArray *statistics_of_operators(const Graph *graph) {
    GArray *counts = g_array_new(false, false, sizeof(OperatorCount));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    FOR_EACH_NODE(node, graph) {
        if (node->kind != NODE_OPERATOR)
            continue;
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, node->op));
        if (place == 0) {
            place = g_array_append_vals(counts, &(OperatorCount){node->op}, 1)->len;
            g_hash_table_insert(places, (void *)node->op, GUINT_TO_POINTER(place));
        }
        OperatorCount *entry = &g_array_index(counts, OperatorCount, place - 1);
        entry->count++;
        uint64_t bytes;
        for (int i = 0; i < node->n_results; i++)
            if (type_bytes(node->results[i]->type, graph_ranges(graph), &bytes))
                entry->result_bytes += bytes;
    }
    g_array_sort(counts, compare_counts);
    return counts;
}

void *statistics_weight_bytes(const Value *weight, uint64_t *bytes) {
    if (weight->storage && !weight->storage->unreadable && weight->type->offset) {
        *bytes = weight->storage->size;
        return weight->storage;
    }
    if (!type_bytes(weight->type, value_ranges(weight), bytes))
        *bytes = 0;
    return (void *)weight;
}
