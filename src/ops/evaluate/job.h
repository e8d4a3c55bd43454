/* One evaluation under way. For this folder alone. Each function that returns false has either set
 * the error, or met something that is no constant. */
#pragma once

#include "base/error.h"
#include "ops/evaluate/evaluate.h"
#include "ops/schema.h"

/* The most elements of a result that cannot be computed block by block. */
enum { MAX_IN_MEMORY = 1 << 22 };

typedef struct {
    Model *model;
    const Node *node;
    const Value *result;
    const Type *type; /* the result's */
    ConstantFinder find;
    void *data;
    Constant *out;
    GError **error;
} Job;

/* The first of these arguments that the call has. ATen and ONNX differ mostly in such words. */
#define JOB_ARG(job, ...) job_arg(job, (const char *const[]){__VA_ARGS__, NULL})
const Arg *job_arg(const Job *job, const char *const *names);
bool job_flag(const Job *job, const char *name);
/* A tensor, or a number as a tensor of rank 0. */
bool job_constant(const Job *job, const Arg *arg, Constant *out);
bool job_first(const Job *job, Constant *out);
/* Returns the count, or -1. `out` takes 2 * MAX_RANK. */
int job_ints(const Arg *arg, int64_t *out);
/* The axes that the call names, wrapped. Returns the count, 0 if it names none, or -1. */
int job_axes(const Job *job, int rank, int *axes);

Constant job_number(const Job *job, int64_t number);
bool job_cast(const Job *job, Dtype dtype, Constant *constant);
/* `type` is the result's, to which the operands broadcast. */
bool job_math(const Job *job, Math math, int count, const Constant *operands, const Type *type,
              Constant *out);

/* moves.c: operators that only rearrange elements. */
bool evaluate_move(const Job *job);
bool evaluate_triangle(const Job *job);
