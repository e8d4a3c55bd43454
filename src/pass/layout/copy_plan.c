/* A minimum cut. The sources are the orders that cannot be changed, such as the inputs', and the
 * sinks are the nodes that go wrong. Cutting at a value costs one copy, however many nodes read it.
 * Repacking a weight and giving another order to a copy that is there anyway cost nothing. */
#include "pass/layout/copy_plan.h"

#include "ops/roles.h"
#include "pass/layout/min_cut.h"

typedef struct {
    const Lowering *lowering;
    MinCut *cut;
    GHashTable *vertices; /* from a node or a value to its number, plus 1 */
} Planner;

static guint vertex(const Planner *planner, const void *key) {
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(planner->vertices, key));
    if (!number) {
        number = g_hash_table_size(planner->vertices) + 1;
        g_hash_table_insert(planner->vertices, (void *)key, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static bool goes_wrong_within(const Lowering *lowering, const Node *node) {
    for (int i = 0; i < node->n_bodies; i++)
        FOR_EACH_NODE(inner, node->bodies[i])
            if (goes_wrong_within(lowering, inner))
                return true;
    return lowering_goes_wrong(lowering, node);
}

static bool names_an_order(const Node *copy) {
    const Arg *format = node_arg(copy, "memory_format");
    if (format && format->kind == ARG_MEMORY_FORMAT)
        return !g_str_equal(format->text, "preserve_format");
    return !arg_is_none(node_arg(copy, "dim_order"));
}

static void link_operand(const Planner *planner, const Node *node, const Value *operand) {
    guint user = vertex(planner, node), producer = vertex(planner, operand->producer);
    ImageRole image;
    if (lowering_is_ordering_copy(node)) {
        if (!names_an_order(node))
            min_cut_add_tie(planner->cut, user, producer);
        return;
    }
    min_cut_add_tie(planner->cut, vertex(planner, operand), user);
    /* A node keeps its order only if its operands do; but a convolution takes either filter. */
    if (!role_image(node, &image) || image.image == operand)
        min_cut_add_tie(planner->cut, user, producer);
}

static void link_result(const Planner *planner, const Value *result) {
    guint producer = vertex(planner, result->producer);
    if (value_is_weight(result))
        min_cut_add_tie(planner->cut, producer, vertex(planner, result));
    else
        min_cut_add_edge(planner->cut, producer, vertex(planner, result));
}

static void link_node(const Planner *planner, const Node *node) {
    bool wrong = goes_wrong_within(planner->lowering, node), hands_on = false, inherits = false;
    for (int i = 0; i < node->n_results; i++) {
        if (lowering_is_reordered(planner->lowering, node->results[i])) {
            link_result(planner, node->results[i]);
            hands_on = true;
        }
    }
    /* The graph's other outputs may keep their orders. */
    if ((!wrong && !hands_on) || node->kind == NODE_OUTPUT)
        return;
    FOR_EACH_OPERAND(use, node) {
        if (lowering_is_reordered(planner->lowering, use->value)) {
            link_operand(planner, node, use->value);
            inherits = true;
        }
    }
    if (wrong)
        min_cut_add_sink(planner->cut, vertex(planner, node));
    else if (lowering_needs_its_order(node) ||
             (!inherits && !value_is_weight(node_result(node)) && !lowering_is_ordering_copy(node)))
        min_cut_add_source(planner->cut, vertex(planner, node));
}

/* A buffer and its new contents change order together. */
static void link_write_backs(const Planner *planner, const Node *output) {
    for (int i = 0; i < output->n_args; i++) {
        const Value *target = output->args[i].target, *value = arg_as_value(&output->args[i].arg);
        if (output->args[i].role != ROLE_WRITE_BACK || !target || !value ||
            !value_is_weight(target) || !lowering_is_reordered(planner->lowering, target))
            continue;
        guint buffer = vertex(planner, target->producer);
        if (lowering_is_reordered(planner->lowering, value))
            min_cut_add_tie(planner->cut, buffer, vertex(planner, value->producer));
        else
            min_cut_add_sink(planner->cut, buffer);
    }
}

GHashTable *copy_plan_new(const Lowering *lowering, Graph *graph) {
    guint most = 0;
    FOR_EACH_NODE(node, graph) {
        most += 1 + (guint)node->n_results;
        /* A body may use values from around it. */
        for (const Use *use = graph->owner ? node->operands : NULL; use; use = use->next_operand)
            most += 2;
    }
    g_autoptr(MinCut) cut = min_cut_new(most);
    g_autoptr(GHashTable) vertices = g_hash_table_new(NULL, NULL);
    Planner planner = {lowering, cut, vertices};
    FOR_EACH_NODE(node, graph)
        link_node(&planner, node);
    link_write_backs(&planner, graph->output);

    g_autofree bool *contiguous = min_cut_solve(cut);
    GHashTable *plan = g_hash_table_new(NULL, NULL);
    FOR_EACH_NODE(node, graph)
        if (g_hash_table_contains(vertices, node) && contiguous[vertex(&planner, node)])
            g_hash_table_add(plan, node);
    return plan;
}
