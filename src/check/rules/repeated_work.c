/* Work that could be done once, before the model ships, and is done on every call. */
#include "analysis/memory.h"
#include "base/printable.h"
#include "check/rules.h"
#include "ops/record.h"
#include "ops/runtime.h"

static bool is_fixed_weight(const Value *value) {
    return value->kind == VALUE_CONSTANT && value->storage && !value->placement;
}

/* Whether all that it reads is fixed, and it reads something. */
static bool works_on_constants(const Node *node, GHashTable *fixed) {
    FOR_EACH_OPERAND(use, node)
        if (!is_fixed_weight(use->value) && !g_hash_table_contains(fixed, use->value->producer))
            return false;
    return node->kind == NODE_OPERATOR && node->operands && family_of(node) != FAMILY_SIZE &&
           !runtime_is_control(node) && !role_is_random(node);
}

static uint64_t peak_of_arena(const Program *program, int id, GPtrArray **arenas) {
    *arenas = *arenas ? *arenas : memory_arenas(program);
    for (guint i = 0; i < (*arenas)->len; i++)
        if (((Arena *)(*arenas)->pdata[i])->id == id)
            return ((Arena *)(*arenas)->pdata[i])->peak;
    return 0;
}

/* Only in a .pte: a delegate or ONNX Runtime does such work once, as it loads. */
static bool find_constant_work(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (graph->owner || !check_target(context)->is_lowered)
        return true;
    g_autoptr(GHashTable) fixed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) arenas = NULL;
    FOR_EACH_NODE(node, graph) {
        Value *result = node_result(node);
        if (!works_on_constants(node, fixed))
            continue;
        g_hash_table_add(fixed, node);
        if (!node->instruction || !result || !result->placement || !result->n_uses)
            continue;
        uint64_t peak = peak_of_arena(graph->program, result->placement->arena, &arenas);
        g_autofree char *size = printable_bytes(result->placement->size);
        bool is_layout =
            family_of(node) == FAMILY_PERMUTE && is_fixed_weight(node->operands->value);
        if (result->placement->size < peak / 200 && !is_layout)
            continue;
        Finding *finding = check_report(
            context, SEVERITY_NOTE, node, result,
            "%s %s on every call. Its result takes %s, which is %.0f%% of the arena's peak.",
            node_short_op(node), is_layout ? "transposes a weight" : "computes the same constant",
            size, 100.0 * (double)result->placement->size / (double)MAX(peak, 1));
        finding_set_fix(
            finding, is_layout ? "fold-constant-layouts" : NULL,
            is_layout
                ? "stores the weight as it is used"
                : "Compute it before the export, or lower with ExecuTorch's constant_prop_pass.");
    }
    return true;
}

const Rule constant_work_rule = {
    .name = "constant-work",
    .summary = "An instruction computes the same constant on every call",
    .run = find_constant_work,
};

static bool can_be_folded(const Node *norm) {
    const Value *image = norm->operands ? norm->operands->value : NULL;
    int64_t training = 0;
    if (family_of(norm) != FAMILY_BATCH_NORM || !image || image->n_uses != 1 ||
        family_of(image->producer) != FAMILY_CONVOLUTION)
        return false;
    for (const Use *use = norm->operands->next_operand; use; use = use->next_operand)
        if (!use->value->storage)
            return false;
    return !(arg_as_int(node_arg(norm, "training"), &training) && training);
}

/* Back ends and ONNX Runtime fold them by themselves. */
static bool find_batch_norms(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    const Target *target = check_target(context);
    if (!target->is_lowered && (!target->will_lower || target->backend))
        return true;
    FOR_EACH_NODE(node, graph) {
        if (!can_be_folded(node))
            continue;
        Finding *finding =
            check_report(context, SEVERITY_NOTE, node, node_result(node),
                         "This batch norm scales the result of the convolution %s on "
                         "every call, though its weight could hold that scale.",
                         node_name(node->operands->value->producer));
        if (target->is_lowered)
            finding_set_fix(finding, NULL,
                            "Run the pass fold-batch-norm on the .pt2 that this was made from, and "
                            "lower it again.");
        else
            finding_set_fix(finding, "fold-batch-norm", "folds it into the convolution");
    }
    return true;
}

const Rule unfolded_batch_norm_rule = {
    .name = "unfolded-batch-norm",
    .summary = "A batch norm after a convolution runs as a kernel of its own",
    .run = find_batch_norms,
};
