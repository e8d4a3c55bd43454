#include "analysis/partitions.h"
#include "analysis/statistics.h"
#include "base/printable.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/table.h"
#include <inttypes.h>

void cli_json_partitions(const Graph *graph) {
    g_autoptr(GArray) partitions = partitions_of(graph);
    for (guint i = 0; i < partitions->len; i++) {
        const Partition *partition = &g_array_index(partitions, Partition, i);
        g_autofree char *body = partition->body ? graph_path(partition->body) : NULL;
        json_begin_object(NULL);
        json_string("backend", partition->backend);
        json_string("graph", graph->name);
        json_string("node", node_name(partition->call));
        json_string("instruction", partition->call->instruction);
        json_string("body", body);
        for (const PartitionCount *count = partition_counts; count->name; count++) {
            int64_t number = partition_count(partition, count);
            json_sym(count->name, number < 0 ? NULL : sym_int(number));
        }
        json_end_object();
    }
}

static void add_count(Table *table, int64_t count) {
    g_autofree char *text = count < 0 ? NULL : g_strdup_printf("%" PRId64, count);
    table_add(table, text);
}

static void add_bytes(Table *table, int64_t bytes) {
    g_autofree char *text = bytes < 0 ? NULL : printable_bytes((uint64_t)bytes);
    table_add(table, text);
}

static void print_partitions(const Graph *graph, const GArray *partitions) {
    static const char *const headings[] = {"AT",      "BACK END",   "IN",          "OUT",
                                           "WEIGHTS", "TRANSPOSES", "CONVERSIONS", "HOLDS"};
    g_autoptr(Table) table = table_new(G_N_ELEMENTS(headings));
    g_autoptr(GString) text = g_string_new(NULL);
    partitions_append_summary(text, graph);
    cli_line("%s: %s", graph->name, text->str);
    for (guint i = 0; i < partitions->len; i++) {
        const Partition *partition = &g_array_index(partitions, Partition, i);
        const Node *call = partition->call;
        table_add(table, call->instruction ? call->instruction : node_name(call));
        table_add(table, partition->backend);
        add_bytes(table, partition->bytes_in);
        add_bytes(table, partition->bytes_out);
        add_bytes(table, partition->weight_bytes);
        add_count(table, partition->transposes);
        add_count(table, partition->conversions);
        partition_append_contents(g_string_truncate(text, 0), partition);
        table_take(table, text);
    }
    table_print(table, "  ", headings);
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Model) model = cli_open(operands[0], error);
    if (!model)
        return EXIT_TROUBLE;
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    bool any = false;
    if (json)
        json_begin_array(NULL);
    for (guint i = 0; i < graphs->len; i++) {
        g_autoptr(GArray) partitions = partitions_of(graphs->pdata[i]);
        any = any || partitions->len;
        if (json)
            cli_json_partitions(graphs->pdata[i]);
        else if (partitions->len)
            print_partitions(graphs->pdata[i], partitions);
    }
    if (json)
        json_end_array();
    else if (!any)
        cli_line("%s has no delegates; for a .pt2, `dimscope lower` shows what would go to one",
                 model->path);
    return EXIT_FINE;
}

const Subcommand partitions_subcommand = {
    .name = "partitions",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "List the delegates: what each holds, and the bytes that cross its edge",
    .examples = "dimscope partitions model.pte",
    .takes_json = true,
    .run = run,
};
