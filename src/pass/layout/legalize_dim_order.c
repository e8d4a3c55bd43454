/* First the inputs and weights that stop lowering or loading are put right. Then a plan says which
 * nodes are to be contiguous, and one walk makes them so, judging each again as it now stands. */
#include "analysis/layout/strides.h"
#include "ops/build.h"
#include "ops/runtime.h"
#include "ops/schema.h"
#include "pass/layout/copier.h"
#include "pass/layout/copy_plan.h"
#include "pass/layout/restride.h"

typedef struct {
    PassContext *context;
    Lowering *lowering;
    Restrider *restrider;
    Aliases *aliases;
    Copier *copier;
} Legalizer;

static bool make_at_run_time(G_GNUC_UNUSED PassContext *context, Node *site,
                             G_GNUC_UNUSED void *data, GError **error) {
    Value *weight = node_result(site);
    if (weight->storage && weight->storage->pinned)
        return decline(error, "the file cannot be saved without it");
    if (weight->n_uses) {
        Value *fill = build_fill(site->graph->last_placeholder->next, weight->type, 0, error);
        if (!fill)
            return false;
        edit_replace_uses(weight, fill);
    }
    edit_erase(site);
    return true;
}

static bool declare_contiguous(PassContext *context, Node *site, G_GNUC_UNUSED void *data,
                               G_GNUC_UNUSED GError **error) {
    Value *input = node_result(site);
    edit_set_type(input, type_with_order(input->type, NULL, value_ranges(input)), false);
    pass_note(context,
              "%s was broadcast, which no dim order can say: callers now pass it contiguous",
              input->name);
    return true;
}

static bool misleads_a_user(const Lowering *lowering, const Value *weight) {
    return value_is_weight(weight) && lowering_is_mislabelled(weight) &&
           lowering_misleads_users(lowering, weight);
}

static void repair_placeholder(const Legalizer *legalizer, Value *value) {
    bool stops_lowering = lowering_meets_zero_stride(value);
    if (lowering_backend_refuses(value)) {
        restride_repack(legalizer->restrider, value);
    } else if (strides_need_repacking(value)) {
        if (stops_lowering || lowering_cannot_repack(value))
            restride_repack(legalizer->restrider, value);
    } else if (stops_lowering && !lowering_canonical_type(value)) {
        restride_rewrite(legalizer->context, legalizer->aliases, value, value->producer,
                         declare_contiguous, NULL);
    } else if (stops_lowering || misleads_a_user(legalizer->lowering, value)) {
        restride_canonicalize(legalizer->restrider, value);
    }
}

static void repair_placeholders(const Legalizer *legalizer, Graph *graph) {
    bool will_not_load = constants_all_empty(graph->program) != NULL;
    PASS_FOR_EACH_NODE(node, legalizer->context, graph) {
        if (node->kind != NODE_PLACEHOLDER)
            break;
        if (will_not_load && constants_include(node_result(node)))
            pass_rewrite(legalizer->context, node, make_at_run_time, NULL);
        else
            repair_placeholder(legalizer, node_result(node));
    }
}

static bool ask_for_contiguous(PassContext *context, Node *copy, void *data, GError **error) {
    const Legalizer *legalizer = data;
    int order[MAX_RANK], rank = node_result(copy)->type->rank;
    if (rank < 0)
        return decline(error, "its result's rank is not known");
    if (aliases_hinge_on_strides(legalizer->aliases, copy))
        return decline(error, "its order decides whether it copies, and a write follows");
    order_contiguous(rank, order);
    if (schema_param(schema_of(copy), "dim_order"))
        edit_set_arg(copy, "dim_order", arg_axes(pass_model(context), rank, order));
    else
        edit_set_arg(copy, "memory_format", arg_text(ARG_MEMORY_FORMAT, "contiguous_format"));
    return true;
}

static void judge_again(const Legalizer *legalizer, Node *node) {
    if (pass_settle(legalizer->context, node, NULL))
        lowering_visit(legalizer->lowering, node);
}

typedef bool (*Choice)(const Legalizer *legalizer, const Value *operand);

static bool is_reordered(const Legalizer *legalizer, const Value *operand) {
    return lowering_is_reordered(legalizer->lowering, operand);
}

static bool is_reordered_in_pytorch(G_GNUC_UNUSED const Legalizer *legalizer,
                                    const Value *operand) {
    return type_layout(operand->type, value_ranges(operand)) == LAYOUT_CHANNELS_LAST ||
           lowering_is_mislabelled(operand);
}

static bool has_copy(const Legalizer *legalizer, const Value *operand) {
    return copier_has_copy(legalizer->copier, operand);
}

static void copy_operands(const Legalizer *legalizer, Node *node, Choice wanted) {
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH_OPERAND(use, node)
        if (wanted(legalizer, use->value) && g_hash_table_add(seen, use->value))
            g_ptr_array_add(operands, use->value);
    for (guint i = 0; i < operands->len; i++)
        copier_feed(legalizer->copier, node, operands->pdata[i]);
    if (operands->len)
        judge_again(legalizer, node);
}

