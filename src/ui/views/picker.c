#include "ui/views/picker.h"

#include "base/progress.h"
#include "pass/registry.h"
#include "pass/runner.h"
#include "ui/parts/list.h"
#include "ui/parts/prompt.h"
#include "ui/parts/shell.h"
#include "ui/views/views.h"

enum { NAME_COLUMN = 28, COUNT_COLUMN = 14 };

/* By name, since a reload replaces the scripted passes. */
typedef struct {
    char *name, *summary;
    bool needs_options;
    PassResult *preview; /* both NULL until it has been tried */
    GError *error;
} Choice;

static void forget_preview(Choice *choice) {
    g_clear_pointer(&choice->preview, pass_result_free);
    g_clear_error(&choice->error);
}

static void choice_free(void *data) {
    Choice *choice = data;
    forget_preview(choice);
    g_free(choice->name);
    g_free(choice->summary);
    g_free(choice);
}

static Choice *choice_at(const View *view, gint64 index) {
    const GPtrArray *choices = view->state;
    return choices->pdata[index];
}

static gint64 count(View *view) {
    const GPtrArray *choices = view->state;
    return choices->len;
}

void picker_add_counts(Line *line, guint added, guint removed, guint modified) {
    if (added)
        line_addf(line, STYLE_ADDED, "+%u ", added);
    if (removed)
        line_addf(line, STYLE_REMOVED, "-%u ", removed);
    if (modified)
        line_addf(line, STYLE_CHANGED, "~%u ", modified);
    if (!added && !removed && !modified)
        line_add(line, STYLE_CHANGED, "ranges ");
}

static void header(View *view G_GNUC_UNUSED, Line *line) {
    line_addf(line, STYLE_HEADING, " %-*s  %-*s%s", NAME_COLUMN, "PASS", COUNT_COLUMN,
              "WOULD CHANGE", "SUMMARY");
}

static void render(View *view, Row row, Line *line) {
    const Choice *choice = choice_at(view, row.index);
    const PassResult *preview = choice->preview;
    line_add(line, STYLE_PLAIN, " ");
    line_add_cell(line, preview && preview->changed ? STYLE_HEADING : STYLE_PLAIN, choice->name,
                  NAME_COLUMN);
    int end = line->width + COUNT_COLUMN;
    if (choice->needs_options)
        line_add(line, STYLE_FAINT, "needs options");
    else if (choice->error)
        line_add(line, STYLE_FAINT, "refuses");
    else if (!preview)
        line_add(line, STYLE_FAINT, "counting");
    else if (preview->changed)
        picker_add_counts(line, preview->added, preview->removed, preview->modified);
    else
        line_add(line, STYLE_FAINT, "nothing");
    line_pad(line, end);
    line_add(line, STYLE_PLAIN, choice->summary);
    if (view->list->scroll_x == 0)
        line_cut(line, view->list->area.width - 1);
}

void picker_add_options(GPtrArray *lines, const char *name, int width) {
    const Pass *pass = pass_find_listed(name);
    for (const PassOption *option = pass ? pass->options : NULL; option && option->name; option++) {
        g_autoptr(Line) line = line_new();
        g_autofree char *type = g_ascii_strup(option_type_name(option->type), -1);
        line_addf(line, STYLE_KEY, "  %s=%s", option->name,
                  option->default_text && *option->default_text ? option->default_text : type);
        line_addf(line, STYLE_PLAIN, "  %s%s", option->required ? "(required) " : "",
                  option->help ? option->help : "");
        lines_add_wrapped(lines, line, width, 6);
    }
}

