#include "analysis/statistics.h"

#include "base/intern.h"
#include "ir/weights/tensor.h"
#include "ops/quantization.h"
#include "ops/roles.h"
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
    return statistics_of_tensor(type_shown(value->type), value->storage, statistics, error);
}

bool statistics_of_tensor(const Type *type, const Storage *storage, Statistics *statistics,
                          GError **error) {
    *statistics = (Statistics){.min = INFINITY, .max = -INFINITY};
    if (!tensor_check(type, storage, &statistics->count, error))
        return false;
    const uint8_t zero[16] = {0};
    double number;
    if (!dtype_decode(type->dtype, zero, 0, &number))
        return fail(error, "its %s elements are not single real numbers",
                    dtype_short_name(type->dtype));
    Scan scan = {type->dtype, statistics};
    if (!tensor_scan(type, storage, summarize, &scan, error))
        return false;
    if (statistics->finite == 0)
        return true;
    statistics->mean = (double)(scan.sum / statistics->finite);
    return tensor_scan(type, storage, bin, &scan, error);
}

static int compare_counts(const void *left, const void *right) {
    const OperatorCount *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->op, b->op);
}

static void count_operators(GArray *counts, GHashTable *places, const Graph *graph, bool literals) {
    FOR_EACH_NODE(node, graph) {
        if (node->kind != NODE_OPERATOR || (!literals && role_is_literal(node)))
            continue;
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, node->op));
        if (place == 0) {
            place = g_array_append_vals(counts, &(OperatorCount){node->op, node_short_op(node)}, 1)
                        ->len;
            g_hash_table_insert(places, (void *)node->op, GUINT_TO_POINTER(place));
        }
        OperatorCount *entry = &g_array_index(counts, OperatorCount, place - 1);
        entry->count++;
        uint64_t bytes;
        for (int i = 0; i < node->n_results; i++)
            if (type_bytes(node->results[i]->type, graph_ranges(graph), &bytes))
                entry->result_bytes += bytes;
    }
}

static GArray *tally_operators(const Graph *const *graphs, guint n_graphs, bool literals) {
    GArray *counts = g_array_new(false, false, sizeof(OperatorCount));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < n_graphs; i++)
        count_operators(counts, places, graphs[i], literals);
    g_array_sort(counts, compare_counts);
    return counts;
}

GArray *statistics_of_operators(const Graph *graph) {
    return tally_operators(&graph, 1, true);
}

GArray *statistics_of_work(Graph *const *graphs, guint n_graphs) {
    return tally_operators((const Graph *const *)graphs, n_graphs, false);
}

static void count_kind(GArray *counts, const Value *value) {
    Quant quant;
    const Use *source = value->producer->operands;
    /* What is only taken out of a weight is that weight again. */
    if ((source && !source->next_operand && source->value->storage) || !quant_of(value, &quant))
        return;
    g_autoptr(GString) kind = g_string_new(NULL);
    quant.scale = quant.zero_point = NULL;
    quant_append(kind, &quant);
    const char *name = intern_text(kind->str);
    guint i = 0;
    while (i < counts->len && g_array_index(counts, OperatorCount, i).op != name)
        i++;
    if (i == counts->len)
        g_array_append_vals(counts, &(OperatorCount){name}, 1);
    g_array_index(counts, OperatorCount, i).count++;
}

void statistics_append_quantization(GString *out, const GPtrArray *graphs) {
    for (int weights = 1; weights >= 0; weights--) {
        g_autoptr(GArray) counts = g_array_new(false, false, sizeof(OperatorCount));
        for (guint i = 0; i < graphs->len; i++)
            FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
                for (int j = 0; j < node->n_results; j++)
                    if ((node->results[j]->storage != NULL) == weights)
                        count_kind(counts, node->results[j]);
        g_array_sort(counts, compare_counts);
        if (counts->len)
            g_string_append_printf(out, "%s%s ", out->len ? "; " : "",
                                   weights ? "weights" : "activations");
        for (guint i = 0; i < counts->len; i++)
            g_string_append_printf(out, "%s%u %s", i ? ", " : "",
                                   g_array_index(counts, OperatorCount, i).count,
                                   g_array_index(counts, OperatorCount, i).op);
    }
}

static bool prepares_weight(const Node *node) {
    if (role_quantization(node) != QUANTIZATION_DEQUANTIZE)
        return false;
    const Value *source = node->operands->value;
    const Node *maker = source->producer;
    /* An exporter may leave the weight in floats, and quantize it first. */
    if (role_quantization(maker) == QUANTIZATION_QUANTIZE)
        source = maker->operands->value;
    return value_is_weight(source);
}

static void add_weights_behind(const Node *node, GPtrArray *weights) {
    FOR_EACH_OPERAND(use, node) {
        const Node *maker = use->value->producer;
        if (value_is_weight(use->value))
            g_ptr_array_add(weights, use->value);
        else if (prepares_weight(maker) || (use == node->operands && prepares_weight(node)))
            add_weights_behind(maker, weights);
    }
}

void statistics_weights_of(const Node *node, GPtrArray *weights) {
    bool feeds_one =
        role_quantization(node) == QUANTIZATION_QUANTIZE && value_is_weight(node->operands->value);
    if (!feeds_one && !prepares_weight(node))
        add_weights_behind(node, weights);
}

void *statistics_weight_bytes(const Value *weight, uint64_t *bytes) {
    Storage *storage = weight->storage;
    if (storage && (!storage->unreadable || storage->stored.size)) {
        *bytes = storage->unreadable ? storage->stored.size : storage->size;
        return storage;
    }
    /* State that the runtime only makes room for is not stored. */
    if (weight->placement || !type_bytes(weight->type, value_ranges(weight), bytes))
        *bytes = 0;
    return (void *)weight;
}
