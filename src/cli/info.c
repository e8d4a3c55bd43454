#include "analysis/bytes.h"
#include "analysis/cost/cost.h"
#include "analysis/partitions.h"
#include "analysis/statistics.h"
#include "base/printable.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/table.h"
#include "ops/runtime.h"
#include <string.h>

/* Of one list, unless all are asked for. */
enum { MOST_PORTS = 12, MOST_GUARDS = 3, MOST_OPERATORS = 24, MOST_CASES = 4 };

static gboolean wants_all;

/* Those that the inputs mention; with `all`, first every one that has a range. */
static GPtrArray *symbols_of(const Program *program, bool all) {
    GPtrArray *symbols = all ? ranges_keys(program->ranges) : g_ptr_array_new();
    g_autoptr(GPtrArray) inputs = graph_inputs(program->graph);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < inputs->len; i++) {
        g_ptr_array_set_size(own, 0);
        type_collect_symbols(((Value *)inputs->pdata[i])->type, own);
        for (guint k = 0; k < own->len; k++)
            if (!(all && ranges_find(program->ranges, own->pdata[k])) &&
                g_hash_table_add(seen, own->pdata[k]))
                g_ptr_array_add(symbols, own->pdata[k]);
    }
    return symbols;
}

static char *output_name(const NamedArg *output) {
    GString *name = g_string_new(output->name);
    if (name->len == 0)
        arg_append(name, &output->arg);
    return g_string_free(name, FALSE);
}

static void json_symbols(const Program *program, GHashTable *listed) {
    g_autoptr(GPtrArray) symbols = symbols_of(program, true);
    for (guint i = 0; i < symbols->len; i++) {
        if (listed && !g_hash_table_add(listed, symbols->pdata[i]))
            continue;
        const Range *range = ranges_find(program->ranges, symbols->pdata[i]);
        g_autofree char *name = sym_to_string(symbols->pdata[i]);
        json_begin_object(name);
        json_sym("min", range && range->min != RANGE_NO_MIN ? sym_int(range->min) : NULL);
        json_sym("max", range && range->max != RANGE_NO_MAX ? sym_int(range->max) : NULL);
        json_end_object();
    }
}

static void json_interface(const Graph *graph) {
    g_autoptr(GPtrArray) inputs = graph_inputs(graph);
    json_begin_array("inputs");
    for (guint i = 0; i < inputs->len; i++)
        json_string(NULL, ((Value *)inputs->pdata[i])->name);
    json_end_array();
    json_begin_array("outputs");
    for (int i = 0; i < graph->output->n_args; i++) {
        g_autofree char *name = output_name(&graph->output->args[i]);
        if (graph->output->args[i].role == ROLE_USER_OUTPUT)
            json_string(NULL, name);
    }
    json_end_array();
    if (graph->parent)
        return;
    json_begin_object("symbols");
    json_symbols(graph->program, NULL);
    json_end_object();
    json_begin_array("guards");
    for (const char *const *guard = graph->program->guards; guard && *guard; guard++)
        json_string(NULL, *guard);
    json_end_array();
}

static void json_graph(Graph *graph) {
    g_autofree char *path = graph_path(graph);
    g_autoptr(GArray) ops = statistics_of_operators(graph);
    guint n_weights;
    uint64_t bytes = bytes_of_weights(&graph, 1, &n_weights);
    json_begin_object(NULL);
    json_string("name", path);
    json_interface(graph);
    json_begin_object("ops");
    for (guint i = 0; i < ops->len; i++)
        json_int(g_array_index(ops, OperatorCount, i).op,
                 g_array_index(ops, OperatorCount, i).count);
    json_end_object();
    json_int("weights", n_weights);
    json_int("weight_bytes", (int64_t)bytes);
    json_bool("delegated", runtime_is_delegated(graph));
    if (!graph->parent) {
        json_int("parameters", (int64_t)cost_parameters(graph->program));
        json_begin_array("delegates");
        cli_json_partitions(graph);
        json_end_array();
    }
    json_end_object();
}

static void json_files(const Model *model) {
    g_autoptr(GArray) files = bytes_of_files(model);
    json_begin_array("files");
    for (guint i = 0; i < files->len; i++) {
        const FileBytes *file = &g_array_index(files, FileBytes, i);
        json_begin_object(NULL);
        json_string("path", source_path(file->source));
        json_int("size", (int64_t)file->size);
        json_begin_object("bytes");
        for (ByteKind kind = 0; kind < BYTE_KINDS; kind++)
            json_int(bytes_kind_name(kind), (int64_t)file->of_kind[kind]);
        json_end_object();
        json_end_object();
    }
    json_end_array();
}

static void json_literals(const char *key, const Arg *list) {
    json_begin_array(key);
    for (int i = 0; i < list->list.count; i++) {
        const Arg *item = &list->list.items[i];
        if (item->kind != ARG_TENSOR) {
            json_sym(NULL, arg_as_sym(item));
            continue;
        }
        json_begin_object(NULL);
        json_string("dtype", dtype_name(item->tensor.type->dtype));
        json_begin_array("shape");
        for (int axis = 0; axis < item->tensor.type->rank; axis++)
            json_sym(NULL, item->tensor.type->sizes[axis]);
        json_end_array();
        json_end_object();
    }
    json_end_array();
}

