#include "check/rules.h"

static bool run(CheckContext *context, Graph *graph, GError **error) {
    return hazards_report(context, graph, 1U << HAZARD_REFUSED | 1U << HAZARD_RAISES, error);
}

const Rule kernel_dim_order_rule = {
    .name = "kernel-dim-order",
    .summary = "A portable kernel will refuse its tensors' dim orders",
    .run = run,
};
