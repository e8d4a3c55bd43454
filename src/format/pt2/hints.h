/* The sizes that a saved program gives PyTorch as hints.
 *
 * They are the examples, except for 0 and 1. PyTorch takes a size with such a hint for a constant
 * when it next traces the program, and older releases refuse to load it. So 2 is saved instead,
 * and the true example, which the sample inputs have, goes into the program's metadata. */
#pragma once

#include "format/pt2/records.h"

#define EXAMPLES_KEY "dimscope_examples"

/* The program's ranges with hints for examples. Appends `batch=1` to `notes` for each that differs,
 * with spaces between. */
Ranges *hints_for_saving(const Program *program, GString *notes);
/* Sets the examples that such notes give. */
void hints_restore_examples(Ranges *ranges, const char *notes);
