/* Where the time, the MACs and the bytes go: the dearest first, with bars. */
#include "analysis/cost/cost.h"
#include "command/words.h"
#include "format/profile/profile.h"
#include "ui/parts/menu.h"
#include "ui/parts/places.h"
#include "ui/parts/shell.h"
#include "ui/terminal/terminal.h"
#include "ui/views/views.h"
#include <math.h>

enum { AMOUNT_WIDTH = 11, OP_WIDTH = 15, BAR_WIDTH = 6, LONGEST_BAR = 40, MOST_ROWS = 5000 };

/* They last from one opening to the next. */
static CostGrouping grouping;
static CostColumn sorted = COST_MACS;

static bool is_shown(const Cost *cost, CostColumn column) {
    return column != COST_TIME || cost->profile;
}

static void add_row(Menu *menu, const Cost *cost, const CostRow *row, int name_width,
                    int bar_width) {
    Node *place = row->node ? row->node : row->within;
    Line *line = menu_add_choice(menu, place);
    g_autofree char *count = g_strdup_printf("%u", row->count);
    g_autofree char *name = grouping == COST_BY_NODE && row->within
                                ? g_strconcat(row->within->instruction, " ", row->name, NULL)
                                : g_strdup(row->name);
    line_add_cell(line, row->node ? STYLE_PLAIN : STYLE_FAINT, name, name_width);
    line_add_cell(line, STYLE_OPERATOR,
                  grouping != COST_BY_NODE ? count
                  : row->node              ? node_short_op(row->node)
                                           : "",
                  grouping == COST_BY_NODE ? OP_WIDTH : 5);
    for (CostColumn column = 0; column < COST_COLUMNS; column++) {
        g_autofree char *text = cost_amount_text(column, row->amounts[column]);
        if (is_shown(cost, column))
            line_addf(line, column == sorted ? STYLE_PLAIN : STYLE_FAINT, "%*s",
                      column == COST_MACS ? 6 : AMOUNT_WIDTH,
                      column == COST_MACS && !row->macs ? "?" : text);
    }
    line_add(line, STYLE_PLAIN, " ");
    if (row->amounts[sorted] > 0)
        line_add_bar(line, row->amounts[sorted],
                     g_array_index(cost->rows, CostRow, 0).amounts[sorted], bar_width);
}

static bool fill_cost(Menu *menu, GError **error) {
    static const char *const headings[] = {"TIME", "MACS", "RESULTS", "WEIGHTS"};
    g_autoptr(Cost) cost = cost_of(menu->graph->program, grouping);
    if (cost->rows->len == 0)
        return fail(error, "%s has no operators", cost->program->graph->name);
    sorted = is_shown(cost, sorted) ? sorted : COST_MACS;
    cost_sort(cost, sorted);
    guint count = MIN(cost->rows->len, MOST_ROWS);
    int second = grouping == COST_BY_NODE ? OP_WIDTH : 5, longest = 6;
    int room = terminal_surface().width - second - 13 - AMOUNT_WIDTH * (cost->profile ? 3 : 2);
    for (guint i = 0; i < count; i++)
        longest =
            MAX(longest, (int)MIN(strlen(g_array_index(cost->rows, CostRow, i).name), 60) + 5);
    int name_width = CLAMP(room - BAR_WIDTH, 6, longest);

    g_string_printf(menu->title, "cost by %s, most %s first", cost_groupings[grouping],
                    cost_columns[sorted]);
    g_autoptr(GString) summary = g_string_new(" ");
    cost_append_summary(summary, cost);
    line_add(menu_add_label(menu), STYLE_PLAIN, summary->str);
    Line *heading = menu_add_label(menu);
    line_addf(heading, STYLE_HEADING, " %-*s  %-*s  ", name_width, "NAME", second,
              grouping == COST_BY_NODE ? "OP" : "NODES");
    for (CostColumn column = 0; column < COST_COLUMNS; column++)
        if (is_shown(cost, column))
            line_addf(heading, STYLE_HEADING, "%*s", column == COST_MACS ? 6 : AMOUNT_WIDTH,
                      headings[column]);
    for (guint i = 0; i < count; i++)
        add_row(menu, cost, &g_array_index(cost->rows, CostRow, i), name_width,
                CLAMP(room - name_width, 1, LONGEST_BAR));
    return true;
}

static bool choose_row(Menu *menu, void *choice, GError **error) {
    Node *node = choice;
    if (!node)
        return fail(error, "the runtime made this step of its own; it is no node of the file");
    places_jump(menu->ui, node);
    return true;
}

static bool open_cost(Ui *ui, GError **error) {
    static const Hint hints[] = {{"go there", {"open"}},    {"sort", {"cost sort"}},
                                 {"group", {"cost group"}}, {"profile", {"prompt profile"}},
                                 {"close", {"close"}},      {NULL}};
    static const MenuType type = {"cost", hints, fill_cost, choose_row};
    return menu_open(ui, &type, NULL, error);
}

static bool run_cost(Ui *ui, const Invocation *call, GError **error) {
    static const char *const words[] = {"node",  "op",      "module", "time", "macs",
                                        "bytes", "weights", "group",  "sort", NULL};
    int word = call->argc ? shell_choose(call, words, error) : G_MAXINT;
    bool has_times = ui->session->model->profile != NULL;
    if (word < 0)
        return false;
    if (word == COST_GROUPINGS + COST_TIME && !has_times)
        return fail(error, "there are no times yet: :profile FILE reads them");
    if (word < COST_GROUPINGS)
        grouping = (CostGrouping)word;
    else if (word < COST_GROUPINGS + COST_COLUMNS)
        sorted = (CostColumn)(word - COST_GROUPINGS);
    else if (word == COST_GROUPINGS + COST_COLUMNS)
        grouping = (grouping + 1) % COST_GROUPINGS;
    else if (call->argc)
        sorted = (sorted + 1) % COST_COLUMNS;
    return open_cost(ui, error);
}

static bool run_profile(Ui *ui, const Invocation *call, GError **error) {
    Model *model = ui->session->model;
    const Profile *earlier = model->profile;
    g_autofree char *path = words_expand_path(call->argv[0]);
    if (!profile_attach(model, path, error))
        return false;
    if (model->profile == earlier) {
        session_say(ui->session, "The instructions now have their modules and source lines");
        return true;
    }
    cost_measure(model->profile->program, COST_TIME);
    sorted = COST_TIME;
    if (ui->session->selected->graph->program != model->profile->program)
        places_jump(ui, model->profile->program->graph->first);
    return open_cost(ui, error);
}

void cost_commands_register(void) {
    static UiCommand commands[] = {
        {run_cost,
         {"cost", "[GROUPING|COLUMN|group|sort]", "Show where the MACs, the bytes and the time go",
          .max_args = 1}},
        {run_profile,
         {"profile", "FILE", "Read an ETDump, an ETRecord or ONNX Runtime's profile", .min_args = 1,
          .max_args = 1, .complete = {COMPLETE_PATH}}},
        {NULL},
    };
    shell_register(commands);
}
