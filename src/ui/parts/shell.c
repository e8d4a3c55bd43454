#include "ui/parts/shell.h"

#include "command/words.h"
#include <string.h>

void shell_say(Session *session, const char *text) {
    Ui *ui = session->frontend.data;
    if (!ui->in_background)
        ui_message(ui, STYLE_PLAIN, "%s", text);
}

Ui *ui_of(const Invocation *call, GError **error) {
    Ui *ui = call->session->frontend.data;
    if (call->session->frontend.say != shell_say) {
        fail(error, "%s needs the terminal interface", call->command->name);
        return NULL;
    }
    if (ui->in_background || journal_is_open(call->session->model)) {
        fail(error, "%s cannot run in the middle of an edit", call->command->name);
        return NULL;
    }
    views_refresh(ui);
    return ui;
}

static bool run_with_ui(const Invocation *call, GError **error) {
    const UiCommand *command = call->command->data;
    Ui *ui = ui_of(call, error);
    return ui && command->run(ui, call, error);
}

void shell_register(UiCommand *commands) {
    for (UiCommand *entry = commands; entry->run; entry++) {
        entry->command.run = run_with_ui;
        entry->command.data = entry;
        command_register(&entry->command, 1);
    }
}

bool shell_owns(const Command *command) {
    return command->run == run_with_ui;
}

int shell_choose(const Invocation *call, const char *const *words, GError **error) {
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(call->argv[0], words[i]) == 0)
            return i;
    g_autofree char *choices = g_strjoinv(", ", (char **)words);
    fail(error, "%s takes one of: %s", call->command->name, choices);
    return -1;
}

Node *shell_node_argument(const Invocation *call, GError **error) {
    return words_find_node(call->session, call->argc ? call->argv[0] : ".", NULL, error);
}

bool shell_run(Ui *ui, const char *line, GError **error) {
    /* The line may belong to a view or a binding that the command does away with. */
    g_autofree char *copy = g_strdup(line);
    bool done = command_run(ui->session, copy, error);
    views_refresh(ui);
    return done;
}

const char *shell_step_line(const Step *step) {
    const char *end_of_others = strrchr(step->command, '\n');
    return end_of_others ? end_of_others + 1 : step->command;
}

const Command *shell_command(const char *line) {
    line += strspn(line, ": ");
    g_autofree char *word = g_strndup(line, strcspn(line, " !"));
    return command_find(word);
}
