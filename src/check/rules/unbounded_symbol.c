#include "check/rules.h"

static void report(CheckContext *context, Value *value, int dim, Sym symbol) {
    const Range *range = ranges_find(value_ranges(value), symbol);
    g_autofree char *effect =
        range && range->has_example
            ? g_strdup_printf("silently take its example size, %" G_GINT64_FORMAT
                              ", as the bound, and the device will refuse a larger input",
                              range->example)
            : g_strdup("raise an error, as it has no example size to plan memory by");
    Finding *finding =
        check_report(context, SEVERITY_WARNING, NULL, value,
                     "%s, in dim %d of %s, has no upper bound. Lowering to ExecuTorch will %s.",
                     symbol->name, dim, value->name, effect);
    finding_set_fix(
        finding, NULL,
        value->kind == VALUE_INPUT
            ? "Give it the largest size that you need: with the pass set-dim and max=N, or "
              "with Dim(max=N) at export."
            : "Bound it in the model's source, with torch._check(size <= N).");
}

static void check_size(CheckContext *context, Value *value, int dim, GHashTable *seen) {
    Sym size = value->type->sizes[dim];
    const Ranges *ranges = value_ranges(value);
    if (!sym_is_dynamic(size) || g_hash_table_contains(seen, size))
        return;
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    if (range_of(ranges, size).max == RANGE_NO_MAX)
        sym_collect_symbols(size, symbols);
    for (guint i = 0; i < symbols->len; i++)
        if (range_of(ranges, symbols->pdata[i]).max == RANGE_NO_MAX &&
            g_hash_table_add(seen, symbols->pdata[i]))
            report(context, value, dim, symbols->pdata[i]);
    g_hash_table_add(seen, (void *)size);
}

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (graph->owner || !check_target(context)->will_lower)
        return true;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) graphs = graph_with_bodies(graph);
    for (guint g = 0; g < graphs->len; g++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[g])
            for (int i = 0; i < node->n_results; i++)
                for (int dim = 0; dim < node->results[i]->type->rank; dim++)
                    check_size(context, node->results[i], dim, seen);
    return true;
}

const Rule unbounded_symbol_rule = {
    .name = "unbounded-symbol",
    .summary = "A dynamic size has no upper bound",
    .run = run,
};
