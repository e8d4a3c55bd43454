/* The graphs inside Vulkan delegates: ATen's operators and a few more, on tensors with no strides.
 */
#include "ops/dialect.h"

static const Record records[] = {
#include "ops/vulkan/operators.inc"
};

static const Record *find_record(const char *op) {
    const Record *own = record_named(vulkan_dialect.operators, op);
    return own ? own : aten_dialect.operators->find_record(op);
}

static const Schema *find_schema(const Program *program, const char *op) {
    const Schema *own = schema_from_signature(vulkan_dialect.operators, op);
    return own ? own : aten_dialect.operators->find_schema(program, op);
}

/* The back end has changed dtypes and dropped arguments, so ATen's rules do not hold. */
static void infer(Inference *inference) {
    inference->status = INFER_NO_RULE;
}

static const OperatorSet operators = {records, G_N_ELEMENTS(records), find_record, find_schema,
                                      .infer = infer};

const Dialect vulkan_dialect = {"vulkan", "et_vk.", &operators, .has_overloads = true};
