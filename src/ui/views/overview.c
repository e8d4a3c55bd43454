/* The views that sum a model up: its contract, its graphs, its operators. */
#include "analysis/bytes.h"
#include "analysis/statistics.h"
#include "base/printable.h"
#include "command/words.h"
#include "ui/parts/menu.h"
#include "ui/parts/places.h"
#include "ui/parts/shell.h"
#include "ui/views/views.h"
#include <string.h>

static void add_file(Menu *menu, const FileBytes *file) {
    g_autofree char *name = g_path_get_basename(source_path(file->source));
    g_autofree char *size = printable_bytes(file->size);
    menu_add_heading(menu, "%s: %s", name, size);
    for (int kind = BYTE_KINDS - 1; kind >= 0; kind--) {
        if (!file->of_kind[kind])
            continue;
        Line *line = menu_add_label(menu);
        line_addf(line, STYLE_PLAIN, "  %-10s", bytes_kind_name((ByteKind)kind));
        line_add_bytes(line, STYLE_PLAIN, file->of_kind[kind], 10);
        line_add(line, STYLE_PLAIN, "  ");
        line_add_bar(line, (double)file->of_kind[kind], (double)file->size, 40);
    }
}

static void add_contents(Menu *menu) {
    const Model *model = menu->graph->model;
    g_autoptr(GArray) files = bytes_of_files(model);
    g_autoptr(GPtrArray) graphs = graph_with_bodies(menu->graph);
    g_autoptr(GString) text = g_string_new(NULL);
    statistics_append_quantization(text, graphs);
    if (text->len) {
        menu_add_heading(menu, "Quantized");
        line_addf(menu_add_label(menu), STYLE_PLAIN, "  %s", text->str);
    }
    for (guint i = 0; i < files->len; i++)
        add_file(menu, &g_array_index(files, FileBytes, i));
    if (model->test_cases->len)
        menu_add_heading(menu, "Test cases");
    for (guint i = 0; i < model->test_cases->len; i++) {
        test_case_append(g_string_assign(text, "  "),
                         &g_array_index(model->test_cases, TestCase, i));
        line_add(menu_add_label(menu), STYLE_PLAIN, text->str);
    }
}

static bool fill_contract(Menu *menu, GError **error G_GNUC_UNUSED) {
    const Model *model = menu->graph->model;
    guint n_inputs;
    g_autoptr(GArray) rows = contract_rows(menu->graph, &n_inputs);
    line_addf(menu_add_label(menu), STYLE_PLAIN, "A %s file from %s", model->format,
              model->producer ? model->producer : "an unnamed producer");
    for (guint i = 0; i < model->notes->len; i++)
        line_add(menu_add_label(menu), STYLE_NOTE, model->notes->pdata[i]);
    for (guint i = 0; i < rows->len; i++) {
        if (i == 0 || i == n_inputs)
            menu_add_heading(menu, i < n_inputs ? "Inputs" : "Outputs");
        menu_add_row(menu, g_array_index(rows, TableRow, i));
    }
    g_autoptr(Line) ranges = line_new();
    contract_add_ranges(ranges, rows);
    const char *const *guards = menu->graph->program->guards;
    if (ranges->width || (guards && *guards))
        menu_add_heading(menu, "Conditions");
    if (ranges->width)
        line_addf(menu_add_label(menu), STYLE_PLAIN, "  %s", ranges->text->str);
    for (; guards && *guards; guards++)
        line_addf(menu_add_label(menu), STYLE_PLAIN, "  %s", *guards);
    add_contents(menu);
    return true;
}

static bool run_contract(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    static const MenuType type = {"contract", .fill = fill_contract};
    return menu_open(ui, &type, NULL, error);
}

