/* What the rules about kernels and dim orders share. */
#include "analysis/layout/origin.h"
#include "check/rules.h"
#include "ops/runtime.h"
#include "target/executorch/kernels.h"

static const char *outcome(HazardKind kind, bool lowered) {
    switch (kind) {
    case HAZARD_REPAIRED:
        return "pays for that copy on each call";
    case HAZARD_MISREAD:
        return "may give wrong numbers, with no error";
    case HAZARD_REFUSED:
        return lowered ? "stops here with error 0x12" : "will stop here with error 0x12";
    default:
        return "will raise an error while lowering";
    }
}

static void report(CheckContext *context, Node *node, const Hazard *hazard) {
    bool lowered = runtime_stage(node->graph->program) == STAGE_LOWERED;
    Severity severity = hazard->kind == HAZARD_REPAIRED             ? SEVERITY_NOTE
                        : hazard->kind == HAZARD_REFUSED && lowered ? SEVERITY_ERROR
                                                                    : SEVERITY_WARNING;
    g_autofree char *origin = origin_describe(hazard->origin);
    Finding *finding = check_report(context, severity, node, hazard->tensor,
                                    "%s. ExecuTorch %s %s. The order began at %s.", hazard->cause,
                                    kernel_version(), outcome(hazard->kind, lowered), origin);
    finding->origin = hazard->origin;
    if (hazard->kind == HAZARD_REPAIRED)
        finding_set_fix(finding, NULL,
                        "None is needed, but older releases lack this repair. To spare "
                        "the copy, keep the tensor contiguous from where its order began.");
    else if (hazard->kind == HAZARD_MISREAD && hazard->origin->producer == node)
        finding_set_fix(finding, NULL,
                        "No copy helps, as this operator's own result is mislabelled. Compute it "
                        "in another way, or give it to a delegate.");
    else
        finding_set_fix(finding, "legalize-dim-order",
                        "repacks weights and puts in contiguous copies");
}

bool hazards_report(CheckContext *context, Graph *graph, unsigned kinds, GError **error) {
    const Lowering *lowering = check_lowering(context, error);
    if (!lowering || !lowering_has_hazards(lowering))
        return lowering != NULL;
    FOR_EACH_NODE(node, graph) {
        const Hazard *hazard = lowering_hazard(lowering, node);
        if (hazard && (kinds & 1U << hazard->kind))
            report(context, node, hazard);
    }
    return true;
}
