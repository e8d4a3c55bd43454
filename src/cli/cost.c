#include "analysis/cost/cost.h"
#include "base/printable.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/table.h"
#include "format/profile/profile.h"
#include <inttypes.h>
#include <math.h>

enum { MOST_ROWS = 20, LONGEST_FORMULA = 80 };

static char *grouping_name, *column_name, *graph_name, **profiles, **inputs;
static gboolean wants_all;

static void json_amount(const char *key, double amount) {
    json_sym(key, isnan(amount) ? NULL : sym_int((int64_t)MIN(amount, 0x1p62)));
}

/* With --input, what the sizes make of it. */
static Sym settled(const Cost *cost, Sym macs) {
    int64_t number;
    return inputs && macs && range_example(cost->program->ranges, macs, &number) ? sym_int(number)
                                                                                 : macs;
}

static void json_row(const Cost *cost, const CostRow *row, CostGrouping grouping) {
    const Node *node = row->node;
    json_begin_object(NULL);
    json_string("name", row->name);
    if (grouping == COST_BY_NODE) {
        g_autofree char *graph = node ? graph_path(node->graph) : NULL;
        json_string("graph", graph);
        json_string("instruction", node ? node->instruction : NULL);
        json_string("within", row->within ? row->within->instruction : NULL);
        json_string("op", node ? node->op : NULL);
        json_string("module", node && node->module ? node->module->path : NULL);
        json_string("source", node ? node->source : NULL);
        json_string("event", row->event);
    } else {
        json_int("count", row->count);
    }
    json_sym("macs", settled(cost, row->macs));
    json_int("parameters", (int64_t)row->parameters);
    json_amount("bytes", row->amounts[COST_BYTES]);
    json_amount("weight_bytes", row->amounts[COST_WEIGHTS]);
    json_double("ms", row->amounts[COST_TIME]);
    json_end_object();
}

static void print_json(const Cost *cost, CostGrouping grouping) {
    json_begin_object(NULL);
    json_string("graph", cost->program->graph->name);
    json_int("parameters", (int64_t)cost->parameters);
    json_sym("macs", settled(cost, cost->macs));
    json_int("uncounted", cost->n_uncounted);
    json_double("ms", cost->totals[COST_TIME]);
    json_sym("runs", cost->profile ? sym_int(cost->profile->n_runs) : NULL);
    json_begin_array("rows");
    for (guint i = 0; i < cost->rows->len; i++)
        json_row(cost, &g_array_index(cost->rows, CostRow, i), grouping);
    json_end_array();
    json_end_object();
}

static void add_row(Table *table, const Cost *cost, const CostRow *row, CostGrouping grouping,
                    CostColumn sorted) {
    g_autoptr(GString) cell = g_string_new(NULL);
    const Node *place = row->within ? row->within : row->node;
    double share = 100 * row->amounts[sorted] / cost->totals[sorted];
    table_add(table, grouping == COST_BY_NODE && place ? place->instruction : NULL);
    table_add(table, row->name);
    if (grouping != COST_BY_NODE)
        g_string_printf(cell, "%u", row->count);
    else if (row->node)
        g_string_assign(cell, node_short_op(row->node));
    table_take(table, cell);
    for (CostColumn column = 0; column < COST_COLUMNS; column++) {
        g_autofree char *text = cost_amount_text(column, row->amounts[column]);
        table_add(table, column == COST_MACS && !row->macs ? "?" : text);
    }
    if (share > 0)
        g_string_printf(cell, "%.1f%%", share);
    table_take(table, cell);
    table_add(table, grouping == COST_BY_NODE && row->node && row->node->module
                         ? row->node->module->path
                         : NULL);
}

static void print_text(const Cost *cost, CostGrouping grouping, CostColumn sorted) {
    const char *headings[] = {"AT",      "NAME",  grouping == COST_BY_NODE ? "OP" : "NODES",
                              "TIME",    "MACS",  "RESULTS",
                              "WEIGHTS", "SHARE", "MODULE"};
    g_autoptr(Table) table = table_new(G_N_ELEMENTS(headings));
    g_autoptr(GString) summary = g_string_new(NULL);
    g_autofree char *exact = cost->macs ? sym_to_string(settled(cost, cost->macs)) : NULL;
    if (exact && strlen(exact) > LONGEST_FORMULA && !wants_all)
        g_clear_pointer(&exact, g_free);
    guint shown = wants_all ? cost->rows->len : MIN(cost->rows->len, MOST_ROWS);
    cost_append_summary(summary, cost);
    cli_line("%s: %s", cost->program->graph->name, summary->str);
    cli_line("  exactly %" PRIu64 " parameters%s%s%s", cost->parameters, exact ? " and " : "",
             exact ? exact : "", exact ? " MACs" : "");
    if (!inputs && sym_is_dynamic(cost->macs))
        cli_line("  the sizes are dynamic: --input NAME=SIZES sets them");
    if (cost->n_uncounted)
        cli_line("  the MACs of %u node%s, marked ?, are not known", cost->n_uncounted,
                 plural(cost->n_uncounted));
    if (cost->profile)
        cli_line("  times are medians of %u run%s", cost->profile->n_runs,
                 plural(cost->profile->n_runs));
    for (guint i = 0; i < shown; i++)
        add_row(table, cost, &g_array_index(cost->rows, CostRow, i), grouping, sorted);
    cli_line("%s", "");
    table_print(table, "", headings);
    if (shown < cost->rows->len)
        cli_line("... %u more (--all lists them)", cost->rows->len - shown);
}

