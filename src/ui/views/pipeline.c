/* A queue of passes, which the user advances one at a time. */
#include "pass/registry.h"
#include "ui/parts/keys.h"
#include "ui/parts/list.h"
#include "ui/parts/shell.h"
#include "ui/views/picker.h"
#include "ui/views/views.h"

static gint64 count(View *view) {
    return view->ui->queue->len;
}

static void render(View *view, Row row, Line *line) {
    line_addf(line, STYLE_FAINT, " %2d  ", (int)row.index + 1);
    line_add(line, STYLE_PLAIN, view->ui->queue->pdata[row.index]);
    line_add(line, STYLE_NOTE, row.index == 0 ? "  next" : "");
}

static void title(View *view G_GNUC_UNUSED, Line *line) {
    line_add(line, STYLE_PLAIN, "pipeline");
}

static bool open_next(View *view, GError **error) {
    return shell_run(view->ui, "advance", error);
}

static const Hint hints[] = {{"run the next", {"advance"}},
                             {"step through it", {"step"}},
                             {"add", {"passes"}},
                             {"remove", {"unqueue"}},
                             {"unpack", {"unpack"}},
                             {"close", {"close"}},
                             {NULL}};
static const ViewType pipeline_view = {"pipeline", hints, .title = title, .open = open_next};
static const ListType pipeline_list = {
    render, count,
    .empty = "No pass is queued. Add one with :queue PASS, or from the pass picker."};

static bool run_pipeline(Ui *ui, const Invocation *call G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED) {
    views_close_named(ui, pipeline_view.name);
    list_attach(view_push(ui, &pipeline_view, NULL), &pipeline_list);
    return true;
}

static bool run_queue(Ui *ui, const Invocation *call, GError **error) {
    const char *spec = call->argc ? call->text : picker_current(ui);
    if (!spec)
        return fail(error, "name the pass to queue: :passes lists them");
    if (call->argc && !pass_find(call->argv[0], error))
        return false;
    g_ptr_array_add(ui->queue, g_strdup(spec));
    g_autofree char *key = keys_describe(ui, "advance");
    ui_message(ui, STYLE_PLAIN, "%s is number %u in the pipeline; %s runs the next pass.", spec,
               ui->queue->len, key);
    return true;
}

static bool run_unqueue(Ui *ui, const Invocation *call, GError **error) {
    guint64 number = ui->queue->len;
    Row row;
    if (number == 0)
        return fail(error, "no pass is queued");
    if (view_top(ui)->type == &pipeline_view && list_cursor(view_top(ui)->list, &row))
        number = (guint64)row.index + 1;
    if (call->argc &&
        !g_ascii_string_to_unsigned(call->argv[0], 10, 1, ui->queue->len, &number, error))
        return false;
    g_ptr_array_remove_index(ui->queue, (guint)number - 1);
    return true;
}

/* The pipeline stays behind its passes, for the rounds after the first. */
static bool run_unpack(Ui *ui, const Invocation *call, GError **error) {
    Row row = {0};
    if (view_top(ui)->type == &pipeline_view)
        list_cursor(view_top(ui)->list, &row);
    const char *named = call->argc ? call->argv[0] : picker_current(ui);
    const char *spec = named                        ? named
                       : row.index < ui->queue->len ? ui->queue->pdata[row.index]
                                                    : "simplify";
    const Pass *pass = pass_find_listed(spec);
    if (!pass || !pass->stages)
        return fail(error,
                    "only a pipeline without options, such as simplify, has passes to unpack");
    if (named || ui->queue->len == 0) {
        row.index = ui->queue->len;
        g_ptr_array_add(ui->queue, g_strdup(pass->name));
    }
    for (const char *const *stage = pass->stages; *stage; stage++)
        g_ptr_array_insert(ui->queue, (int)row.index++, g_strdup(*stage));
    return run_pipeline(ui, call, error);
}

/* A pass that fails stays at the head. */
static bool run_advance(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    if (ui->queue->len == 0)
        return fail(error, "no pass is queued: :queue PASS adds one");
    g_autofree char *line = g_strconcat("pass ", ui->queue->pdata[0], NULL);
    if (!shell_run(ui, line, error))
        return false;
    g_ptr_array_remove_index(ui->queue, 0);
    return true;
}

void pipeline_commands_register(void) {
    static UiCommand commands[] = {
        {run_pipeline, {"pipeline", "", "Show the queued passes"}},
        {run_queue,
         {"queue", "[PASS]", "Add a pass to the pipeline", .max_args = -1,
          .complete = {COMPLETE_PASS, COMPLETE_PASS, COMPLETE_PASS}}},
        {run_unqueue, {"unqueue", "[N]", "Take a pass out of the pipeline", .max_args = 1}},
        {run_unpack,
         {"unpack", "[PASS]", "Queue the passes that simplify is made of", .max_args = 1,
          .complete = {COMPLETE_PASS}}},
        {run_advance, {"advance", "", "Run the pipeline's next pass"}},
        {NULL},
    };
    shell_register(commands);
}