static void detail(View *view, Row row, GPtrArray *lines, int width) {
    const Choice *choice = choice_at(view, row.index);
    line_add(lines_add(lines), STYLE_HEADING, choice->name);
    lines_add_text(lines, STYLE_PLAIN, choice->summary, width, 0);
    picker_add_options(lines, choice->name, width);
    if (choice->error)
        lines_add_text(lines, STYLE_WARNING, choice->error->message, width, 2);
    for (guint i = 0; choice->preview && i < MIN(choice->preview->notes->len, 50); i++)
        lines_add_text(lines, STYLE_NOTE, choice->preview->notes->pdata[i], width, 2);
}

/* From the cursor on, so that a slow pass holds up no other that the user looks at. */
static bool preview_one(View *view) {
    Row row;
    if (!list_cursor(view->list, &row))
        return false;
    for (gint64 i = 0; i < count(view); i++) {
        Choice *choice = choice_at(view, (row.index + i) % count(view));
        if (choice->needs_options || choice->preview || choice->error)
            continue;
        choice->preview = pass_preview(view->session->model, choice->name, &choice->error);
        if (progress_is_interrupted())
            forget_preview(choice);
        return true;
    }
    return false;
}

/* Once a pass has run, closing its drawing leads back to the graph. */
static bool refresh(View *view G_GNUC_UNUSED) {
    return false;
}

static void prompt_for_options(Ui *ui, const char *name) {
    g_autofree char *line = g_strdup_printf("pass %s ", name);
    prompt_open(ui->prompt, PROMPT_COMMAND, line);
}

static bool run_choice(View *view, GError **error) {
    Row row;
    if (!list_cursor(view->list, &row))
        return true;
    const Choice *choice = choice_at(view, row.index);
    if (choice->needs_options) {
        prompt_for_options(view->ui, choice->name);
        return true;
    }
    g_autofree char *line = g_strconcat("pass ", choice->name, NULL);
    return shell_run(view->ui, line, error);
}

static void title(View *view G_GNUC_UNUSED, Line *line) {
    line_add(line, STYLE_PLAIN, "passes");
}

static void close_picker(View *view) {
    g_ptr_array_unref(view->state);
}

static const Hint hints[] = {{"run", {"open"}},          {"with options", {"options"}},
                             {"step through", {"step"}}, {"queue", {"queue"}},
                             {"close", {"close"}},       {"search", {"search"}},
                             {"pipeline", {"pipeline"}}, {NULL}};
static const ViewType picker_view = {"passes",
                                     hints,
                                     .title = title,
                                     .refresh = refresh,
                                     .open = run_choice,
                                     .idle = preview_one,
                                     .close = close_picker};
static const ListType picker_list = {render, count, .header = header, .detail = detail};

const char *picker_current(const Ui *ui) {
    const View *view = view_top(ui);
    Row row;
    if (view->type != &picker_view || !list_cursor(view->list, &row))
        return NULL;
    return choice_at(view, row.index)->name;
}

static bool run_passes(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    g_autoptr(GPtrArray) passes = pass_list();
    GPtrArray *choices = g_ptr_array_new_with_free_func(choice_free);
    for (guint i = 0; i < passes->len; i++) {
        const Pass *pass = passes->pdata[i];
        Choice *choice = g_new(Choice, 1);
        *choice = (Choice){g_strdup(pass->name), g_strdup(pass->summary ? pass->summary : "")};
        for (const PassOption *option = pass->options; option && option->name; option++)
            choice->needs_options = choice->needs_options || option->required;
        g_ptr_array_add(choices, choice);
    }
    views_close_named(ui, picker_view.name);
    list_attach(view_push(ui, &picker_view, choices), &picker_list);
    return true;
}

static bool run_options(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    const char *name = picker_current(ui);
    if (!name)
        return fail(error, "no pass is under the cursor: :passes lists them");
    prompt_for_options(ui, name);
    return true;
}

void picker_commands_register(void) {
    static UiCommand commands[] = {
        {run_passes, {"passes", "", "Pick a pass, and see what each would change"}},
        {run_options, {"options", "", "Type options for the pass under the cursor, then run it"}},
        {NULL},
    };
    shell_register(commands);
}
