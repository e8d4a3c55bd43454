/* The commands that mean the same in every view. */
#include "command/words.h"
#include "ui/parts/list.h"
#include "ui/parts/pager.h"
#include "ui/parts/places.h"
#include "ui/parts/prompt.h"
#include "ui/parts/shell.h"
#include "ui/terminal/terminal.h"
#include "ui/views/listing/listing.h"
#include "ui/views/views.h"

static bool run_move(Ui *ui, const Invocation *call, GError **error) {
    static const char *const names[] = {[MOVE_UP] = "up",
                                        [MOVE_DOWN] = "down",
                                        [MOVE_LEFT] = "left",
                                        [MOVE_RIGHT] = "right",
                                        [MOVE_PAGE_UP] = "page-up",
                                        [MOVE_PAGE_DOWN] = "page-down",
                                        [MOVE_HALF_UP] = "half-up",
                                        [MOVE_HALF_DOWN] = "half-down",
                                        [MOVE_FIRST] = "first",
                                        [MOVE_LAST] = "last",
                                        NULL};
    int move = shell_choose(call, names, error);
    if (move >= 0)
        view_move(view_top(ui), move);
    return move >= 0;
}

static bool run_open(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    View *view = view_top(ui);
    return !view->type->open || view->type->open(view, error);
}

static void close_top(Ui *ui) {
    View *view = view_top(ui);
    if (view->return_to && view->return_to->live)
        ui->session->selected = view->return_to;
    view_close(view);
}

static bool run_close(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    if (ui->views->len == 1)
        return shell_run(ui, "quit", error);
    close_top(ui);
    return true;
}

static bool run_cancel(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    if (ui_search_text(ui))
        ui->highlight = false;
    else if (ui->views->len > 1)
        close_top(ui);
    else if (ui->recoverable)
        ui->recoverable = 0;
    else
        return shell_run(ui, "filter", error) && shell_run(ui, "sort graph", error);
    return true;
}

static bool search(Ui *ui, int direction, GError **error) {
    if (!ui->search)
        return fail(error, "nothing has been searched for yet");
    Node *from = ui->session->selected;
    ui->highlight = true;
    if (!view_search(view_top(ui), ui->search, direction))
        return fail(error, "no match for '%s'", ui->search);
    if (direction == 0 && !view_top(ui)->return_to && ui->session->selected != from)
        places_note(ui->places, from);
    return true;
}

static bool run_search(Ui *ui, const Invocation *call, GError **error) {
    if (!*call->text) {
        prompt_open(ui->prompt, PROMPT_SEARCH, "");
        return true;
    }
    g_free(ui->search);
    ui->search = g_strdup(call->text);
    return search(ui, 0, error);
}

static bool run_search_next(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    return search(ui, 1, error);
}

static bool run_search_previous(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    return search(ui, -1, error);
}

static bool run_prompt(Ui *ui, const Invocation *call, GError **error G_GNUC_UNUSED) {
    g_autofree char *text = g_strchomp(g_strdup(call->text));
    g_autofree char *spaced = g_strconcat(text, *text ? " " : "", NULL);
    prompt_open(ui->prompt, PROMPT_COMMAND, spaced);
    return true;
}

static bool run_edit(Ui *ui, const Invocation *call, GError **error) {
    const Model *model = ui->session->model;
    if (model->read_only)
        return fail(error, "%s", model->read_only);
    g_autofree char *name = words_name_node(ui->session->selected, listing_selected_value(ui));
    g_autofree char *text = g_strdup_printf("%s %s ", call->argv[0], name);
    prompt_open(ui->prompt, PROMPT_COMMAND, text);
    return true;
}

static bool run_pane(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    List *list = view_top(ui)->list;
    if (!list || !list->type->detail)
        return fail(error, "this view has no detail pane");
    list->hide_detail = !list->hide_detail;
    return true;
}

static bool run_messages(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    if (ui->log->len == 0)
        return fail(error, "there have been no messages");
    GPtrArray *lines = lines_new();
    for (guint i = 0; i < ui->log->len; i++)
        line_append(lines_add(lines), ui->log->pdata[i]);
    view_move(pager_open(ui, "messages", lines), MOVE_LAST);
    return true;
}

static bool run_redraw(Ui *ui G_GNUC_UNUSED, const Invocation *call G_GNUC_UNUSED,
                       GError **error G_GNUC_UNUSED) {
    terminal_invalidate();
    return true;
}

static bool run_mouse(Ui *ui, const Invocation *call, GError **error) {
    static const char *const states[] = {"off", "on", NULL};
    int state = call->argc ? shell_choose(call, states, error) : !terminal_has_mouse_on();
    if (state < 0)
        return false;
    if (!terminal_set_mouse(state))
        return fail(error, "this terminal does not report the mouse");
    ui_message(ui, STYLE_PLAIN, "The mouse is %s.", states[state]);
    return true;
}

static bool run_background(Ui *ui G_GNUC_UNUSED, const Invocation *call, GError **error) {
    static const char *const shades[] = {"dark", "light", NULL};
    int shade = shell_choose(call, shades, error);
    if (shade >= 0)
        style_set_light(shade);
    return shade >= 0;
}

void general_commands_register(void) {
    static UiCommand commands[] = {
        {run_move, {"move", "WHERE", "Move the cursor", .min_args = 1, .max_args = 1}},
        {run_open, {"open", "", "Open what is under the cursor: a fold, a body, an entry"}},
        {run_close, {"close", "", "Close the view, and quit from the last one"}},
        {run_cancel,
         {"cancel", "", "Drop the highlight, else the view, a notice, or the filter and sort"}},
        {run_search, {"search", "[TEXT]", "Search as you type; capitals match case", .raw = true}},
        {run_search_next, {"search-next", "", "Go to the next match"}},
        {run_search_previous, {"search-previous", "", "Go to the previous match"}},
        {run_prompt,
         {"prompt", "[TEXT]", "Type a command; Tab completes", .raw = true,
          .complete = {COMPLETE_COMMAND, COMPLETE_NOTHING}}},
        {run_edit,
         {"edit", "COMMAND", "Start to type a command on the selected node", .min_args = 1,
          .max_args = 1, .complete = {COMPLETE_COMMAND}}},
        {run_pane, {"pane", "", "Hide or show the detail pane"}},
        {run_messages, {"messages", "", "Show the messages so far"}},
        {run_redraw, {"redraw", "", "Write the whole screen again"}},
        {run_mouse,
         {"mouse", "[on|off]", "Use the mouse, or leave it to the terminal", .max_args = 1}},
        {run_background,
         {"background", "light|dark", "Choose colours for the terminal's background", .min_args = 1,
          .max_args = 1}},
        {NULL},
    };
    shell_register(commands);
}
