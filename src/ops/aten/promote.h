/* PyTorch's type promotion. DTYPE_UNKNOWN goes in and comes out. */
#pragma once

#include "ir/graph.h"

/* Tensors outrank those of rank 0, and those outrank numbers, within one category of dtype. */
typedef struct {
    Dtype tensors, rank_zero, numbers;
    bool unknown;
} Promotion;

void promotion_add(Promotion *promotion, const Arg *arg);
Dtype promotion_result(const Promotion *promotion);

Dtype promote_pair(Dtype a, Dtype b);
/* bool, int64 or float32 for a number or a size; unknown for anything else. */
Dtype promote_number_dtype(const Arg *arg);

/* float32 for booleans and integers. */
Dtype promote_to_float(Dtype dtype);
/* int64 for booleans and integers, as sums give. */
Dtype promote_to_long(Dtype dtype);
/* What narrow floats are computed in. */
Dtype promote_for_math(Dtype dtype);
Dtype promote_to_complex(Dtype dtype);
/* The dtype of a complex number's parts. */
Dtype promote_to_real(Dtype dtype);