static void make_contiguous(const Legalizer *legalizer, Node *node) {
    if (!lowering_is_ordering_copy(node))
        copy_operands(legalizer, node, is_reordered);
    /* A conversion that did nothing may have become a copy just now. */
    if (lowering_is_ordering_copy(node)) {
        if (is_reordered(legalizer, node_result(node)) ||
            lowering_goes_wrong(legalizer->lowering, node))
            restride_rewrite(legalizer->context, legalizer->aliases, node_result(node), node,
                             ask_for_contiguous, (void *)legalizer);
        judge_again(legalizer, node);
    } else if (lowering_goes_wrong(legalizer->lowering, node) && !role_reads_storage(node)) {
        copy_operands(legalizer, node, is_reordered_in_pytorch);
    }
}

/* A kernel writes in the order that the file states for its result, or ignores that. */
static bool record_contiguous(G_GNUC_UNUSED PassContext *context, Node *node,
                              G_GNUC_UNUSED void *data, GError **error) {
    for (int i = 0; i < node->n_results; i++) {
        Value *result = node->results[i];
        if (!result->type->has_order ||
            order_is_contiguous(result->type->rank, result->type->order))
            continue;
        if (runtime_overwritten(result) || runtime_is_delegate(node))
            return decline(error, "the order of %s is not its to choose", result->name);
        edit_set_type(result, type_with_order(result->type, NULL, NULL), false);
    }
    return true;
}

static bool has_reordered_operand(const Legalizer *legalizer, const Node *node) {
    FOR_EACH_OPERAND(use, node)
        if (is_reordered(legalizer, use->value))
            return true;
    return false;
}

static bool is_new_state(const Legalizer *legalizer, const Value *value) {
    if (!is_reordered(legalizer, value))
        return false;
    const Node *output = value->producer->graph->output;
    for (int i = 0; i < output->n_args; i++)
        if (output->args[i].role == ROLE_WRITE_BACK && arg_as_value(&output->args[i].arg) == value)
            return !is_reordered(legalizer, output->args[i].target);
    return false;
}

static void legalize_node(const Legalizer *legalizer, Node *node, bool planned) {
    lowering_visit(legalizer->lowering, node);
    if (node->kind == NODE_PLACEHOLDER) {
        if (planned && value_is_weight(node_result(node)) &&
            restride_repack(legalizer->restrider, node_result(node)))
            lowering_visit(legalizer->lowering, node);
        return;
    }
    bool wrong = lowering_goes_wrong(legalizer->lowering, node);
    if (node->kind == NODE_OUTPUT && wrong)
        copy_operands(legalizer, node, is_new_state);
    else if (planned || wrong)
        make_contiguous(legalizer, node);
    else if (lowering_hazard(legalizer->lowering, node))
        copy_operands(legalizer, node, has_copy); /* which spares the exporter's own */
    if (node->instruction && (planned || lowering_goes_wrong(legalizer->lowering, node)) &&
        !has_reordered_operand(legalizer, node) &&
        pass_rewrite(legalizer->context, node, record_contiguous, NULL))
        judge_again(legalizer, node);

    if (lowering_goes_wrong(legalizer->lowering, node))
        pass_note(legalizer->context, "%s is left as it is: %s", node_name(node),
                  lowering_hazard(legalizer->lowering, node)->cause);
    const Value *original = lowering_is_ordering_copy(node) ? role_noop(node) : NULL;
    if (original && is_reordered(legalizer, original) &&
        !is_reordered(legalizer, node_result(node)))
        copier_adopt(legalizer->copier, original, node_result(node));
}

static void legalize_graph(Legalizer legalizer, Graph *graph) {
    g_autoptr(GHashTable) plan = copy_plan_new(legalizer.lowering, graph);
    if (!g_hash_table_size(plan) && !lowering_goes_wrong(legalizer.lowering, graph->output))
        return;
    g_autoptr(Aliases) aliases = aliases_new(graph);
    g_autoptr(Copier) copier = copier_new(legalizer.context, aliases);
    legalizer.aliases = aliases;
    legalizer.copier = copier;
    PASS_FOR_EACH_NODE(node, legalizer.context, graph)
        legalize_node(&legalizer, node, g_hash_table_contains(plan, node));
}

static bool run(PassContext *context, Graph *graph, GError **error) {
    if (!restride_applies(context, graph))
        return true;
    g_autoptr(Lowering) lowering = lowering_new(graph->model, error);
    if (!lowering)
        return false;
    g_autoptr(Restrider) restrider = restrider_new(context, graph);
    g_autoptr(Aliases) aliases = aliases_new(graph);
    Legalizer legalizer = {context, lowering, restrider, aliases, NULL};
    repair_placeholders(&legalizer, graph);
    if (!pass_settle(context, NULL, error))
        return false;
    FOR_EACH_NODE(node, graph)
        lowering_visit(lowering, node);

    /* Outer graphs first, as a copy there may serve every branch. */
    g_autoptr(GPtrArray) graphs = graph_with_bodies(graph);
    for (guint i = 0; i < graphs->len; i++) {
        legalize_graph(legalizer, graphs->pdata[i]);
        if (!pass_settle(context, NULL, error))
            return false;
    }
    return true;
}

const Pass legalize_dim_order_pass = {
    .name = "legalize-dim-order",
    .summary = "Put in the fewest copies that ExecuTorch's portable kernels need",
    .visit = VISIT_PROGRAMS,
    .reach = REACH_ALL,
    .run = run,
};
