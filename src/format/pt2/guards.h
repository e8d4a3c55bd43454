/* Guards are Python conditions on the inputs, such as `L['x'].size()[1] <= 64`. */
#pragma once

#include "format/pt2/records.h"

typedef enum { INPUTS_AS_READ, INPUTS_NOW } Inputs;

/* The guard over the program's symbols; NULL if it is not understood. */
Sym pt2_guard_condition(const Program *program, const char *guard, Inputs inputs);

/* The guard for a program whose inputs go by position, under their present names. NULL if it is
 * about a size that no input has any longer. The caller frees it. */
char *pt2_guard_for_new_inputs(const Program *program, const char *guard);
