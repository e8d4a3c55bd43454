/* Cuts a program's graph at given tensors, which become its first inputs. */
#pragma once

#include "pass/pass.h"

/* Replaces each of `values` that is no input with an input of its name, in the array too. Sizes
 * that were computed from the other inputs are computed from these where they can be. What is no
 * longer used stays for the caller to remove. `last` is the last node that will matter. */
bool cut_at(PassContext *context, Graph *graph, GPtrArray *values, const Node *last,
            GError **error);
