/* Whether a constant is a broadcast that was written out in full. */
#pragma once

#include "ir/model.h"

/* True if every slice along `axis` has the same bytes. False too if they cannot be read. */
bool uniform_along(const Value *constant, int axis);
