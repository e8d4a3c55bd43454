/* What scripts print. It waits here for whoever called them, so it never reaches the terminal by
 * itself. */
#pragma once

#include <glib.h>

/* The lines printed since the last call, not yet printable. The caller frees them. */
GStrv output_take(void);
/* Adds the last of those lines to an error, where there is no other place to show them. */
void output_attach(GError **error);
