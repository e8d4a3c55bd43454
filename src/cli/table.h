/* Rows of text, printed in aligned columns. A column that is empty in every row takes no room. */
#pragma once

#include <glib.h>

typedef struct Table Table;

Table *table_new(guint n_columns);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Cells go in row by row. NULL is an empty one. */
void table_add(Table *table, const char *text);
/* Adds the text so far, and empties it for the next cell. */
void table_take(Table *table, GString *text);
/* `headings` may be NULL. */
void table_print(const Table *table, const char *indent, const char *const *headings);
