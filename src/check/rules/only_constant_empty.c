#include "check/rules.h"
#include "ops/runtime.h"
#include "target/executorch/constants.h"
#include "target/executorch/kernels.h"

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    /* All methods of a .pte share one segment. */
    bool lowered = runtime_stage(graph->program) == STAGE_LOWERED;
    if (graph->owner || (lowered && graph->program->index > 0))
        return true;
    Value *empty = constants_all_empty(graph->program);
    if (!empty)
        return true;
    g_autofree char *type = type_to_string(empty->type);
    Finding *finding = check_report(
        context, lowered ? SEVERITY_ERROR : SEVERITY_WARNING, NULL, empty,
        "The %s %s %s is empty, and no other constant has any bytes. ExecuTorch %s takes an empty "
        "segment of constants for a missing one, so loading the method %s with error 0x23.",
        value_kind_name(empty->kind), empty->name, type, kernel_version(),
        lowered ? "fails" : "will fail");
    finding_set_fix(finding, "legalize-dim-order", "makes each empty constant at run time instead");
    return true;
}

const Rule only_constant_empty_rule = {
    .name = "only-constant-empty",
    .summary = "Every constant is empty, so the program will not load",
    .run = run,
};
