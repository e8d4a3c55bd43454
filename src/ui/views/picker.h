/* The list of passes, with what each would change. */
#pragma once

#include "ui/parts/view.h"

/* The name under the cursor, or NULL unless the picker is the top view. */
const char *picker_current(const Ui *ui);
/* Adds a pass's options, one to a line; nothing if there is no such pass. */
void picker_add_options(GPtrArray *lines, const char *name, int width);
/* `+1 -3 ~2`, for nodes added, removed and modified. */
void picker_add_counts(Line *line, guint added, guint removed, guint modified);
