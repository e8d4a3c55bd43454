/* Runs commands, and is the session's frontend while they run. */
#include "ui/shell.h"

#include "command/recipe.h"
#include "command/words.h"
#include "ui/drawings.h"
#include "ui/places.h"
#include "ui/review.h"
#include "ui/survey.h"
#include "ui/terminal.h"
#include <string.h>

enum { LOG_LINES = 5000 };

void ui_message(Ui *ui, Style style, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_strchomp(text);
    lines_add_text(ui->message, style, text, G_MAXINT, 0);
    if (ui->log->len > 2 * LOG_LINES)
        g_ptr_array_remove_range(ui->log, 0, ui->log->len - LOG_LINES);
    lines_add_text(ui->log, style, text, G_MAXINT, 0);
}

static void say(Session *session, const char *text) {
    Ui *ui = session->frontend.data;
    if (!ui->in_background)
        ui_message(ui, STYLE_PLAIN, "%s", text);
}

static bool confirm(Session *session, const char *question) {
    const Ui *ui = session->frontend.data;
    g_autofree char *text = g_strdup_printf("%s (y/n) ", question);
    while (!ui->in_background && !terminal_end_signal()) {
        Event event;
        screen_interject(STYLE_WARNING, text, true);
        if (!terminal_read(&event)) {
            terminal_wait();
        } else if (event.kind == EVENT_KEY) {
            /* The letters of a command that is typed in answer must not run as keys. */
            if (g_str_equal(event.key, ":"))
                terminal_unread(&event);
            return g_ascii_strcasecmp(event.key, "y") == 0;
        }
    }
    return false;
}

static void step_done(Session *session, const Step *step) {
    Ui *ui = session->frontend.data;
    ui->new_step = step->serial;
}

static void leaving(Session *session) {
    Ui *ui = session->frontend.data;
    const View *top = ui->views->len ? view_top(ui) : NULL;
    places_note(ui->places, top && top->return_to ? top->return_to : session->selected);
    ui->jumped = true;
}

static void model_replaced(Session *session) {
    Ui *ui = session->frontend.data;
    views_close_all(ui);
    review_forget(ui);
    places_clear(ui->places);
    survey_clear(ui->survey);
    ui->new_step = 0;
}

void shell_jump(Ui *ui, Node *node) {
    leaving(ui->session);
    ui->session->selected = node;
}

void shell_attach(Ui *ui) {
    ui->session->frontend = (Frontend){say, confirm, step_done, leaving, model_replaced, ui};
}

Ui *ui_of(const Invocation *call, GError **error) {
    Ui *ui = call->session->frontend.data;
    if (call->session->frontend.say != say) {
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

Session *ui_session(const Ui *ui) {
    return ui->session;
}

const char *ui_search_text(const Ui *ui) {
    return ui->highlight ? ui->search : NULL;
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

guint shell_serial(const Ui *ui) {
    return history_serial(ui->session->model);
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

/* A hand edit shows in place, and so does a replayed recipe. A review shows its own rewrite. */
static void show_new_step(Ui *ui) {
    const Step *step = history_last(ui->session->model);
    if (!step || step->serial != ui->new_step || ui->review)
        return;
    const char *line = shell_step_line(step);
    if (g_str_has_prefix(line, "pass ") || g_str_has_prefix(line, "lua "))
        change_view_open(ui, step, NULL);
}

const Command *shell_command(const char *line) {
    line += strspn(line, ": ");
    g_autofree char *word = g_strndup(line, strcspn(line, " !"));
    return command_find(word);
}

static bool is_command(const char *line, const char *name) {
    const Command *command = shell_command(line);
    return command && strcmp(command->name, name) == 0;
}

bool shell_execute(Ui *ui, const char *line) {
    g_autoptr(GError) error = NULL;
    bool reopens = is_command(line, "reopen"), recovers = is_command(line, "recover");
    bool goes = is_command(line, "goto");
    bool replays = recovers || is_command(line, "source");
    const Command *command = shell_command(line);
    /* Any other command may have changed the rules. */
    if (command && command->run != run_with_ui)
        survey_doubt_findings(ui->survey);
    ui->new_step = 0;
    bool done = shell_run(ui, line, &error);
    if (error)
        ui_message(ui, STYLE_ERROR, "%s", error->message);
    terminal_forget_interrupt();
    review_check(ui);
    /* A picture can follow an edge, but only the neighbourhood can show any node. */
    ui->jumped = ui->jumped || (goes && done);
    if (ui->jumped &&
        (view_top(ui)->list || (goes && strcmp(view_top(ui)->type->name, "drawing") != 0)))
        view_raise(ui->views->pdata[0]);
    if (!replays)
        show_new_step(ui);
    if (reopens || recovers)
        ui->recoverable = recovery_waiting(ui->session);
    else if (ui->new_step)
        ui->recoverable = 0;
    ui->file_changed = session_file_changed(ui->session);
    views_refresh(ui);
    ui->jumped = false;
    return done;
}
