#include "analysis/layout/waste.h"
#include "base/printable.h"
#include "check/rules.h"

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    FOR_EACH_NODE(node, graph) {
        Node *earlier = waste_cancelled_permute(node);
        Value *result = node_result(node);
        uint64_t bytes;
        if (!earlier || !result)
            continue;
        g_autofree char *size = type_bytes(result->type, graph_ranges(graph), &bytes)
                                    ? printable_bytes(bytes)
                                    : g_strdup("the whole tensor");
        Finding *finding = check_report(
            context, SEVERITY_NOTE, node, result,
            "%s undoes the permute %s. Where permutes copy, each moves %s for nothing.",
            node_name(node), node_name(earlier), size);
        finding->origin = node_result(earlier);
        finding_set_fix(finding, "fuse-permutes", "removes permutes that cancel");
    }
    return true;
}

const Rule cancelling_permutes_rule = {
    .name = "cancelling-permutes",
    .summary = "A permute undoes an earlier one",
    .run = run,
};
