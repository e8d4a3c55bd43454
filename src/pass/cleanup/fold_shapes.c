#include "pass/dims/known_sizes.h"

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    known_sizes_fold(context, graph);
    return true;
}

const Pass fold_shapes_pass = {
    .name = "fold-shapes",
    .summary = "Replace size arithmetic whose value is known with that value",
    .is_cleanup = true,
    .run = run,
};
