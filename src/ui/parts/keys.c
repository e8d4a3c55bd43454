#include "ui/parts/keys.h"

#include "command/keymap.h"
#include <string.h>

bool keys_are_for_review(const Ui *ui) {
    return ui->review && strcmp(view_top(ui)->type->name, "pager") != 0;
}

const char *keys_command(const Ui *ui, const char *key) {
    g_autoptr(GPtrArray) over = keys_are_for_review(ui) ? keymap_list("review") : NULL;
    for (guint i = 0; over && i < over->len; i++) {
        const Binding *binding = over->pdata[i];
        if (strcmp(binding->key, key) == 0)
            return binding->command;
    }
    return keymap_lookup(view_top(ui)->type->name, key);
}

char *keys_spell(const char *key) {
    size_t length = strlen(key);
    if (length < 3 || key[0] != '<')
        return g_strdup(key);
    if (g_str_has_prefix(key, "<C-"))
        return g_strdup_printf("Ctrl-%c", g_ascii_toupper(key[3]));
    return g_strndup(key + 1, length - 2);
}

static const char *key_for(const Ui *ui, const char *command) {
    const char *maps[] = {"review", view_top(ui)->type->name, "any"};
    for (size_t map = keys_are_for_review(ui) ? 0 : 1; map < G_N_ELEMENTS(maps); map++) {
        g_autoptr(GPtrArray) bindings = keymap_list(maps[map]);
        for (guint i = 0; i < bindings->len; i++) {
            const Binding *binding = bindings->pdata[i];
            if (strcmp(binding->command, command) == 0 &&
                g_strcmp0(keys_command(ui, binding->key), command) == 0)
                return binding->key;
        }
    }
    return NULL;
}

char *keys_describe(const Ui *ui, const char *command) {
    const char *key = key_for(ui, command);
    return key ? keys_spell(key) : g_strconcat(":", command, NULL);
}

void keys_add_hint(const Ui *ui, Line *line, const Hint *hint) {
    for (size_t i = 0; i < G_N_ELEMENTS(hint->commands) && hint->commands[i]; i++) {
        g_autofree char *key = keys_describe(ui, hint->commands[i]);
        line_addf(line, STYLE_KEY, "%s%s", i ? "," : " ", key);
    }
    line_addf(line, STYLE_PLAIN, " %s ", hint->label);
}

void keys_add_hints(const Ui *ui, Line *line, const Hint *hints, int width) {
    g_autoptr(Line) help = line_new();
    keys_add_hint(ui, help, &(Hint){"help", {"help"}});
    for (const Hint *hint = hints; hint && hint->label; hint++) {
        g_autoptr(Line) one = line_new();
        keys_add_hint(ui, one, hint);
        if (line->width + one->width + help->width <= width)
            line_append(line, one);
    }
    line_append(line, help);
}
