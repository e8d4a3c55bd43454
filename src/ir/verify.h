/* The structural rules of a model: each operand is live, in scope and defined before its use;
 * placeholders come first; each body has one owner; each write-back has its target. */
#pragma once

#include "ir/model.h"

bool verify_model(const Model *model, GError **error);
/* Only what the open transaction has touched since `mark`, at the cost of that change. */
bool verify_edits(const Model *model, guint mark, GError **error);
