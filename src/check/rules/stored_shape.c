#include "base/progress.h"
#include "check/rules.h"
#include "check/support/likeness.h"
#include "ops/infer.h"
#include "ops/roles.h"

static bool has_examples(const Ranges *ranges, Sym size) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(size, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        const Range *range = ranges_find(ranges, symbols->pdata[i]);
        if (!range || !range->has_example)
            return false;
    }
    return true;
}

/* Two names for a size contradict nothing, unless the ranges or the examples tell them apart. */
static bool sizes_contradict(const Ranges *ranges, Sym a, Sym b) {
    int64_t first, second;
    if (!a || !b || a == b)
        return false;
    if (range_decide(ranges, sym_eq(a, b)) == TRUTH_NEVER)
        return true;
    return has_examples(ranges, a) && has_examples(ranges, b) && range_example(ranges, a, &first) &&
           range_example(ranges, b, &second) && first != second;
}

static bool contradicts(const Type *stored, const Type *inferred, const Ranges *ranges) {
    if (stored == inferred || !type_is_tensor(stored) || !type_is_tensor(inferred) ||
        stored->bounded)
        return false;
    if (stored->dtype && inferred->dtype && stored->dtype != inferred->dtype)
        return true;
    if (stored->rank == RANK_UNKNOWN || inferred->rank == RANK_UNKNOWN)
        return false;
    for (int i = 0; stored->rank == inferred->rank && i < stored->rank; i++)
        if (sizes_contradict(ranges, stored->sizes[i], inferred->sizes[i]))
            return true;
    return stored->rank != inferred->rank;
}

/* Upper bounds need not fit together as sizes do, and a shader's shapes have a rule of their own.
 */
static bool is_comparable(const Node *node) {
    GridSampler sampler;
    if (!node->n_results || (node->instruction && lowering_is_opaque(node)))
        return false;
    FOR_EACH_OPERAND(use, node)
        if (use->value->type->bounded)
            return false;
    return !role_grid_sampler(node, &sampler) || !sampler.is_shader;
}

/* Where results are only declared, a runtime goes by the inputs; other rules say what it refuses.
 */
static bool check_declarations(CheckContext *context, Node *node) {
    g_autoptr(Inference) inference = infer_node(node);
    bool agrees = true;
    for (guint i = 0; inference->status == INFER_OK && i < inference->types->len; i++) {
        Value *result = node->results[i];
        Type stored = *type_shown(result->type);
        const Type *inferred = type_proved(inference->types->pdata[i]);
        stored.dtype = inferred->dtype;
        if (!contradicts(type_intern(&stored), inferred, graph_ranges(node->graph)))
            continue;
        agrees = false;
        g_autofree char *said = type_to_string(type_intern(&stored));
        g_autofree char *found = type_to_string(inference->types->pdata[i]);
        if (!result->derived || value_is_output(result))
            finding_set_fix(
                check_report(context, SEVERITY_NOTE, node, result,
                             "%s is stored as %s, but %s gives %s. ONNX Runtime goes by the "
                             "latter; other tools may not.",
                             result->name, said, node->op, found),
                "infer-shapes", "stores the shapes that follow from the inputs");
    }
    return agrees;
}

/* Returns whether all is well. */
static bool check_node(CheckContext *context, Node *node) {
    static const char fix[] =
        "Export the model again. `dimscope tensors --infer` shows the shapes that "
        "follow from its inputs.";
    g_autoptr(Inference) inference = infer_node(node);
    if (inference->status == INFER_INVALID)
        finding_set_fix(check_report(context, SEVERITY_WARNING, node, node_result(node),
                                     "The stored shapes do not fit %s, which %s.", node->op,
                                     inference->problem),
                        NULL, fix);
    if (inference->status != INFER_OK)
        return inference->status != INFER_INVALID;
    bool agrees = true;
    for (guint i = 0; i < MIN(inference->types->len, (guint)node->n_results); i++) {
        Value *result = node->results[i];
        if (result->derived ||
            !contradicts(result->type, inference->types->pdata[i], graph_ranges(node->graph)))
            continue;
        agrees = false;
        g_autofree char *stored = type_to_string(result->type);
        g_autofree char *inferred = type_to_string(inference->types->pdata[i]);
        finding_set_fix(check_report(context, SEVERITY_WARNING, node, result,
                                     "%s is stored as %s, but %s gives %s on these operands.",
                                     result->name, stored, node->op, inferred),
                        NULL, fix);
    }
    return agrees;
}

static bool run(CheckContext *context, Graph *graph, GError **error) {
    /* A large model repeats a few calls, and one that was sound once is so again. */
    g_autoptr(GHashTable) sound = g_hash_table_new(likeness_hash, likeness_equal);
    guint done = 0;
    FOR_EACH_NODE(node, graph) {
        if (!progress_report("Checking shapes", done++, graph->n_nodes, error))
            return false;
        if (node->kind == NODE_OPERATOR && !g_hash_table_contains(sound, node) &&
            is_comparable(node) &&
            (graph->dialect->only_declares ? check_declarations : check_node)(context, node))
            g_hash_table_add(sound, node);
    }
    return true;
}

const Rule stored_shape_rule = {
    .name = "stored-shape",
    .summary = "A stored shape or dtype contradicts inference",
    .run = run,
};
