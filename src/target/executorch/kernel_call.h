/* One call of a kernel, real or foreseen, held against what the kernel checks and how it reads. */
#pragma once

#include "ir/model.h"
#include "target/executorch/release.h"

typedef struct {
    const KernelParam *param; /* NULL if the kernel is not known */
    Value *value;             /* NULL for a tensor that only lowering brings in */
    const Type *type;         /* its sizes */
    int order[MAX_RANK];      /* as recorded in the .pte */
    bool is_result;
} Operand;

typedef struct {
    const Node *node;
    const Kernel *kernel; /* or NULL */
    KernelReads reads;
    GArray *operands; /* Operand: every tensor of known rank, results last */
} KernelCall;

/* Appends `self x [2, 3, 4, 5] is channels-last (0,2,3,1)`. */
void operand_append(GString *out, const Operand *operand);
/* Appends `contiguous (0,1)`, `channels-last (0,2,3,1)` or `in order (1,0)`. */
void order_append_named(GString *out, int rank, const int *order);

/* Each gives the operand to blame, or NULL if all is well. Otherwise it appends to `why` a clause
 * that follows the kernel's name. */
const Operand *kernel_call_refused(const KernelCall *call, GString *why);
const Operand *kernel_call_misread(const KernelCall *call, GString *why);
