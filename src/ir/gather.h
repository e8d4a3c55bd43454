/* Copies strided elements into row-major order. */
#pragma once

#include "shape/layout.h"
#include <stddef.h>

/* No size is 0, and `from` holds every element that the strides reach. */
void gather(const Geometry *geometry, size_t element_size, const void *from, void *to);