/* `otherwise` if none was given; -1 if it is none of them. */
static int choose(const char *option, const char *given, const char *const *words, int otherwise,
                  GError **error) {
    for (int i = 0; given && words[i]; i++)
        if (g_ascii_strcasecmp(given, words[i]) == 0)
            return i;
    if (!given)
        return otherwise;
    g_autofree char *all = g_strjoinv(", ", (char **)words);
    fail(error, "--%s takes one of %s, and not '%s'", option, all, given);
    return -1;
}

/* Makes an input's sizes the example sizes. */
static bool take_sizes(Program *program, const char *given, GError **error) {
    const char *equals = strrchr(given, '=');
    g_autofree char *name = g_strstrip(g_strndup(given, equals ? (gsize)(equals - given) : 0));
    const Value *input = graph_find_value(program->graph, name);
    if (!input || input->kind != VALUE_INPUT)
        return fail(
            error,
            "--input %s names no input; it takes NAME=SIZES, and `dimscope info` lists the names",
            given);
    g_auto(GStrv) sizes = g_regex_split_simple("\\s*[,x]\\s*", equals + 1, G_REGEX_RAW, 0);
    const Type *type = type_shown(input->type);
    bool fits = (int)g_strv_length(sizes) == type->rank;
    for (int i = 0; fits && i < type->rank; i++) {
        Sym size = type->sizes[i];
        Range range = range_of(program->ranges, size);
        int64_t now;
        fits =
            g_ascii_string_to_signed(g_strstrip(sizes[i]), 10, 0, G_MAXINT32, &range.example, NULL);
        range.has_example = true;
        if (fits && size && size->kind == SYM_SYMBOL)
            ranges_set(program->ranges, size, &range);
        fits =
            fits && (!size || (range_example(program->ranges, size, &now) && now == range.example));
    }
    g_autofree char *wanted = type_to_string(type);
    return fits || fail(error, "--input %s does not fit %s, which is %s", given, name, wanted);
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Model) model = cli_open(operands[0], error);
    if (!model)
        return EXIT_TROUBLE;
    for (char **path = profiles; path && *path; path++)
        if (!profile_attach(model, *path, error))
            return EXIT_TROUBLE;
    int grouping = choose("by", grouping_name, cost_groupings, COST_BY_NODE, error);
    int column = grouping < 0 ? -1
                              : choose("sort", column_name, cost_columns,
                                       model->profile ? COST_TIME : COST_MACS, error);
    const Graph *graph =
        graph_name ? model_find_graph(model, graph_name) : cost_main_program(model)->graph;
    if (column < 0 || (!graph && !fail(error, "%s has no graph '%s'; `dimscope info` lists them",
                                       model->path, graph_name)))
        return EXIT_TROUBLE;
    for (char **input = inputs; input && *input; input++)
        if (!take_sizes(graph->program, *input, error))
            return EXIT_TROUBLE;
    g_autoptr(Cost) cost = cost_of(graph->program, (CostGrouping)grouping);
    if (!json || column_name)
        cost_sort(cost, (CostColumn)column);
    if (json)
        print_json(cost, (CostGrouping)grouping);
    else
        print_text(cost, (CostGrouping)grouping, (CostColumn)column);
    return EXIT_FINE;
}

static const GOptionEntry options[] = {
    {"by", 0, 0, G_OPTION_ARG_STRING, &grouping_name, "One row for each node, op or module",
     "WHAT"},
    {"profile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &profiles,
     "Add an ETDump, an ETRecord or ONNX Runtime's profile", "FILE"},
    {"input", 0, 0, G_OPTION_ARG_STRING_ARRAY, &inputs, "Count at these sizes of a dynamic input",
     "NAME=SIZES"},
    {"sort", 0, 0, G_OPTION_ARG_STRING, &column_name, "By time, macs, bytes or weights", "WHAT"},
    {"graph", 0, 0, G_OPTION_ARG_STRING, &graph_name, "This program or method, and not the first",
     "NAME"},
    {"all", 'a', 0, G_OPTION_ARG_NONE, &wants_all, "List every row, and not only the dearest"},
    {NULL},
};

const Subcommand cost_subcommand = {
    .name = "cost",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "Show parameters, MACs and bytes and, with a profile, time",
    .examples = "dimscope cost model.onnx --by op\n"
                "dimscope cost model.pte --profile run.etdp --profile model.etrecord --by module",
    .options = options,
    .takes_json = true,
    .run = run,
};
