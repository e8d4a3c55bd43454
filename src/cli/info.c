#include "analysis/statistics.h"
#include "base/printable.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/table.h"
#include "ops/runtime.h"
#include <string.h>

typedef struct {
    GArray *ops; /* OperatorCount, the most frequent first */
    guint n_operators, n_weights, n_delegates, n_delegated, n_kernels;
    uint64_t weight_bytes;
} Summary;

static guint count_operators(const Graph *graph) {
    guint count = 0;
    FOR_EACH_NODE(node, graph)
        count += node->kind == NODE_OPERATOR;
    return count;
}

/* Weights that share bytes count them once. */
static void count_weight(Summary *summary, const Value *weight, GHashTable *storages) {
    uint64_t bytes;
    summary->n_weights++;
    if (g_hash_table_add(storages, statistics_weight_bytes(weight, &bytes)))
        summary->weight_bytes += bytes;
}

static void count_operator(Summary *summary, const Node *node) {
    summary->n_operators++;
    summary->n_delegates += runtime_is_delegate(node);
    summary->n_kernels +=
        node->instruction && !runtime_is_delegate(node) && !runtime_is_control(node);
    for (int i = 0; i < node->n_bodies && runtime_is_delegate(node); i++)
        summary->n_delegated += count_operators(node->bodies[i]);
}

static Summary summarize(const Graph *graph) {
    Summary summary = {statistics_of_operators(graph)};
    g_autoptr(GHashTable) storages = g_hash_table_new(NULL, NULL);
    FOR_EACH_NODE(node, graph) {
        if (node->kind == NODE_OPERATOR)
            count_operator(&summary, node);
        else if (node->kind == NODE_PLACEHOLDER && value_is_weight(node_result(node)))
            count_weight(&summary, node_result(node), storages);
    }
    return summary;
}

/* Those with a range, and those that only the inputs mention. */
static GPtrArray *symbols_of(const Program *program) {
    GPtrArray *symbols = ranges_keys(program->ranges);
    g_autoptr(GPtrArray) inputs = graph_inputs(program->graph);
    for (guint i = 0; i < inputs->len; i++)
        type_collect_symbols(((Value *)inputs->pdata[i])->type, symbols);
    return symbols;
}

static char *output_name(const NamedArg *output) {
    GString *name = g_string_new(output->name);
    if (name->len == 0)
        arg_append(name, &output->arg);
    return g_string_free(name, FALSE);
}

static void json_symbols(const Program *program, GHashTable *listed) {
    g_autoptr(GPtrArray) symbols = symbols_of(program);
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

static void json_graph(const Graph *graph, const Summary *summary) {
    g_autofree char *path = graph_path(graph);
    json_begin_object(NULL);
    json_string("name", path);
    json_interface(graph);
    json_begin_object("ops");
    for (guint i = 0; i < summary->ops->len; i++)
        json_int(g_array_index(summary->ops, OperatorCount, i).op,
                 g_array_index(summary->ops, OperatorCount, i).count);
    json_end_object();
    json_int("weights", summary->n_weights);
    json_int("weight_bytes", (int64_t)summary->weight_bytes);
    json_bool("delegated", runtime_is_delegated(graph));
    json_end_object();
}

static void json_model(const Model *model) {
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    json_string("format", model->format);
    json_string("producer", model->producer);
    json_strings("notes", model->notes);
    json_begin_object("symbols");
    for (guint i = 0; i < model->programs->len; i++)
        json_symbols(model_program(model, i), listed);
    json_end_object();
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
    for (guint i = 0; i < inputs->len; i++)
        add_port(table, "input", ((Value *)inputs->pdata[i])->name, inputs->pdata[i]);
    for (int i = 0; i < graph->output->n_args; i++) {
        const NamedArg *output = &graph->output->args[i];
        g_autofree char *name = output_name(output);
        add_port(table, output->target ? "writes" : "output",
                 output->target ? output->target->name : name, arg_as_value(&output->arg));
    }
    table_print(table, "  ", NULL);
}

static void print_symbols(const Program *program) {
    g_autoptr(GPtrArray) symbols = symbols_of(program);
    for (guint i = 0; i < symbols->len; i++) {
        const Range *range = ranges_find(program->ranges, symbols->pdata[i]);
        g_autoptr(GString) line = g_string_new(NULL);
        sym_append(line, symbols->pdata[i]);
        g_string_append(line, range ? " in " : ", with no stated range");
        if (range)
            range_append(line, *range);
        if (range && range->has_example)
            g_string_append_printf(line, ", exported at %" G_GINT64_FORMAT, range->example);
        cli_line("  symbol  %s", line->str);
    }
    for (int i = 0; program->guards && program->guards[i]; i++) {
        Sym condition = program->guard_conditions ? program->guard_conditions[i] : NULL;
        g_autofree char *text =
            sym_is_dynamic(condition) ? sym_to_string(condition) : g_strdup(program->guards[i]);
        cli_line("  guard   %s", text);
    }
}

static void print_graph(const Graph *graph, const Summary *summary) {
    g_autofree char *path = graph_path(graph), *bytes = printable_bytes(summary->weight_bytes);
    cli_line("%s", "");
    cli_line("%s: %u operator%s, %u weight%s (%s)", path, summary->n_operators,
             plural(summary->n_operators), summary->n_weights, plural(summary->n_weights), bytes);
    print_interface(graph);
    if (!graph->parent)
        print_symbols(graph->program);
    if (summary->n_delegates > 0)
        cli_line(
            "  delegated: %u call%s, with %u visible operator%s inside; %u fell back to kernels",
            summary->n_delegates, plural(summary->n_delegates), summary->n_delegated,
            plural(summary->n_delegated), summary->n_kernels);
    for (guint i = 0; i < summary->ops->len; i++)
        cli_line("  %6u  %s", g_array_index(summary->ops, OperatorCount, i).count,
                 g_array_index(summary->ops, OperatorCount, i).op);
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Model) model = cli_open(operands[0], error);
    if (!model)
        return EXIT_TROUBLE;
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    uint64_t weight_bytes = 0;
    if (json) {
        json_begin_object(NULL);
        json_model(model);
        json_begin_array("graphs");
    } else {
        cli_line("%s: %s%s%s", model->path, model->format, model->producer ? ", from " : "",
                 model->producer ? model->producer : "");
    }
    for (guint i = 0; i < graphs->len; i++) {
        Summary summary = summarize(graphs->pdata[i]);
        (json ? json_graph : print_graph)(graphs->pdata[i], &summary);
        weight_bytes += summary.weight_bytes;
        g_array_unref(summary.ops);
    }
    if (json) {
        json_end_array();
        json_int("weight_bytes", (int64_t)weight_bytes);
        json_end_object();
    }
    return EXIT_FINE;
}

const Subcommand info_subcommand = {
    .name = "info",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "Sum up a model: inputs, outputs, symbols, operators and weights",
    .examples = "dimscope info model.pt2\n"
                "dimscope info model.pte --json",
    .takes_json = true,
    .run = run,
};
