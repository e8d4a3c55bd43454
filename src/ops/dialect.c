#include "ops/dialect.h"

const Dialect *dialect_of(const Program *program) {
    return program->dialect == DIALECT_ONNX ? &onnx_dialect : &aten_dialect;
}
