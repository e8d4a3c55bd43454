/* Copies strided elements into row-major order. */
#pragma once

#include "shape/layout.h"
#include <stddef.h>

/* `part` is a block of a tensor with the sizes `whole`, and `to` is where its first element goes in
 * that tensor. No size is 0, and `from` holds every element that the strides reach. */
void gather(const Geometry *part, const int64_t *whole, size_t element_size, const void *from,
            void *to);
