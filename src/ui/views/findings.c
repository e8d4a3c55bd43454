/* What `check` finds, as a view and as places to go in the listing. */
#include "analysis/layout/origin.h"
#include "ui/parts/keys.h"
#include "ui/parts/list.h"
#include "ui/parts/pager.h"
#include "ui/parts/places.h"
#include "ui/parts/row.h"
#include "ui/parts/shell.h"
#include "ui/parts/survey.h"
#include "ui/views/views.h"
#include <string.h>

enum { NAME_WIDTH = 12, MEASURED_ROWS = 200 };

static const Finding *finding_at(const View *view, Row row) {
    const GPtrArray *findings = view->state;
    return findings->pdata[row.index];
}

static gint64 count(View *view) {
    const GPtrArray *findings = view->state;
    return findings->len;
}

static const char *place_of(const Node *node) {
    return node->instruction ? node->instruction : node_name(node);
}

static void render(View *view, Row row, Line *line) {
    size_t severities = 0, rules = 0, places = 0;
    for (gint64 i = 0; i < MIN(count(view), MEASURED_ROWS); i++) {
        const Finding *other = finding_at(view, (Row){NULL, i});
        severities = MAX(severities, strlen(severity_name(other->severity)));
        rules = MAX(rules, strlen(other->rule));
        places = MAX(places, strlen(place_of(finding_node(other, view->session->model))));
    }
    const Finding *finding = finding_at(view, row);
    const Node *node = finding_node(finding, view->session->model);
    line_add(line, STYLE_PLAIN, " ");
    line_add_cell(line, severity_style(finding->severity), severity_name(finding->severity),
                  (int)severities);
    line_add_cell(line, STYLE_OPERATOR, finding->rule, (int)rules);
    int end = line->width + (int)MIN(places, NAME_WIDTH);
    row_add_name(line, STYLE_NAME, place_of(node), node, end - line->width);
    line_pad(line, end + 2);
    line_add(line, STYLE_PLAIN, finding->message);
}

static void add_paragraph(GPtrArray *lines, const char *label, const char *text, int width) {
    g_autoptr(Line) line = line_new();
    line_add(line, STYLE_HEADING, label);
    line_add(line, STYLE_PLAIN, text);
    lines_add_wrapped(lines, line, width, 0);
}

static void describe(View *view, Row row, GPtrArray *lines, int width) {
    const Finding *finding = finding_at(view, row);
    const Node *node = finding_node(finding, view->session->model);
    Line *line = lines_add(lines);
    line_add(line, severity_style(finding->severity), finding->rule);
    line_addf(line, STYLE_PLAIN, " at %s %s", node->graph->name, node_name(node));
    if (node->instruction)
        line_addf(line, STYLE_PLAIN, ", instruction %s", node->instruction);
    add_paragraph(lines, "", finding->message, width);
    if (finding->fix)
        add_paragraph(lines, "Fix: ", finding->fix, width);
    if (finding->fix_pass && !view->session->model->read_only) {
        g_autofree char *key = keys_describe(view->ui, "fix");
        line_addf(lines_add(lines), STYLE_KEY, "%s runs :pass %s", key, finding->fix_pass);
    }
    g_autofree char *origin = finding->origin ? origin_describe(finding->origin) : NULL;
    if (origin && !strstr(finding->message, origin))
        add_paragraph(lines, "The layout began at ", origin, width);
}

static void moved(View *view, Row row) {
    Node *node = finding_node(finding_at(view, row), view->session->model);
    if (node->live)
        view->session->selected = node;
}

static void title(View *view, Line *line) {
    g_autofree char *summary = check_summary(view->state);
    line_addf(line, STYLE_PLAIN, "findings: %s", summary);
}

static bool refresh(View *view) {
    GPtrArray *findings = survey_findings(view->ui->survey, NULL);
    if (!findings)
        return false;
    g_ptr_array_unref(view->state);
    view->state = findings;
    return true;
}

/* A rule may have been switched, and the survey has then checked again. */
static bool idle(View *view) {
    if (survey_work(view->ui->survey))
        refresh(view);
    return false;
}

static bool open_finding(View *view, GError **error G_GNUC_UNUSED) {
    Row row;
    if (list_cursor(view->list, &row))
        places_jump(view->ui, finding_node(finding_at(view, row), view->session->model));
    return true;
}

static void close_findings(View *view) {
    g_ptr_array_unref(view->state);
}

