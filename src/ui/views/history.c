/* The steps so far. Row 0 is the file as it was opened, and row N the model after step N. */
#include "ui/parts/list.h"
#include "ui/parts/shell.h"
#include "ui/views/picker.h"
#include "ui/views/stages.h"
#include "ui/views/views.h"

static gint64 count(View *view) {
    return (gint64)history_length(view->session->model) + 1;
}

static void render(View *view, Row row, Line *line) {
    const Model *model = view->session->model;
    guint position = history_position(model);
    const Step *step = row.index ? history_step(model, (guint)row.index - 1) : NULL;
    line_addf(line, STYLE_KEY, " %s", row.index == position ? "now" : "   ");
    line_addf(line, STYLE_FAINT, " %3d  ", (int)row.index);
    if (step)
        picker_add_counts(line, step->added, step->removed, step->modified);
    line_pad(line, 26);
    line_add(line, row.index > position ? STYLE_FAINT : STYLE_PLAIN,
             step ? shell_step_line(step) : "as opened");
    line_add(line, STYLE_FAINT, row.index > position ? "  (undone)" : "");
}

static void detail(View *view, Row row, GPtrArray *lines, int width) {
    if (row.index == 0)
        return;
    const Step *step = history_step(view->session->model, (guint)row.index - 1);
    line_addf(lines_add(lines), STYLE_HEADING, "%u added, %u removed, %u modified", step->added,
              step->removed, step->modified);
    lines_add_text(lines, STYLE_PLAIN, step->command, width, 2);
    for (guint i = 0; i < MIN(step->notes->len, 100); i++)
        lines_add_text(lines, STYLE_NOTE, step->notes->pdata[i], width, 2);
}

static void go_to(Session *session, guint position) {
    history_go_to(session->model, position);
    session_repair_selection(session);
}

static bool open_step(View *view, GError **error G_GNUC_UNUSED) {
    Row row;
    if (list_cursor(view->list, &row))
        go_to(view->session, (guint)row.index);
    return true;
}

static bool follow(View *view) {
    list_go_to(view->list, (Row){NULL, history_position(view->session->model)});
    return true;
}

static void title(View *view G_GNUC_UNUSED, Line *line) {
    line_add(line, STYLE_PLAIN, "history");
}

static const Hint hints[] = {{"go to this step", {"open"}},
                             {"before and after", {"changes"}},
                             {"save as a recipe", {"prompt recipe"}},
                             {"close", {"close"}},
                             {NULL}};
static const ViewType history_view = {"history", hints, .title = title, .refresh = follow,
                                      .open = open_step};
static const ListType history_list = {render, count, .detail = detail};

static bool run_history(Ui *ui, const Invocation *call, GError **error) {
    guint64 position;
    if (call->argc == 0) {
        views_close_named(ui, history_view.name);
        View *view = view_push(ui, &history_view, NULL);
        list_attach(view, &history_list);
        return follow(view);
    }
    if (!g_ascii_string_to_unsigned(call->argv[0], 10, 0, history_length(ui->session->model),
                                    &position, error))
        return false;
    go_to(ui->session, (guint)position);
    return true;
}

static bool run_changes(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    if (view_top(ui)->type == &history_view)
        open_step(view_top(ui), error);
    const Step *step = history_last(ui->session->model);
    if (!step)
        return fail(error, "no step has been taken here, so nothing has changed");
    views_refresh(ui);
    views_close_named(ui, "change");
    step_view_open(ui, step);
    return true;
}

void history_commands_register(void) {
    static UiCommand commands[] = {
        {run_history, {"history", "[STEP]", "List the steps so far, or go to one", .max_args = 1}},
        {run_changes, {"changes", "", "Show the last step before and after"}},
        {NULL},
    };
    shell_register(commands);
}
