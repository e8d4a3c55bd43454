/* An ONNX initializer that is also an input is only a default. This takes it out of the inputs. */
#include "pass/pass.h"

static bool freeze(PassContext *context, Node *site, G_GNUC_UNUSED void *data,
                   G_GNUC_UNUSED GError **error) {
    Value *weight = node_result(site);
    Storage *storage = MODEL_NEW(pass_model(context), Storage, 1);
    *storage = *weight->storage;
    storage->pinned = false;
    edit_set_type(weight, type_proved(weight->type), weight->derived);
    edit_set_storage(weight, storage);
    return true;
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    FOR_EACH_PLACEHOLDER(value, graph)
        if (value->type->is_default && value->storage)
            pass_rewrite(context, value->producer, freeze, NULL);
    return true;
}

const Pass freeze_defaults_pass = {
    .name = "freeze-defaults",
    .summary = "Make constants of the weights that callers of an ONNX model may replace",
    .visit = VISIT_ONCE,
    .is_cleanup = true,
    .run = run,
};
