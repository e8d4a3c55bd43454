/* What a pipeline did: a row for each run of a pass that changed the model, and then its notes. */
#include "ui/views/stages.h"

#include "ui/parts/list.h"
#include "ui/parts/shell.h"
#include "ui/views/drawing/change_view.h"
#include "ui/views/picker.h"

enum { NAME_COLUMN = 26 };

/* The view closes as soon as another step is the last. */
static const Step *step_of(const View *view) {
    return history_last(view->session->model);
}

static const RewriteSpan *span_at(const View *view, Row row) {
    const GArray *spans = step_of(view)->rewrites;
    return row.index < spans->len ? &g_array_index(spans, RewriteSpan, row.index) : NULL;
}

/* The notes that sum up each pass come first, and the rows above say the same. */
static guint first_note(const Step *step) {
    g_autoptr(GHashTable) stages = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < step->rewrites->len; i++)
        g_hash_table_add(stages, (char *)g_array_index(step->rewrites, RewriteSpan, i).stage.name);
    return MIN(g_hash_table_size(stages), step->notes->len);
}

static gint64 count(View *view) {
    const Step *step = step_of(view);
    return step->rewrites->len + 1 + step->notes->len - first_note(step);
}

static void render(View *view, Row row, Line *line) {
    const Step *step = step_of(view);
    const RewriteSpan *span = span_at(view, row);
    line_add(line, STYLE_PLAIN, " ");
    if (span) {
        line_add_cell(line, STYLE_HEADING, span->stage.name, NAME_COLUMN);
        picker_add_counts(line, span->stage.added, span->stage.removed, span->stage.modified);
    } else if (row.index > step->rewrites->len) {
        line_add(line, STYLE_PLAIN,
                 step->notes->pdata[first_note(step) + row.index - step->rewrites->len - 1]);
    }
}

static bool open_stage(View *view, GError **error) {
    Row row;
    const RewriteSpan *span = list_cursor(view->list, &row) ? span_at(view, row) : NULL;
    if (!span)
        return fail(error, "move to one of the passes at the top, to see what it changed");
    change_view_open(view->ui, step_of(view), span);
    return true;
}

static bool refresh(View *view G_GNUC_UNUSED) {
    return false;
}

static void title(View *view, Line *line) {
    line_add(line, STYLE_PLAIN, shell_step_line(step_of(view)));
}

static const Hint hints[] = {{"what this pass changed", {"open"}},
                             {"undo them all", {"undo"}},
                             {"close", {"close"}},
                             {NULL}};
static const ViewType stages_view = {"stages", hints, .title = title, .refresh = refresh,
                                     .open = open_stage};
static const ListType stages_list = {render, count};

void step_view_open(Ui *ui, const Step *step) {
    views_close_named(ui, stages_view.name);
    if (step->rewrites->len == 0 || !g_array_index(step->rewrites, RewriteSpan, 0).stage.name) {
        change_view_open(ui, step, NULL);
        return;
    }
    list_attach(view_push(ui, &stages_view, NULL), &stages_list);
    /* The rest of the pass's message is in the view. */
    g_ptr_array_set_size(ui->message, (int)MIN(ui->message->len, 1));
}
