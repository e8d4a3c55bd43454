/* The three rules that report what lowering.h finds. */
#include "analysis/layout/origin.h"
#include "check/rules.h"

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
    bool lowered = check_target(context)->is_lowered;
    Severity severity = hazard->kind == HAZARD_REPAIRED             ? SEVERITY_NOTE
                        : hazard->kind == HAZARD_REFUSED && lowered ? SEVERITY_ERROR
                                                                    : SEVERITY_WARNING;
    g_autofree char *origin = origin_describe(hazard->origin);
    Finding *finding = check_report(
        context, severity, node, hazard->tensor, "%s. %s %s. The order began at %s.", hazard->cause,
        check_target(context)->runtime->title, outcome(hazard->kind, lowered), origin);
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

static bool hazards_report(CheckContext *context, Graph *graph, unsigned kinds, GError **error) {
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

static bool find_refused(CheckContext *context, Graph *graph, GError **error) {
    return hazards_report(context, graph, 1U << HAZARD_REFUSED | 1U << HAZARD_RAISES, error);
}

const Rule kernel_dim_order_rule = {
    .name = "kernel-dim-order",
    .summary = "A portable kernel will refuse its tensors' dim orders",
    .run = find_refused,
};

static bool find_misread(CheckContext *context, Graph *graph, GError **error) {
    return hazards_report(context, graph, 1U << HAZARD_MISREAD, error);
}

const Rule silent_dim_order_rule = {
    .name = "silent-dim-order",
    .summary = "A kernel or view is not known to honour a tensor's dim order",
    .run = find_misread,
};

static bool find_repaired(CheckContext *context, Graph *graph, GError **error) {
    return hazards_report(context, graph, 1U << HAZARD_REPAIRED, error);
}

const Rule exporter_copy_rule = {
    .name = "exporter-copy",
    .summary = "The exporter will put in a contiguous copy of its own",
    .run = find_repaired,
};