static const Hint hints[] = {{"go there", {"open"}},
                             {"apply the fix", {"fix"}},
                             {"in full", {"explain"}},
                             {"close", {"close"}},
                             {"origin", {"origin"}},
                             {"draw", {"draw"}},
                             {NULL}};
static const ViewType findings_view = {
    "findings",           hints,        .title = title,         .refresh = refresh,
    .open = open_finding, .idle = idle, .close = close_findings};
static const ListType findings_list = {render, count, .detail = describe, .moved = moved,
                                       .empty = "No rule has found anything."};

/* The index of the node's first finding, or of its first that a pass can fix; else -1. */
static gint64 find_at(const GPtrArray *findings, const Node *node, bool fixable) {
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding_node(finding, node->graph->model) == node && (!fixable || finding->fix_pass))
            return i;
    }
    return -1;
}

/* The selected node's, unless the user has not moved yet; else the first of the gravest. */
static gint64 first_to_show(const GPtrArray *findings, const Node *selected) {
    gint64 own = selected->previous ? find_at(findings, selected, false) : -1;
    if (own >= 0)
        return own;
    Finding *const *all = (Finding *const *)findings->pdata;
    guint gravest = 0;
    for (guint i = 1; i < findings->len; i++)
        gravest = all[i]->severity > all[gravest]->severity ? i : gravest;
    return gravest;
}

static bool run_findings(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    GPtrArray *findings = survey_findings(ui->survey, error);
    if (!findings)
        return false;
    views_close_named(ui, findings_view.name);
    View *view = view_push(ui, &findings_view, findings);
    view->return_to = ui->session->selected;
    list_attach(view, &findings_list);
    Row row = {NULL, first_to_show(findings, ui->session->selected)};
    if (findings->len) {
        list_go_to(view->list, row);
        moved(view, row);
    }
    return true;
}

static bool run_explain(Ui *ui, const Invocation *call, GError **error) {
    if (view_top(ui)->type != &findings_view && !run_findings(ui, call, error))
        return false;
    Row row;
    if (!list_cursor(view_top(ui)->list, &row))
        return true;
    GPtrArray *lines = lines_new();
    describe(view_top(ui), row, lines, G_MAXINT);
    pager_open(ui, "finding", lines);
    return true;
}

static bool run_fix(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    View *view = view_top(ui);
    bool listed = view->type == &findings_view;
    g_autoptr(GPtrArray) findings =
        listed ? g_ptr_array_ref(view->state) : survey_findings(ui->survey, error);
    if (!findings)
        return false;
    Row row = {NULL, find_at(findings, ui->session->selected, true)};
    if (listed ? !list_cursor(view->list, &row) : row.index < 0)
        return fail(error, "there is no finding here that a pass can fix");
    const Finding *finding = findings->pdata[row.index];
    if (ui->session->model->read_only)
        return fail(error, "%s", ui->session->model->read_only);
    if (!finding->fix_pass)
        return fail(error, "no pass can fix this one%s%s", finding->fix ? ": " : "",
                    finding->fix ? finding->fix : "");
    g_autofree char *line = g_strconcat("pass ", finding->fix_pass, NULL);
    return shell_run(ui, line, error);
}

/* Findings come in execution order, program by program. */
static int compare_places(const Node *a, const Node *b) {
    int programs = a->graph->program->index - b->graph->program->index;
    return programs ? programs : node_compare(a, b);
}

static bool run_finding(Ui *ui, const Invocation *call, GError **error) {
    int backward = shell_choose(call, (const char *const[]){"next", "previous", NULL}, error);
    g_autoptr(GPtrArray) findings = backward < 0 ? NULL : survey_findings(ui->survey, error);
    if (!findings)
        return false;
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[backward ? findings->len - 1 - i : i];
        Node *node = finding_node(finding, ui->session->model);
        int side = compare_places(node, ui->session->selected);
        if (backward ? side < 0 : side > 0) {
            session_jump(ui->session, node);
            ui_message(ui, severity_style(finding->severity), "%s", finding->message);
            return true;
        }
    }
    return fail(error, "there is no finding %s here", backward ? "before" : "after");
}

void findings_commands_register(void) {
    static UiCommand commands[] = {
        {run_findings, {"findings", "", "List what will fail on the device or waste work"}},
        {run_explain, {"explain", "", "Show the finding under the cursor in full"}},
        {run_fix, {"fix", "", "Run the pass that fixes the finding under the cursor"}},
        {run_finding,
         {"finding", "next|previous", "Go to a node with a finding", .min_args = 1, .max_args = 1}},
        {NULL},
    };
    shell_register(commands);
}
