#include "analysis/filter.h"
#include "analysis/layout/axes.h"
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

static void json_dims(const char *key, int rank, const Sym *dims) {
    if (rank < 0) {
        json_null(key);
        return;
    }
    json_begin_array(key);
    for (int i = 0; i < rank; i++)
        json_sym(NULL, dims[i]);
    json_end_array();
}

static bool knows_a_stride(const Type *type) {
    for (int i = 0; i < type->rank; i++)
        if (type->strides[i])
            return true;
    return type_has_strides(type);
}

static void json_row(const char *graph, const Value *value) {
    const Type *type = value->type;
    const Ranges *ranges = value_ranges(value);
    int order[MAX_RANK];
    uint64_t bytes;
    json_begin_object(NULL);
    json_string("graph", graph);
    json_string("name", value->name);
    json_string("kind", value_kind_name(value->kind));
    json_string("dtype", dtype_name(type->dtype));
    json_dims("shape", type->rank, type->sizes);
    json_dims("strides", knows_a_stride(type) ? type->rank : RANK_UNKNOWN, type->strides);
    json_order("dim_order", type->rank, type_dim_order(type, ranges, order) ? order : NULL);
    json_string("layout", layout_name(type_layout(type, ranges)));
    if (type_is_dynamic(type) || type_has_shape(type))
        json_bool("dynamic", type_is_dynamic(type));
    else
        json_null("dynamic");
    json_string("axes", axes_of(value));
    json_string("op", value->kind == VALUE_RESULT ? value->producer->op : NULL);
    json_string("module", value->producer->module ? value->producer->module->path : NULL);
    json_sym("bytes", type_bytes(type, ranges, &bytes) ? sym_int((int64_t)bytes) : NULL);
    json_bool("derived", value->derived);
    if (value->placement) {
        json_int("arena", value->placement->arena);
        json_int("offset", (int64_t)value->placement->offset);
    }
    json_end_object();
}

static const char *const headings[] = {"GRAPH",   "NAME",  "OP",   "TYPE",   "SHAPE",
                                       "STRIDES", "ORDER", "AXES", "PLANNED"};

static void add_row(Table *table, const char *graph, const Value *value) {
    const Type *type = value->type;
    g_autoptr(GString) cell = g_string_new(NULL);
    table_add(table, graph);
    table_add(table, value->name);
    table_add(table, node_short_op(value->producer));
    table_add(table, dtype_short_name(type->dtype));
    g_string_append(cell, type->bounded ? "<=" : "");
    type_append_shape(cell, type);
    table_take(table, cell);
    for (int i = 0; i < type->rank && knows_a_stride(type); i++) {
        g_string_append(cell, i ? ", " : "");
        sym_append(cell, type->strides[i]);
    }
    table_take(table, cell);
    type_append_layout(cell, type, value_ranges(value));
    table_take(table, cell);
    table_add(table, axes_of(value));
    if (value->placement)
        g_string_printf(cell, "arena %d at %" G_GUINT64_FORMAT, value->placement->arena,
                        value->placement->offset);
    table_take(table, cell);
}

static void print_rows(const GPtrArray *tensors, const Filter *filter, bool json) {
    g_autoptr(Table) table = table_new(G_N_ELEMENTS(headings));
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
    table_print(table, "", headings);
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
