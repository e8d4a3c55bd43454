/* Which values are the same at every run, and what they hold: the weights that nothing writes to or
 * replaces, and what ops/evaluate makes of them. */
#pragma once

#include "analysis/aliases.h"
#include "ops/evaluate/evaluate.h"

/* It remembers its answers, so it serves only through edits that keep each value's elements. */
typedef struct Constants Constants;

Constants *constants_new(Aliases *aliases);
void constants_free(Constants *constants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Constants, constants_free)

/* False with no error if the value is not known to be constant; declines if there is more to say.
 * Ask constant_verify before the answer goes into a model. */
bool constants_find(Constants *constants, const Value *value, Constant *out, GError **error);
/* Makes a result no constant, and so none that is computed from it and asked about later. */
void constants_exclude(Constants *constants, const Value *result);
