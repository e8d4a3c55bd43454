/* Putting one value in the place of another that is equal to it. */
#pragma once

#include "analysis/aliases.h"

/* Gives the users of `old` the replacement, and sweeps away what that leaves dead. Declines as
 * aliases_check_replacement does. */
bool replace_with_equal(Aliases *aliases, Value *old, Value *replacement, GError **error);
/* The same for a node that gives back its operand. It stays if it does more, or has to. */
void replace_if_idle(Aliases *aliases, Node *node);
/* How many more operators, but for literals, the model has than at this mark of the journal. */
int replace_growth(const Model *model, guint mark);
/* Hands the name of a result that is gone to the new one in its place, so that it can be found. */
void replace_pass_name(const Value *old, Value *replacement);
