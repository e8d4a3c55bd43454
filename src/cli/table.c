#include "cli/table.h"

#include "base/printable.h"
#include "cli/cli.h"

/* One very long cell should not push every other row apart. */
enum { MAX_COLUMN_WIDTH = 48 };

struct Table {
    guint n_columns;
    int *widths;
    GPtrArray *cells;
};

Table *table_new(guint n_columns) {
    Table *table = g_new(Table, 1);
    *table = (Table){n_columns, g_new0(int, n_columns), g_ptr_array_new_with_free_func(g_free)};
    return table;
}

void table_free(Table *table) {
    g_free(table->widths);
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void table_add(Table *table, const char *text) {
    char *cell = printable(text ? text : "");
    int *widest = &table->widths[table->cells->len % table->n_columns];
    int width = printable_width(cell);
    *widest = MAX(*widest, MIN(width, MAX_COLUMN_WIDTH));
    g_ptr_array_add(table->cells, cell);
}

void table_take(Table *table, GString *text) {
    table_add(table, text->str);
    g_string_truncate(text, 0);
}

static void print_row(const Table *table, const char *indent, const char *const *headings,
                      const char *const *cells) {
    g_autoptr(GString) line = g_string_new(indent);
    for (guint column = 0; column < table->n_columns; column++) {
        if (table->widths[column] == 0)
            continue;
        int width = MAX(table->widths[column], headings ? printable_width(headings[column]) : 0);
        int padding = MAX(width - printable_width(cells[column]), 0);
        g_string_append_printf(line, "%s%*s  ", cells[column], padding, "");
    }
    cli_line("%s", g_strchomp(line->str));
}

void table_print(const Table *table, const char *indent, const char *const *headings) {
    if (headings && table->cells->len > 0)
        print_row(table, indent, headings, headings);
    for (guint i = 0; i < table->cells->len; i += table->n_columns)
        print_row(table, indent, headings, (const char *const *)&table->cells->pdata[i]);
}
