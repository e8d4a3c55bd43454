#include "analysis/layout/origin.h"
#include "check/rules.h"
#include "ops/roles.h"

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    FOR_EACH_NODE(node, graph) {
        GridSampler sampler;
        if (!role_grid_sampler(node, &sampler) || !sampler.is_shader)
            continue;
        Truth nchw = role_shader_is_fed_nchw(node);
        if (check_target(context)->will_lower)
            finding_set_fix(
                check_report(context, SEVERITY_NOTE, node, node_result(node),
                             "Arm's partitioner cannot lower a saved %s as it is: it leaves the "
                             "call outside the delegate, where there is no kernel for it.",
                             node->op),
                NULL,
                "Lower the model that still has grid_sample, which the VGF back end converts "
                "itself; or take the steps in docs/passes.md, under grid-sampler-to-nhwc.");
        if (nchw == TRUTH_NEVER)
            continue;
        g_autofree char *image = type_to_string(sampler.image->type);
        g_autofree char *grid = type_to_string(sampler.grid->type);
        g_autofree char *origin = origin_describe(sampler.image);
        bool sure = nchw == TRUTH_ALWAYS;
        Finding *finding = check_report(
            context, sure ? SEVERITY_ERROR : SEVERITY_NOTE, node, sampler.image,
            "The custom grid sampler reads its image as NHWC, and the shapes of the image %s, the "
            "grid "
            "%s and the result %s. The image is %s.",
            image, grid,
            sure ? "fit only NCHW, so it samples the wrong elements" : "do not tell whether it is",
            origin);
        finding->origin = sampler.image;
        if (sure)
            finding_set_fix(finding, "grid-sampler-to-nhwc",
                            "permutes the image before the sampler, and the result after it");
        else
            finding_set_fix(finding, NULL, "Make sure that the image is permuted to NHWC first.");
    }
    return true;
}

const Rule grid_sampler_layout_rule = {
    .name = "grid-sampler-layout",
    .summary = "A custom grid sampler that expects NHWC is fed NCHW",
    .run = run,
};