static void json_test_cases(const Model *model) {
    json_begin_array("test_cases");
    for (guint i = 0; i < model->test_cases->len; i++) {
        const TestCase *test = &g_array_index(model->test_cases, TestCase, i);
        json_begin_object(NULL);
        json_string("graph", test->program);
        json_literals("inputs", &test->inputs);
        json_literals("outputs", &test->outputs);
        json_end_object();
    }
    json_end_array();
}

static void json_model(const Model *model) {
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    int opset = model_program(model, 0)->opset;
    guint n_weights;
    json_begin_object(NULL);
    json_string("format", model->format);
    json_string("producer", model->producer);
    json_sym("opset", opset ? sym_int(opset) : NULL);
    json_strings("notes", model->notes);
    json_begin_object("symbols");
    for (guint i = 0; i < model->programs->len; i++)
        json_symbols(model_program(model, i), listed);
    json_end_object();
    json_begin_array("graphs");
    for (guint i = 0; i < graphs->len; i++)
        json_graph(graphs->pdata[i]);
    json_end_array();
    json_int("weight_bytes",
             (int64_t)bytes_of_weights((Graph **)graphs->pdata, graphs->len, &n_weights));
    json_files(model);
    json_test_cases(model);
    json_end_object();
}

/* A last line that says "1 more" would take as much room as that one. */
static guint how_many(guint count, guint most) {
    return wants_all || count <= most + 1 ? count : most;
}

static void print_rest(guint rest, const char *what) {
    if (rest)
        cli_line("  ...     %u more %s (--all lists them)", rest, what);
}

static void add_port(Table *table, const char *role, const char *name, const Value *value) {
    g_autoptr(GString) cell = g_string_new(NULL);
    table_add(table, role);
    table_add(table, name);
    if (value)
        type_append(cell, value->type);
    table_take(table, cell);
    if (value)
        type_append_layout(cell, value->type, value_ranges(value));
    if (value && value->type->bounded)
        g_string_append(cell, ", dynamic up to these sizes");
    table_take(table, cell);
}

static void print_interface(const Graph *graph) {
    g_autoptr(Table) table = table_new(4);
    g_autoptr(GPtrArray) inputs = graph_inputs(graph);
    guint n_outputs = (guint)graph->output->n_args;
    guint inputs_shown = how_many(inputs->len, MOST_PORTS);
    guint outputs_shown = how_many(n_outputs, MOST_PORTS);
    for (guint i = 0; i < inputs_shown; i++)
        add_port(table, "input", ((Value *)inputs->pdata[i])->name, inputs->pdata[i]);
    for (guint i = 0; i < outputs_shown; i++) {
        const NamedArg *output = &graph->output->args[i];
        g_autofree char *name = output_name(output);
        add_port(table, output->target ? "writes" : "output",
                 output->target ? output->target->name : name, arg_as_value(&output->arg));
    }
    table_print(table, "  ", NULL);
    print_rest(inputs->len - inputs_shown, "inputs");
    print_rest(n_outputs - outputs_shown, "outputs");
}

static void print_symbols(const Program *program) {
    g_autoptr(GPtrArray) symbols = symbols_of(program, wants_all);
    guint shown = how_many(symbols->len, MOST_PORTS);
    for (guint i = 0; i < shown; i++) {
        const Range *range = ranges_find(program->ranges, symbols->pdata[i]);
        g_autoptr(GString) line = g_string_new(NULL);
        range_describe(line, symbols->pdata[i],
                       range ? *range : (Range){RANGE_NO_MIN, RANGE_NO_MAX});
        if (range && range->has_example)
            g_string_append_printf(line, ", exported at %" G_GINT64_FORMAT, range->example);
        cli_line("  symbol  %s", line->str);
    }
    print_rest(symbols->len - shown, "symbols");
}

/* In the file's own words only when all are asked for: those are Python, on PyTorch's names. */
static void print_guards(const Program *program) {
    guint n_shown = 0, n_guards = 0;
    for (; program->guards && program->guards[n_guards]; n_guards++) {
        Sym condition = program->guard_conditions ? program->guard_conditions[n_guards] : NULL;
        g_autofree char *text = sym_is_dynamic(condition) ? sym_to_string(condition) : NULL;
        if (!wants_all && (!text || n_shown == MOST_GUARDS || strlen(text) > 64))
            continue;
        cli_line("  guard   %s", text ? text : program->guards[n_guards]);
        n_shown++;
    }
    if (n_guards > n_shown)
        cli_line("  guards  %u%s, on the sizes of the inputs (--all lists them)",
                 n_guards - n_shown, n_shown ? " more" : "");
}

static void print_quantization(const GPtrArray *graphs) {
    g_autoptr(GString) line = g_string_new(NULL);
    statistics_append_quantization(line, graphs);
    if (line->len)
        cli_line("  quantized: %s", line->str);
}

