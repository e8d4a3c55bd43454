/* Help, made from the key maps, the commands and the passes as they are just now. */
#include "command/keymap.h"
#include "pass/registry.h"
#include "ui/parts/keys.h"
#include "ui/parts/pager.h"
#include "ui/parts/shell.h"
#include "ui/terminal/terminal.h"
#include "ui/views/picker.h"
#include "ui/views/review.h"
#include "ui/views/views.h"
#include <string.h>

enum { KEY_COLUMN = 17, TEXT_COLUMN = 35 };

typedef struct {
    GPtrArray *lines;
    int width;
} Page;

static void add_heading(Page *page, const char *text) {
    if (page->lines->len)
        lines_add(page->lines);
    line_add(lines_add(page->lines), STYLE_HEADING, text);
}

static void add_entry(Page *page, Line *line, const char *text) {
    line_pad(line, MAX(TEXT_COLUMN, line->width + 2));
    line_add(line, STYLE_PLAIN, text ? text : "");
    lines_add_wrapped(page->lines, line, page->width, TEXT_COLUMN);
}

/* A key that only starts a command line is described by that command. */
static const char *describe(const char *line) {
    const char *rest = strchr(line, ' ');
    bool starts = g_str_has_prefix(line, "prompt ") || g_str_has_prefix(line, "edit ");
    const Command *command = shell_command(starts ? rest : line);
    if (g_str_has_prefix(line, "move "))
        return "";
    return command ? command->summary : "(no such command)";
}

static bool is_first_for_command(const GPtrArray *bindings, guint index) {
    const Binding *binding = bindings->pdata[index];
    for (guint i = 0; i < index; i++)
        if (strcmp(((const Binding *)bindings->pdata[i])->command, binding->command) == 0)
            return false;
    return true;
}

static void add_keys(Page *page, const char *map, const char *heading) {
    g_autoptr(GPtrArray) bindings = keymap_list(map);
    if (bindings->len)
        add_heading(page, heading);
    for (guint i = 0; i < bindings->len; i++) {
        const char *command = ((const Binding *)bindings->pdata[i])->command;
        if (!is_first_for_command(bindings, i))
            continue;
        g_autoptr(Line) line = line_new();
        for (guint j = i; j < bindings->len; j++) {
            const Binding *binding = bindings->pdata[j];
            g_autofree char *key = keys_spell(binding->key);
            if (strcmp(binding->command, command) == 0)
                line_addf(line, STYLE_KEY, " %s", key);
        }
        line_pad(line, MAX(KEY_COLUMN, line->width + 1));
        line_add(line, STYLE_OPERATOR, command);
        add_entry(page, line, describe(command));
    }
}

static void add_view_keys(Page *page, const char *map) {
    g_autofree char *heading = g_strdup_printf("Keys in the %s view", map);
    add_keys(page, map, heading);
}

static void add_command(Page *page, const Command *command) {
    g_autoptr(Line) line = line_new();
    line_addf(line, STYLE_OPERATOR, " :%s", command->name);
    line_addf(line, STYLE_FAINT, " %s", command->usage ? command->usage : "");
    if (line->width + 2 > TEXT_COLUMN) {
        lines_add_wrapped(page->lines, line, page->width, 6);
        line_clear(line);
    }
    add_entry(page, line, command->summary);
}

static void add_pass(Page *page, const Pass *pass, bool with_options) {
    g_autoptr(Line) line = line_new();
    line_addf(line, STYLE_OPERATOR, " %s", pass->name);
    add_entry(page, line, pass->summary);
    if (with_options)
        picker_add_options(page->lines, pass->name, page->width);
}

static void add_jobs(Page *page, const Ui *ui) {
    static const char *const jobs[][3] = {
        {"Why is a tensor permuted?", "origin", "traces the one under the cursor"},
        {"What will fail on the device?", "findings", "lists the findings, with fixes"},
        {"Find a tensor or instruction", "goto NAME", "as in :goto 0:5520"},
        {"Take any batch size", "pass detect-dynamic-dims", ""},
        {"Change the graph", "passes", "picks a pass; :write saves"},
        {"Export a picture", "dot FILE.svg [MODULE]", ""},
    };
    add_heading(page, "Common jobs");
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(Line) line = line_new();
        g_autofree char *key = keys_describe(ui, jobs[i][1]);
        line_addf(line, STYLE_PLAIN, " %s", jobs[i][0]);
        line_pad(line, TEXT_COLUMN);
        line_add(line, STYLE_KEY, key);
        line_addf(line, STYLE_PLAIN, " %s", jobs[i][2]);
        lines_add_wrapped(page->lines, line, page->width, TEXT_COLUMN);
    }
}

static void add_everything(Page *page, const Ui *ui) {
    static const char *const maps[] = {"listing",  "drawing", "change",   "diff", "passes",
                                       "pipeline", "history", "findings", "pager"};
    const char *here = view_top(ui)->type->name;
    const char *stepping = "Keys while stepping through a pass";
    if (keys_are_for_review(ui))
        add_keys(page, "review", stepping);
    if (ui->views->len > 1)
        add_view_keys(page, here);
    else
        add_jobs(page, ui);
    add_keys(page, "any", "Keys in every view");
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        if (ui->views->len == 1 || strcmp(maps[i], here) != 0)
            add_view_keys(page, maps[i]);
    if (!keys_are_for_review(ui))
        add_keys(page, "review", stepping);
    add_heading(page, "Marks in the listing");
    lines_add_text(page->lines, STYLE_PLAIN,
                   " ! error   ? warning   i note   + added   ~ changed   <= upper bounds",
                   page->width, 1);
    add_heading(page, "Commands");
    g_autoptr(GPtrArray) commands = command_list();
    for (guint i = 0; i < commands->len; i++)
        add_command(page, commands->pdata[i]);
    add_heading(page, "Passes (:help PASS gives the options)");
    g_autoptr(GPtrArray) passes = pass_list();
    for (guint i = 0; i < passes->len; i++)
        add_pass(page, passes->pdata[i], false);
}

static bool run_help(Ui *ui, const Invocation *call, GError **error) {
    const char *topic = call->argc ? call->argv[0] : NULL;
    const Command *command = topic ? shell_command(topic) : NULL;
    const Pass *pass = topic ? pass_find_listed(topic) : NULL;
    if (topic && !command && !pass)
        return fail(error, "there is no command or pass '%s': :help alone lists them", topic);
    views_close_named(ui, "pager");
    views_refresh(ui);
    Page page = {lines_new(), MAX(terminal_surface().width - 2, 60)};
    if (command)
        add_command(&page, command);
    if (pass)
        add_pass(&page, pass, true);
    if (!topic)
        add_everything(&page, ui);
    pager_open(ui, "help", page.lines);
    return true;
}

void help_commands_register(void) {
    static UiCommand commands[] = {
        {run_help,
         {"help", "[COMMAND|PASS]", "List the keys, commands and passes, or explain one",
          .max_args = 1, .complete = {COMPLETE_COMMAND}}},
        {NULL},
    };
    shell_register(commands);
}
