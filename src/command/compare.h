/* Runs two models in the user's own PyTorch or ONNX Runtime, through compare.py. */
#pragma once

#include "ir/model.h"

typedef struct {
    const char *python;      /* NULL for $DIMSCOPE_PYTHON, else python3 */
    const char *rtol, *atol; /* NULL for the script's own */
    char **imports;          /* modules that register operators; may be NULL */
} CompareOptions;

/* Both append a report, one line an output, that is not yet printable. Failing is for trouble: a
 * difference is `*same` set to false. */
bool compare_files(const Model *a, const Model *b, const CompareOptions *options, bool *same,
                   GString *report, GError **error);
/* The model as it was opened, against the model as it is. */
bool compare_edits(Model *model, const CompareOptions *options, bool *same, GString *report,
                   GError **error);
