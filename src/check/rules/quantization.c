#include "ops/quantization.h"
#include "analysis/cost/cost.h"
#include "analysis/cost/precision.h"
#include "analysis/statistics.h"
#include "base/printable.h"
#include "check/rules.h"
#include "ops/record.h"
#include <math.h>

enum { MOST_NAMED = 6 };

static void report_island(CheckContext *context, const GPtrArray *island, const Cost *cost) {
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    Node *dearest = island->pdata[0];
    double macs = 0;
    for (guint i = 0; i < island->len; i++) {
        Node *node = island->pdata[i];
        macs += cost_example_macs(node);
        dearest = cost_example_macs(node) > cost_example_macs(dearest) ? node : dearest;
        if (g_hash_table_add(named, (char *)node_short_op(node)) &&
            g_hash_table_size(named) <= MOST_NAMED)
            g_string_append_printf(names, "%s%s", i ? ", " : "", node_short_op(node));
    }
    g_autofree char *amount = cost_amount_text(COST_MACS, macs);
    g_autofree char *share =
        macs == 0     ? g_strdup("none of the")
        : !cost->macs ? g_strdup(amount)
                      : g_strdup_printf("%.3g%% of the", 100 * macs / cost->totals[COST_MACS]);
    Finding *finding =
        check_report(context, SEVERITY_NOTE, dearest, node_result(dearest),
                     "%u operator%s stayed float between quantized ones (%s%s), with %s MACs.",
                     island->len, plural(island->len), names->str,
                     g_hash_table_size(named) > MOST_NAMED ? ", ..." : "", share);
    finding->graph = dearest->graph;
    finding_set_fix(finding, NULL,
                    "If they cost time, have the quantizer annotate them, or use operators that it "
                    "knows. Each way in and out of floats is a conversion too.");
}

static bool find_islands(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (graph->owner)
        return true;
    g_autoptr(GPtrArray) islands = precision_float_islands(graph);
    g_autoptr(Cost) cost = islands->len ? cost_of(graph->program, COST_BY_OP) : NULL;
    for (guint i = 0; i < islands->len; i++)
        report_island(context, islands->pdata[i], cost);
    return true;
}

const Rule stayed_float_rule = {
    .name = "stayed-float",
    .summary = "Operators work in floats between quantized ones",
    .run = find_islands,
};

/* The integers that a float tensor was just made from, or NULL. */
static Value *dequantized_from(const Value *value, Quant *quant) {
    const Node *node = value->producer;
    bool converts =
        role_quantization(node) == QUANTIZATION_DEQUANTIZE ||
        (family_of(node) == FAMILY_CAST && node->operands && node->operands->value->quant);
    Quant own;
    return converts && !quant_of(value, &own) && quant_of(node->operands->value, quant)
               ? node->operands->value
               : NULL;
}

static bool find_requantizing(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    FOR_EACH_NODE(node, graph) {
        Value *result = node_result(node), *source;
        Quant from, to;
        if (!result || !node->operands ||
            (role_quantization(node) != QUANTIZATION_QUANTIZE && !result->quant) ||
            precision_of(node) != PRECISION_NONE ||
            !(source = dequantized_from(node->operands->value, &from)) || !quant_of(result, &to) ||
            !from.scale || !to.scale)
            continue;
        bool is_same = from.scale == to.scale && from.zero_point == to.zero_point &&
                       from.dtype == to.dtype && from.bits == to.bits;
        g_autoptr(GString) before = g_string_new(NULL), after = g_string_new(NULL);
        quant_append(before, &from);
        quant_append(after, &to);
        Finding *finding =
            is_same
                ? check_report(context, SEVERITY_NOTE, node, result,
                               "%s goes to floats and back to the same %s, with nothing between.",
                               source->name, after->str)
                : check_report(context, SEVERITY_NOTE, node, result,
                               "%s is rounded twice, with nothing between: to %s, and then to %s.",
                               source->name, before->str, after->str);
        finding->origin = source;
        finding_set_fix(finding, NULL,
                        is_same ? "Have what reads the second tensor read the first."
                                : "Have the quantizer share one observer between the two tensors.");
    }
    return true;
}

const Rule requantized_rule = {
    .name = "requantized",
    .summary = "A tensor is dequantized only to be quantized again",
    .run = find_requantizing,
};

static bool find_bad_scales(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    FOR_EACH_NODE(node, graph) {
        for (int i = 0; i < node->n_results; i++) {
            Value *value = node->results[i];
            Quant quant, inherited;
            if (!quant_of(value, &quant) ||
                (node->operands && quant_of(node->operands->value, &inherited) &&
                 inherited.scale == quant.scale && inherited.scales == quant.scales))
                continue;
            Statistics scales = {.count = 1,
                                 .zeros = quant_scale(&quant) == 0,
                                 .finite = !quant.scale || isfinite(quant_scale(&quant))};
            if (!quant.scale && quant.scales &&
                !statistics_of_tensor(quant.scales_type, quant.scales, &scales, NULL))
                continue;
            uint64_t n_bad = scales.zeros + (scales.count - scales.finite);
            if (n_bad == 0)
                continue;
            g_autofree char *which =
                scales.count == 1
                    ? g_strdup("The scale")
                    : g_strdup_printf("%" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT " scales",
                                      n_bad, scales.count);
            finding_set_fix(
                check_report(context, SEVERITY_WARNING, node, value, "%s of %s %s %s, so %s.",
                             which, value->name, n_bad == 1 ? "is" : "are",
                             scales.zeros == n_bad ? "0"
                             : scales.zeros        ? "0 or not finite"
                                                   : "not finite",
                             scales.zeros == n_bad
                                 ? "all values there become 0, and back ends may refuse it"
                                 : "its values mean nothing"),
                NULL,
                "Calibrate on real inputs, look for a channel that is all zeros or NaN, and "
                "quantize again.");
        }
    }
    return true;
}

const Rule bad_scale_rule = {
    .name = "bad-scale",
    .summary = "A scale is 0 or not finite",
    .run = find_bad_scales,
};
