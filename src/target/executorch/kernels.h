/* What ExecuTorch's own kernels take and check, from kernels.tsv. */
#pragma once

#include <stdbool.h>

typedef enum { PARAM_READ, PARAM_OUT, PARAM_IN_PLACE } ParamUse;

typedef struct {
    const char *name;
    ParamUse use;
    bool same;       /* the tensors so marked are all contiguous, or all channels-last */
    bool contiguous; /* it takes nothing else */
    bool either;     /* it takes contiguous and channels-last alone */
} KernelParam;

/* How a kernel finds an element; kernels.tsv explains each. */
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
    bool has_return_slot; /* a call has one more position, which repeats the result */
    KernelReads reads;
} Kernel;

/* The ExecuTorch release that these facts are about. */
const char *kernel_version(void);
/* By an interned name; NULL if it is not known. Kernels are never freed. */
const Kernel *kernel_find(const char *op);
const KernelParam *kernel_param(const Kernel *kernel, const char *name);
/* The parameter that holds result `index`, or NULL. A list holds all from its own on. */
const KernelParam *kernel_result_param(const Kernel *kernel, int index);
