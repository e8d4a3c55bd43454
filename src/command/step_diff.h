/* Diffs as text. Each text is printable, ends in a newline unless it is empty, and is the caller's
 * to free. A line starts with `-`, `+`, `~` for a changed node, `@` for a heading, or a space. */
#pragma once

#include "analysis/diff/diff.h"

/* The lines of the text form that a step changed. `step` is the last applied one, or NULL. */
char *step_text_diff(Model *model, const Step *step);

/* The same for any diff. `changes` is from contrast_changes, and each gets a heading. Where the
 * diff is of two models, a changed node lists its differences instead: its line may differ in names
 * alone. */
char *diff_text(const Diff *diff, const GPtrArray *changes);