static void print_delegation(const Graph *graph) {
    g_autoptr(GString) line = g_string_new(NULL);
    partitions_append_summary(line, graph);
    if (line->len)
        cli_line("  delegated: %s", line->str);
}

static void print_operators(const GArray *counts) {
    guint shown = how_many(counts->len, MOST_OPERATORS);
    for (guint i = 0; i < shown; i++)
        cli_line("  %6u  %s", g_array_index(counts, OperatorCount, i).count,
                 g_array_index(counts, OperatorCount, i).op);
    print_rest(counts->len - shown, "kinds");
}

/* With its bodies, unless each is to have its own part. */
static void print_graph(Graph *graph) {
    g_autoptr(GPtrArray) graphs = graph_with_bodies(graph);
    g_ptr_array_set_size(graphs, wants_all ? 1 : (int)graphs->len);
    Graph **list = (Graph **)graphs->pdata;
    g_autoptr(GArray) own = statistics_of_work(list, 1);
    g_autoptr(GArray) inner = statistics_of_work(list + 1, graphs->len - 1);
    guint n_weights, n_operators = 0;
    g_autofree char *bytes = printable_bytes(bytes_of_weights(list, graphs->len, &n_weights));
    g_autofree char *path = graph_path(graph);
    g_autofree char *parameters =
        cost_amount_text(COST_MACS, graph->parent ? 0 : (double)cost_parameters(graph->program));
    for (guint i = 0; i < own->len; i++)
        n_operators += g_array_index(own, OperatorCount, i).count;

    cli_line("%s", "");
    cli_line("%s: %u operator%s, %u weight%s (%s)%s%s%s", path, n_operators, plural(n_operators),
             n_weights, plural(n_weights), bytes, *parameters ? ", " : "", parameters,
             *parameters ? " parameters" : "");
    print_interface(graph);
    if (!graph->parent) {
        print_symbols(graph->program);
        print_guards(graph->program);
    }
    print_quantization(graphs);
    print_delegation(graph);
    print_operators(own);
    if (inner->len)
        cli_line("  inside its %u subgraph%s:", graphs->len - 1, plural(graphs->len - 1));
    print_operators(inner);
}

/* Such as get_max_seq_len: it takes nothing, and gives numbers. */
static bool is_constant_method(const Graph *graph) {
    return graph->first == graph->output && graph->output->n_args > 0;
}

static void print_constant_methods(const Model *model) {
    g_autoptr(Table) table = table_new(2);
    g_autoptr(GString) cell = g_string_new(NULL);
    bool any = false;
    for (guint i = 0; i < model->programs->len; i++) {
        const Graph *graph = model_program(model, i)->graph;
        if (!is_constant_method(graph))
            continue;
        any = true;
        table_add(table, graph->name);
        for (int j = 0; j < graph->output->n_args; j++)
            arg_append(g_string_append(cell, j ? ", " : ""), &graph->output->args[j].arg);
        table_take(table, cell);
    }
    cli_lines(any ? "\nconstant methods:" : "", cli_line);
    table_print(table, "  ", NULL);
}

static void print_test_cases(const GArray *cases) {
    guint shown = how_many(cases->len, MOST_CASES);
    cli_lines(cases->len ? "\ntest cases:" : "", cli_line);
    for (guint i = 0; i < shown; i++) {
        const TestCase *test = &g_array_index(cases, TestCase, i);
        g_autoptr(GString) line = g_string_new(NULL);
        test_case_append(line, test);
        cli_line("  %6u  %s", i, line->str);
    }
    print_rest(cases->len - shown, "cases");
}

static void print_model(const Model *model) {
    g_autoptr(GString) line = g_string_new(model->format);
    g_autoptr(GArray) files = bytes_of_files(model);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    if (model_program(model, 0)->opset)
        g_string_append_printf(line, ", opset %d", model_program(model, 0)->opset);
    if (model->producer)
        g_string_append_printf(line, ", from %s", model->producer);
    cli_line("%s: %s", model->path, line->str);
    for (guint i = 0; i < files->len; i++) {
        bytes_append(g_string_truncate(line, 0), model, &g_array_index(files, FileBytes, i));
        cli_line("  %s", line->str);
    }
    for (guint i = 0; i < graphs->len; i++) {
        Graph *graph = graphs->pdata[i];
        if (graph->parent ? wants_all : !is_constant_method(graph))
            print_graph(graph);
    }
    print_constant_methods(model);
    print_test_cases(model->test_cases);
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Model) model = cli_open(operands[0], error);
    if (!model)
        return EXIT_TROUBLE;
    (json ? json_model : print_model)(model);
    return EXIT_FINE;
}

static const GOptionEntry options[] = {
    {"all", 'a', 0, G_OPTION_ARG_NONE, &wants_all, "List everything, and each subgraph by itself"},
    {NULL},
};

const Subcommand info_subcommand = {
    .name = "info",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "Sum up a model: inputs, outputs, symbols, operators and bytes",
    .examples = "dimscope info model.pt2\n"
                "dimscope info model.pte --json",
    .options = options,
    .takes_json = true,
    .run = run,
};
