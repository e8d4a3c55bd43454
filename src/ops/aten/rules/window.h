/* A window that slides along the last dims, as in convolution and pooling. */
#pragma once

#include "ops/aten/op.h"

typedef struct {
    Sizes kernel, stride, padding, dilation;
    bool ceil_mode;
} Window;

/* From the arguments stride, padding, dilation and ceil_mode. No stride means the kernel's size. */
Window window_read(Op *op, Sizes kernel);
/* The span of the dilated kernel along its dim `i`. */
Sym window_span(const Window *window, int i);
/* How many positions it takes along a dim of this size. */
Sym window_positions(Op *op, const Window *window, int i, Sym size);
