/* Whether a tensor is the same throughout, or along an axis. */
#pragma once

#include "analysis/aliases.h"

/* True if every slice along `axis` has the same bytes. False too if they cannot be read. */
bool uniform_along(const Value *constant, int axis);

/* True if every element is `number`, which is 0 or 1, whatever the inputs: a weight or a fill that
 * nothing writes to, perhaps moved about or cast. A weight is read only as far as it agrees. */
bool uniform_is_all(Aliases *aliases, const Value *value, int number);
/* False for a buffer that another program of the file may write to. */
bool uniform_stays_as_stored(const Value *value);
