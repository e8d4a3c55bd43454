/* The tables under tests/fixtures/tables. */
#pragma once

#include <glib.h>

/* Each row, but for the headings, as a NULL-terminated array of cells. */
GPtrArray *read_table(const char *name);
