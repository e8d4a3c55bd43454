#include "analysis/liveness.h"
#include "base/printable.h"
#include "check/rules.h"
#include "ops/runtime.h"

enum { NAMES_SHOWN = 4 };

/* In one finding, as each batch norm leaves its counter behind. */
static void check_weights(CheckContext *context, Graph *graph) {
    g_autoptr(GString) names = g_string_new(NULL);
    Value *first = NULL;
    guint count = 0;
    FOR_EACH_PLACEHOLDER(weight, graph) {
        if (!liveness_is_unused_weight(weight) || (weight->storage && weight->storage->pinned))
            continue;
        first = first ? first : weight;
        if (++count <= NAMES_SHOWN)
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", weight->name);
    }
    if (count > NAMES_SHOWN)
        g_string_append_printf(names, " and %u more", count - NAMES_SHOWN);
    if (first)
        finding_set_fix(check_report(context, SEVERITY_NOTE, NULL, first,
                                     "Nothing reads the weight%s %s.", plural(count), names->str),
                        "dce", "removes what nothing depends on");
}

static bool has_loop(const Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        const Node *target = node->instruction ? runtime_jump_target(node) : NULL;
        if (target && target->order <= node->order)
            return true;
    }
    return false;
}

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (!graph->owner && !graph_is_data(graph))
        check_weights(context, graph);
    g_autoptr(GPtrArray) dead = liveness_dead_nodes(graph);
    /* After a jump back, earlier instructions read what seems unused. */
    if (!dead->len || has_loop(graph))
        return true;
    for (guint i = dead->len; i-- > 0;) {
        Node *node = dead->pdata[i];
        finding_set_fix(check_report(context, SEVERITY_NOTE, node, node_result(node),
                                     "No output depends on %s, the result of %s.", node_name(node),
                                     node->op),
                        "dce", "removes what nothing depends on");
    }
    return true;
}

const Rule dead_code_rule = {
    .name = "dead-code",
    .summary = "Nothing depends on an operator or a weight",
    .run = run,
};
