/* One release of ExecuTorch: what its kernels check, and what its exporter makes of PyTorch's
 * operators. The tables in the release's folder explain each field. Nothing here is ever freed. */
#pragma once

#include "target/target.h"

typedef struct {
    const char *name;
    bool is_written;
    bool same;       /* the tensors so marked are all contiguous, or all channels-last */
    bool contiguous; /* it takes nothing else */
    bool either;     /* it takes contiguous and channels-last alone */
} KernelParam;

/* How a kernel finds an element. */
typedef enum {
    READS_AS_CONTIGUOUS,
    READS_FLAT,
    READS_OUTER,
    READS_STANDARD,
    READS_ANY
} KernelReads;

typedef struct {
    const char *op; /* interned: "aten.add.out" */
    int n_params;
    const KernelParam *params;
    KernelReads reads;
} Kernel;

typedef enum {
    LOWERS_FOLLOWS = 1 << 0,
    LOWERS_RESTORES = 1 << 1,
    LOWERS_SCALAR = 1 << 2,
    LOWERS_MIXES = 1 << 3,
    LOWERS_REPAIRED = 1 << 4,
    LOWERS_BATCHED = 1 << 5,
    LOWERS_PADS = 1 << 6,
    LOWERS_SLICE = 1 << 7,
    LOWERS_VIEW = 1 << 8,
    LOWERS_RESHAPE = 1 << 9,
    LOWERS_COPY = 1 << 10,
    LOWERS_OPTIONAL = 1 << 11,
    LOWERS_IDENTITY = 1 << 12,
    LOWERS_REDUCES = 1 << 13,
    LOWERS_OWN = 1 << 14,
} LowersAs;

typedef struct {
    const Kernel *kernel; /* or NULL */
    unsigned traits;      /* LowersAs */
} Decomposition;

/* What an exporter does that the first one did not; exporter.tsv explains each. */
typedef enum {
    EXPORTER_SETTLES_TIES,
    EXPORTER_DROPS_ZERO_STRIDES,
    EXPORTER_NORMALIZES_WEIGHTS,
    EXPORTER_LOADS_EMPTY_CONSTANTS,
} ExporterHabit;

extern Release executorch_1_5, executorch_1_6;

bool release_has_habit(Release *release, ExporterHabit habit);
/* The kernels that every call of the operator becomes, ended by NULL; NULL if it is not listed. */
char *const *release_needs(Release *release, const char *op);
/* The rows of refusals.tsv for a kernel or an operator, as op_table_find gives them. */
const GPtrArray *release_refusals(Release *release, const char *op);
/* False if those two answers are a later release's, as this one was never asked. */
bool release_was_probed(const Release *release);

/* NULL if the release lacks it. */
const Kernel *release_kernel(Release *release, const char *op);
/* By an interned name, which may be an Edge operator's. NULL if it is not listed. */
const Decomposition *release_decomposition(Release *release, const char *op);

const KernelParam *kernel_param(const Kernel *kernel, const char *name);
/* The parameter that holds result `index`, or NULL. A list holds all from its own on. */
const KernelParam *kernel_result_param(const Kernel *kernel, int index);
