/* The fuzz targets, which libFuzzer and tests/unit/test_bad_input.c both run. A target aborts when
 * the program breaks a promise; refusing the input is no fault. */
#pragma once

#include "ir/model.h"

typedef enum {
    EFFORT_SAMPLE, /* a few passes, picked by the input's hash */
    EFFORT_ALL,    /* every pass, so that a finding stays one while it is cut down */
} Effort;

typedef struct {
    const char *name;
    /* True if the parser took the input. */
    bool (*run)(GBytes *input, Effort effort);
    /* Appends valid inputs, as GBytes. */
    void (*seed)(GPtrArray *seeds);
} Target;

/* Ends with a NULL name. */
extern const Target fuzz_targets[];

/* Makes GLib's warnings fatal, and a private temporary folder that goes at exit. */
void fuzz_start(void);
bool fuzz_run(const Target *target, GBytes *input, Effort effort);
/* The caller unrefs the array. */
GPtrArray *fuzz_seeds(const Target *target);
