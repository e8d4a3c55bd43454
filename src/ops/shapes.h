/* What the rules of several dialects compute alike. */
#pragma once

#include "ops/infer.h"
#include "ops/record.h"

/* What a convolution or a pooling slides along one dim. */
typedef struct {
    Sym kernel, dilation, stride;
    Sym low, high; /* padding */
} Window;

/* The span of the dilated kernel. */
Sym window_extent(Window window);
/* How many positions it takes along a dim of this size. */
Sym window_positions(Inference *inference, Window window, Sym size, bool ceil_mode);
/* The size that so many positions cover, without the padding: a transposed convolution's. */
Sym window_reach(Window window, Sym positions);

/* An einsum's label is a letter, or 1 and up for the dims of an ellipsis, counted from the last. */
enum { N_LABELS = 128, MAX_TERMS = 16 };

typedef struct {
    int count;
    char labels[MAX_RANK];
} Term;

/* Each label has a place in one list of dims, which starts with the result's. */
typedef struct {
    int n_operands;
    Type operands[MAX_TERMS];
    int n_outputs, n_dims, ellipsis;
    Term terms[MAX_TERMS];
    int uses[N_LABELS];
    int place[N_LABELS]; /* one more than the label's dim; 0 if it has none yet */
} Equation;

/* Given the operands' ranks, fills in the rest. False if the argument does not fit them. */
bool equation_parse(Equation *equation, const Arg *arg);
/* The place of an operand's dim. */
int equation_dim(const Equation *equation, int operand, int dim);

/* Arithmetic on sizes, or a comparison of them, as in Python. NULL for any other math. */
Sym math_on_sizes(Math math, Sym a, Sym b);
/* `b` counts only where there are two operands. NaN for math that is not done on floats. */
double math_on_reals(Math math, double a, double b);
