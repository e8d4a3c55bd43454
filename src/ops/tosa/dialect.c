/* The graphs inside TOSA delegates. */
#include "ops/dialect.h"

static const Record records[] = {
#include "ops/tosa/operators.inc"
};

static const OperatorSet operators = {records, G_N_ELEMENTS(records)};

const Dialect tosa_dialect = {"tosa", "tosa.", &operators};
