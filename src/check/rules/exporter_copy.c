#include "check/rules.h"

static bool run(CheckContext *context, Graph *graph, GError **error) {
    return hazards_report(context, graph, 1U << HAZARD_REPAIRED, error);
}

const Rule exporter_copy_rule = {
    .name = "exporter-copy",
    .summary = "The exporter will put in a contiguous copy of its own",
    .run = run,
};
