/* Edits to a symbol that a program has already. */
#pragma once

#include "pass/pass.h"

/* Whether it has a range, or an input or output mentions it. */
bool symbols_has(const Program *program, Sym symbol);

/* Puts a number or another symbol in its place, in every type, range and guard. */
bool symbols_replace(PassContext *context, Program *program, Sym symbol, Sym replacement,
                     GError **error);

/* An end that an assertion rules out is refused. So is a wider range if a guard, or a node's
 * operator, relies on the old one. */
bool symbols_set_range(Program *program, Sym symbol, int64_t min, int64_t max, GError **error);
