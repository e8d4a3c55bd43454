/* The graphs inside XNNPACK delegates. */
#include "ops/dialect.h"

static const Record records[] = {
#include "ops/xnnpack/operators.inc"
};

/* Any node may have an activation fused into it. */
static const OperatorSet operators = {records, G_N_ELEMENTS(records),
                                      .shared_signature = ".output_min .output_max"};

const Dialect xnnpack_dialect = {"xnnpack", "xnnpack.", &operators};
