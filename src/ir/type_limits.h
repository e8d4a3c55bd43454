/* Shapes that no tensor can have. Readers and inference refuse them alike, so that whatever is
 * derived can also be saved and opened again. */
#pragma once

#include "ir/type.h"

/* NULL, or what completes "the tensor has ...". */
const char *type_why_impossible(const Type *type);
