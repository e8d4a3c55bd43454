#include "check/rules.h"
#include "target/executorch/memory/overlap.h"

enum { MOST_FINDINGS = 100 };

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (graph->owner)
        return true;
    g_autoptr(GArray) faults = overlap_find(graph->program, MOST_FINDINGS);
    for (guint i = 0; i < faults->len; i++) {
        const PlanFault *fault = &g_array_index(faults, PlanFault, i);
        Finding *finding = check_report(context, SEVERITY_ERROR, NULL, fault->tensor,
                                        "The memory plan is wrong: %s.", fault->cause);
        finding_set_fix(finding, "plan-memory", "makes a new plan");
    }
    FOR_EACH_NODE(node, graph) {
        if (!overlap_is_blind_view(node))
            continue;
        Finding *finding = check_report(
            context, SEVERITY_ERROR, node, node->results[0],
            "The view %s shows bytes that nothing writes: a branch points %s at other memory, and "
            "the view does not follow. The results are wrong, with no error.",
            node_name(node), node->operands->value->name);
        finding_set_fix(finding, "plan-memory", "makes the view when the branch has run");
    }
    return true;
}

const Rule memory_overlap_rule = {
    .name = "memory-overlap",
    .summary = "A memory plan lays a tensor over one that is still needed, or outside its arena",
    .run = run,
};
