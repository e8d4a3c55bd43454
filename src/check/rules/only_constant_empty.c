#include "check/rules.h"

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    /* All methods of a .pte share one segment. */
    bool lowered = check_target(context)->is_lowered;
    if (graph->owner || (lowered && graph->program->index > 0))
        return true;
    Value *empty = constants_all_empty(graph->program);
    if (!empty)
        return true;
    g_autofree char *type = type_to_string(empty->type);
    Finding *finding = check_report(
        context, lowered ? SEVERITY_ERROR : SEVERITY_WARNING, NULL, empty,
        "The %s %s %s is empty, and no other constant has any bytes. %s takes an empty "
        "segment of constants for a missing one, so loading the method %s with error 0x23.",
        value_kind_name(empty->kind), empty->name, type, check_target(context)->runtime->title,
        lowered ? "fails" : "will fail");
    finding_set_fix(finding, "legalize-dim-order", "makes each empty constant at run time instead");
    return true;
}

const Rule only_constant_empty_rule = {
    .name = "only-constant-empty",
    .summary = "Every constant is empty, so the program will not load",
    .run = run,
};
