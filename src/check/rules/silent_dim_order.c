#include "check/rules.h"

static bool run(CheckContext *context, Graph *graph, GError **error) {
    return hazards_report(context, graph, 1U << HAZARD_MISREAD, error);
}

const Rule silent_dim_order_rule = {
    .name = "silent-dim-order",
    .summary = "A kernel or view is not known to honour a tensor's dim order",
    .run = run,
};
