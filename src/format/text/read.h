/* The parts of the reader, from the smallest up. */
#pragma once

#include "format/text/scan.h"

const Type *read_type(Scanner *scanner);

/* For a weight whose values the text leaves out. */
Storage *read_no_values(Model *model);
/* A list of numbers, one for all elements, or `...`. The type may gain its content. */
Storage *read_values(Scanner *scanner, const Type **type);

Value *read_value_name(Scanner *scanner);
bool read_arg(Scanner *scanner, Arg *arg);

/* Each reads the rest of a line, and adds its node to the scope. A value whose type is left out
 * has it unknown and `derived`. */
bool read_placeholder(Scanner *scanner, ValueKind kind);
bool read_operator(Scanner *scanner);
bool read_output(Scanner *scanner);
