/* Tensors that are computed from stored ones when they are read, a block at a time. So a folded
 * weight takes no memory, and is first computed when it is saved. */
#pragma once

#include "ir/model.h"
#include "ops/record.h"

/* Its shape is static, and tensor.h can read it. */
typedef struct {
    const Type *type;
    Storage *storage;
} Constant;

/* Index i along a dim of the result reads index `start + i * step` of an operand's dim. */
typedef struct {
    int64_t start, step;
    int64_t size, stride; /* of the operand's dim */
} Track;

/* What an index outside the operand reads. */
typedef enum { BORDER_NOTHING, BORDER_WRAP, BORDER_REFLECT, BORDER_REPEAT } Border;

/* How a formula reads one operand. */
typedef struct {
    Constant constant;
    int64_t offset;
    Track tracks[MAX_RANK]; /* by the result's dims */
    Border border;
    GBytes *held; /* the formula's own */
} Tap;

typedef enum {
    FORMULA_LAYERS, /* each element is that of the last tap which has one there */
    FORMULA_PICK,   /* of the first tap, moved along `picked` by the indices in the second */
    FORMULA_MATH,   /* from left to right; MATH_NONE is a cast */
} FormulaKind;

typedef struct {
    FormulaKind kind;
    int n_taps;
    Tap *taps;
    Track picked;
    Math math;
    Dtype working;  /* int64, float32 or float64: what operands are converted to */
    bool truncates; /* a remainder has the dividend's sign, as in C */
    /* Set by formula_constant. */
    const Type *type;
    int cost; /* how many formulas one read goes through */
} Formula;

/* The same index as the result has along each of the last dims, or 0 where the operand has just
 * one. `rank` is the result's, and no less than the operand's. */
Tap tap_broadcast(Constant constant, int rank);
/* Index 0 of each dim, until tracks are set. */
Tap tap_first(Constant constant);
/* Over all of one dim. */
Track track_along(Constant constant, int dim);

/* Takes over `elements`, which are in row-major order. */
Constant constant_in_memory(Model *model, const Type *type, void *elements);
uint64_t constant_count(Constant constant);

/* Copies the formula. A small result is computed at once. Like a read of a large one, that declines
 * where runtimes fail or differ: on an index outside its dim, or a number that does not fit. */
bool formula_constant(Model *model, const Formula *formula, const Type *type, Constant *out,
                      GError **error);
/* Makes sure that no later read will decline. */
bool constant_verify(Constant constant, GError **error);

/* A number in the working dtype. */
typedef union {
    double real;
    int64_t whole;
} Element;

/* `a` becomes `math` of it and, where that takes two, `b`. False if an integer has no such. */
bool element_combine(Math math, bool is_real, Element *a, Element b);
/* Declines if it does not fit. A float loses its fraction to become an integer. */
bool element_store(Dtype dtype, void *bytes, uint64_t index, bool is_real, Element element,
                   GError **error);
