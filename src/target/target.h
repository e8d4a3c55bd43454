/* What a program is judged for. Passes and rules ask it, and name no runtime themselves. */
#pragma once

#include "ir/model.h"

typedef struct Release Release;

typedef struct {
    const char *name;  /* as --target takes it: "executorch-1.5" */
    const char *title; /* for sentences: "ExecuTorch 1.5.0" */
    Release *release;  /* NULL unless it is ExecuTorch; see executorch/release.h */
} Runtime;

typedef struct {
    const Runtime *runtime;
    /* How far the program has come. All are false for a runtime that takes the file as it is. */
    bool will_lower;    /* the exporter has yet to make a .pte of it */
    bool is_decomposed; /* though it has already decomposed it, and repacked its constants */
    bool is_lowered;    /* its nodes are the runtime's instructions */
} Target;

Target target_of(const Program *program);
