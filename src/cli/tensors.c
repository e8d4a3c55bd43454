#include "analysis/fields.h"
#include "analysis/filter.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/table.h"
#include "ops/propagate.h"

static gboolean infer;
static char *where;

static const GOptionEntry options[] = {
    {"infer", 0, 0, G_OPTION_ARG_NONE, &infer,
     "Forget what is stored about results, and derive it"},
    {"where", 0, 0, G_OPTION_ARG_FILENAME, &where, "Only the rows that match", "FILTER"},
    {NULL},
};

/* A value of unknown type may be a tensor, so it has a row too. */
static GPtrArray *find_tensors(const Model *model) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    GPtrArray *tensors = g_ptr_array_new();
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            for (int k = 0; k < node->n_results; k++) {
                Value *value = node->results[k];
                if (*value->name &&
                    (type_is_tensor(value->type) || value->type->kind == TYPE_UNKNOWN))
                    g_ptr_array_add(tensors, value);
            }
        }
    }
    return tensors;
}

static void json_datum(const char *key, const Datum *datum) {
    if (datum->kind == DATUM_SIZES) {
        json_begin_array(key);
        for (int i = 0; i < datum->count; i++)
            json_sym(NULL, datum->sizes[i]);
        json_end_array();
    } else if (datum->kind == DATUM_RECORD) {
        json_begin_object(key);
        for (const struct DatumMember *member = datum->members; member->name; member++)
            if (member->text)
                json_string(member->name, member->text);
            else
                json_sym(member->name, member->number);
        json_end_object();
    } else if (datum->kind == DATUM_ORDER) {
        json_order(key, datum->count, datum->order);
    } else if (datum->kind == DATUM_TRUTH) {
        json_bool(key, datum->truth);
    } else if (datum->kind == DATUM_NUMBER) {
        json_sym(key, datum->number);
    } else {
        json_string(key, datum->kind == DATUM_TEXT ? datum->text : NULL);
    }
}

static void json_row(const char *graph, const Value *value) {
    json_begin_object(NULL);
    json_string("graph", graph);
    for (const TensorField *field = tensor_fields; field->name; field++) {
        if (!(field->uses & (IN_JSON | IN_JSON_IF_KNOWN)))
            continue;
        Datum datum = field->get(value);
        if (datum.kind != DATUM_UNKNOWN || (field->uses & IN_JSON))
            json_datum(field->name, &datum);
    }
    json_end_object();
}

static void add_row(Table *table, const char *graph, const Value *value) {
    g_autoptr(GString) cell = g_string_new(NULL);
    table_add(table, graph);
    for (const TensorField *field = tensor_fields; field->name; field++)
        if (field->heading) {
            field_append(cell, field, value);
            table_take(table, cell);
        }
}

static void print_rows(const GPtrArray *tensors, const Filter *filter, bool json) {
    g_autoptr(GPtrArray) headings = g_ptr_array_new();
    g_ptr_array_add(headings, "GRAPH");
    for (const TensorField *field = tensor_fields; field->name; field++)
        if (field->heading)
            g_ptr_array_add(headings, (char *)field->heading);
    g_autoptr(Table) table = table_new(headings->len);
    const Graph *graph = NULL;
    g_autofree char *path = NULL;
    for (guint i = 0; i < tensors->len; i++) {
        const Value *value = tensors->pdata[i];
        if (filter && !filter_matches(filter, value->producer, value))
            continue;
        if (value->producer->graph != graph) {
            graph = value->producer->graph;
            g_free(path);
            path = graph_path(graph);
        }
        bool is_only_graph =
            !graph->parent && graph->n_owners == 0 && graph->model->programs->len == 1;
        if (json)
            json_row(path, value);
        else
            add_row(table, is_only_graph ? NULL : path, value);
    }
    table_print(table, "", (const char *const *)headings->pdata);
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Filter) filter = where ? filter_parse(where, error) : NULL;
    g_autoptr(Model) model = filter || !where ? cli_open(operands[0], error) : NULL;
    if (!model)
        return EXIT_TROUBLE;
    g_autoptr(GPtrArray) tensors = find_tensors(model);
    /* Nothing is undone or saved here, so the edits need no record. */
    model->loading = true;
    if (infer && !propagate_all(model, PROPAGATE_FORGET, error))
        return EXIT_TROUBLE;
    cli_clear_progress();
    if (json)
        json_begin_array(NULL);
    print_rows(tensors, filter, json);
    if (json)
        json_end_array();
    return EXIT_FINE;
}

const Subcommand tensors_subcommand = {
    .name = "tensors",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "List every tensor with its shape, strides and dim order",
    .examples = "dimscope tensors model.pt2 --where 'layout!=contiguous'\n"
                "dimscope tensors model.onnx --infer --json",
    .options = options,
    .takes_json = true,
    .takes_target = true,
    .run = run,
};
