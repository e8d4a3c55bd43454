/* Work that a graph could do without: what the clean-up passes remove and `check` reports. */
#pragma once

#include "ir/model.h"

/* A tensor that has no elements, whatever the inputs. */
bool waste_is_always_empty(const Value *value);
/* Such a result that is used, and is computed where a fill would do. */
bool waste_is_computed_empty(const Value *value);

/* The operand that this node gives back with the same values in the same layout; else NULL. */
Value *waste_idle_source(const Node *node);

/* The earlier permute that this one undoes, directly or across elementwise operators that have
 * just one tensor of that rank to work on; else NULL. */
Node *waste_cancelled_permute(const Node *permute);
