#include "ui/prompt_history.h"

enum { KEPT_LINES = 500 };

static char *history_path(void) {
    return g_build_filename(g_get_user_state_dir(), "dimscope", "history", NULL);
}

GPtrArray *prompt_history_load(void) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = history_path();
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return lines;
    g_auto(GStrv) parts = g_strsplit(text, "\n", -1);
    for (char **part = parts; *part; part++)
        if (**part)
            g_ptr_array_add(lines, g_strdup(*part));
    return lines;
}

void prompt_history_save(const GPtrArray *lines, guint first) {
    if (first == lines->len)
        return;
    g_autoptr(GPtrArray) all = prompt_history_load();
    for (guint i = first; i < lines->len; i++)
        g_ptr_array_add(all, g_strdup(lines->pdata[i]));
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = all->len - MIN(all->len, KEPT_LINES); i < all->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)all->pdata[i]);
    g_autofree char *path = history_path();
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_CONSISTENT,
                                 0600, NULL);
}