static void add_graph(Menu *menu, Graph *graph) {
    const Node *selected = menu->ui->session->selected;
    Line *line = menu_add_choice(menu, graph);
    line_pad(line, 2 * MIN(graph->depth, 8));
    line_add(line, graph->owner ? STYLE_PLAIN : STYLE_MODULE, graph->name);
    line_pad(line, MAX(32, line->width + 1));
    line_addf(line, STYLE_PLAIN, "%7u node%s", graph->n_nodes, plural(graph->n_nodes));
    if (graph->owner)
        line_addf(line, STYLE_FAINT, "  in %s (%s)", node_name(graph->owner),
                  node_short_op(graph->owner));
    if (graph == (selected->n_bodies ? selected->bodies[0] : selected->graph))
        menu_start_here(menu);
}

static bool fill_graphs(Menu *menu, GError **error G_GNUC_UNUSED) {
    const Model *model = menu->graph->model;
    g_string_assign(menu->title, "programs and their graphs");
    for (guint i = 0; i < model->programs->len; i++) {
        g_autoptr(GPtrArray) graphs = graph_with_bodies(model_program(model, i)->graph);
        for (guint j = 0; j < graphs->len; j++)
            add_graph(menu, graphs->pdata[j]);
    }
    return true;
}

static bool choose_graph(Menu *menu, void *graph, GError **error G_GNUC_UNUSED) {
    places_jump(menu->ui, ((Graph *)graph)->first);
    return true;
}

static bool run_graphs(Ui *ui, const Invocation *call, GError **error) {
    static const Hint hints[] = {{"go there", {"open"}}, {"close", {"close"}}, {NULL}};
    static const MenuType type = {"graphs", hints, fill_graphs, choose_graph};
    if (call->argc == 0)
        return menu_open(ui, &type, NULL, error);
    const Graph *graph = model_find_graph(ui->session->model, call->argv[0]);
    if (!graph)
        return fail(error, "there is no graph '%s': :graphs alone lists them", call->argv[0]);
    places_jump(ui, graph->first);
    return true;
}

static bool fill_operators(Menu *menu, GError **error) {
    g_autoptr(GArray) counts = statistics_of_operators(menu->graph);
    if (counts->len == 0)
        return fail(error, "%s has no operators", menu->graph->name);
    g_string_printf(menu->title, "%u operator%s in %s", counts->len, plural(counts->len),
                    menu->graph->name);
    int width = 8;
    for (guint i = 0; i < counts->len; i++)
        width = MAX(width, (int)MIN(strlen(g_array_index(counts, OperatorCount, i).op), 42));
    line_addf(menu_add_label(menu), STYLE_HEADING, " %-*s  %10s %6s", width, "OPERATOR", "RESULTS",
              "COUNT");
    for (guint i = 0; i < counts->len; i++) {
        const OperatorCount *entry = &g_array_index(counts, OperatorCount, i);
        Line *line = menu_add_choice(menu, (void *)entry->op);
        line_add_cell(line, STYLE_OPERATOR, entry->op, width);
        line_add_bytes(line, STYLE_FAINT, entry->result_bytes, 10);
        line_addf(line, STYLE_PLAIN, " %6u ", entry->count);
        line_add_bar(line, entry->count, g_array_index(counts, OperatorCount, 0).count, 56 - width);
    }
    return true;
}

static bool choose_operator(Menu *menu, void *op, GError **error) {
    g_autofree char *word = words_quote(op);
    g_autofree char *line = g_strconcat("filter op=", word, NULL);
    return shell_run(menu->ui, line, error);
}

static bool run_operators(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    static const Hint hints[] = {
        {"list its nodes", {"open"}}, {"search", {"search"}}, {"close", {"close"}}, {NULL}};
    static const MenuType type = {"operators", hints, fill_operators, choose_operator};
    return menu_open(ui, &type, NULL, error);
}

void overview_commands_register(void) {
    static UiCommand commands[] = {
        {run_contract,
         {"contract", "", "List the inputs, outputs and conditions, and the file's bytes"}},
        {run_graphs,
         {"graphs", "[GRAPH]", "List the programs and subgraphs, or go to one", .max_args = 1}},
        {run_operators, {"operators", "", "Show a histogram of the graph's operators"}},
        {NULL},
    };
    shell_register(commands);
}
