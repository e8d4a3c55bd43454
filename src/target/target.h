/* What a program is judged for. Passes and rules ask it, and name no runtime themselves. */
#pragma once

#include "analysis/layout/strides.h"

typedef struct Release Release;

typedef struct {
    const char *name;  /* as --target takes it: "executorch-1.5" */
    const char *title; /* for sentences: "ExecuTorch 1.5.0" */
    Release *release;  /* NULL unless it is ExecuTorch; see executorch/release.h */
    int pytorch_minor; /* it goes with this PyTorch 2.x */
} Runtime;

typedef struct {
    const char *name;       /* "ethos-u55" */
    const char *title;      /* "Ethos-U55" */
    const char *prefix;     /* of the instructions that call it */
    bool is_presumed;       /* to take every operator, as backends.tsv has no list for it */
    bool ignores_dim_order; /* its partitioner does not ask for an input's */
    bool takes_channels_last;
    bool wants_channels_last; /* an operator that gets another order is left to other kernels */
    bool wants_contiguous_weights; /* or its lowering raises */
} Backend;

typedef struct {
    const Runtime *runtime;
    const Backend *backend; /* NULL for the runtime's own kernels alone */
    bool is_named;          /* the user chose the runtime */
    /* How far the program has come. All are false for a runtime that takes the file as it is. */
    bool will_lower;    /* the exporter has yet to make a .pte of it */
    bool is_decomposed; /* though it has already decomposed it, and repacked its constants */
    bool is_lowered;    /* its nodes are the runtime's instructions */
} Target;

/* What the user chose, as far as it can run the program; otherwise what goes with its file. */
Target target_of(const Program *program);
/* For a question about no model: the chosen release of ExecuTorch, or the newest. */
Target target_of_executorch(void);
const Runtime *target_newest(void);
/* The back end whose delegate or kernel an instruction calls, or NULL. */
const Backend *target_backend_of(const Node *instruction);
/* How its exporter orders dims whose strides are equal. */
Ties target_ties(const Target *target);
/* Whether a later PyTorch wrote the model than any that a known runtime goes with. */
bool target_is_outdated(const Model *model);
/* "executorch-1.6", "executorch-1.6 xnnpack": the words that choose it. The caller frees it. */
char *target_name(const Target *target);

/* Replaces the choice, for every model: at most one runtime and one back end, or "default".
 * `names` ends with NULL. With a `model` they must fit it. On failure nothing changes. */
bool target_choose(char *const *names, const Model *model, GError **error);
/* The words that would make the same choice; "" if none was made. The caller frees it. */
char *target_choice(void);
/* Fails if the choice cannot run the model. */
bool target_fits(const Model *model, GError **error);
/* The runtimes' names, then the back ends'. The caller unrefs the array. */
GPtrArray *target_list(void);
