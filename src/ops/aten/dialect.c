#include "ops/dialect.h"

#include "ops/aten/registry.h"

static void infer(Inference *inference) {
    inference->status = INFER_NO_RULE;
}

static void body_inputs(G_GNUC_UNUSED const Node *owner, G_GNUC_UNUSED const Graph *body,
                        G_GNUC_UNUSED GPtrArray *types) {
}

const Dialect aten_dialect = {aten_find_schema, aten_list_operators, infer, body_inputs};
