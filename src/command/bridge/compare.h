/* Runs two models, A and B, in the user's own PyTorch, ExecuTorch or ONNX Runtime. */
#pragma once

#include "analysis/diff/difference.h"
#include "command/bridge/bridge.h"

typedef struct {
    Python python;
    const char *rtol, *atol, *sqnr; /* as typed; NULL for what suits the pair */
    char **input_files;             /* .npz and .bpte; may be NULL */
    char **named_inputs;            /* NAME=FILE.npy; may be NULL */
    bool layers;
} CompareOptions;

/* How far a tensor of B is from one of A. A text that does not apply is NULL. */
typedef struct {
    const char *name;                /* in A, or of whatever else is at fault */
    const Graph *graph;              /* of A */
    const Value *values[SIDE_COUNT]; /* either may be NULL for an output */
    bool same;                       /* within the tolerance */
    double max_error, sqnr_db;       /* NAN if they could not be measured */
    const char *fault;               /* what is wrong besides the numbers */
    const char *non_finite;          /* which holds NaN or infinity: "a", "b" or "both" */
    /* Of layers. */
    const char *arranged; /* what was done to B's: "permuted 0,3,1,2", "dequantized" */
    double fall_db;       /* from the worst of the layers that it is made of; else NAN */
    bool begins;          /* it is off, and those are not or are much less so */
} Gap;

typedef struct {
    bool same;
    bool one_is_quantized;
    const char *labels[SIDE_COUNT];
    const char *tolerance;       /* "rtol 0.0001, atol 1e-05" */
    GArray *outputs;             /* Gap: also what calls write, and faults of the interface */
    GArray *layers;              /* Gap, in A's execution order */
    const char *layers_on;       /* the trial that they were measured on */
    const Gap *first;            /* the earliest tensor that is off, or NULL */
    const Gap *first_non_finite; /* one that only one side has, if there is such */
    GPtrArray *tried, *notes;
    GStringChunk *texts;
    Model *copies[SIDE_COUNT]; /* what compare_edits opened */
} Comparison;

/* Failing is for trouble: a difference is a Comparison that is not the `same`. It points into the
 * models. A is taken with its edits. */
Comparison *compare_models(Model *a, Model *b, const CompareOptions *options, GError **error);
/* The model as it was opened, against the model as it is. */
Comparison *compare_edits(Model *model, const CompareOptions *options, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* None of these texts is printable yet. */
/* "largest error 0.3, SQNR 12.5 dB", and whatever else is known. The caller frees it. */
char *gap_describe(const Gap *gap);
/* A line an output, what was tried, where it first goes wrong, and the verdict. */
char *comparison_report(const Comparison *comparison);
/* The same in a few lines. */
char *comparison_summary(const Comparison *comparison);
/* Puts the errors and SQNRs on the nodes of `model`, which was this side, and shows them. */
void comparison_measure(const Comparison *comparison, Model *model, Side side);
