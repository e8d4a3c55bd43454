#include "table.h"

#include "support.h"

GPtrArray *read_table(const char *name) {
    g_autofree char *relative = g_build_filename("tables", name, NULL);
    g_autofree char *path = fixture_path(relative), *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char **line = lines + 1; *line && **line; line++)
        g_ptr_array_add(rows, g_strsplit(*line, "\t", -1));
    return rows;
}
