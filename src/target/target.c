#include "target/target.h"

#include "target/executorch/release.h"

static const Runtime executorch = {"executorch-1.5", "ExecuTorch 1.5.0", &executorch_1_5};
static const Runtime onnxruntime = {"onnxruntime", "ONNX Runtime", NULL};

Target target_of(const Program *program) {
    DialectId dialect = program->dialect;
    return (Target){.runtime = dialect == DIALECT_ONNX ? &onnxruntime : &executorch,
                    .will_lower = dialect == DIALECT_ATEN || dialect == DIALECT_EDGE,
                    .is_decomposed = dialect == DIALECT_EDGE,
                    .is_lowered = dialect == DIALECT_EXECUTORCH};
}
