#include "analysis/cost/cost.h"

#include "analysis/cost/macs.h"
#include "analysis/measure.h"
#include "analysis/statistics.h"
#include "base/printable.h"
#include "ops/quantization.h"
#include "ops/record.h"
#include "ops/runtime.h"
#include <math.h>
#include <string.h>

const char *const cost_groupings[] = {"node", "op", "module", NULL};
const char *const cost_columns[] = {"time", "macs", "bytes", "weights", NULL};

/* Counts each weight once, however many nodes and placeholders share it. */
typedef struct {
    bool marks_parameters; /* the file says which weights are */
    bool is_quantized;
    GHashTable *seen;
} Census;

static bool is_statistic(const Value *weight) {
    FOR_EACH_USE(use, weight) {
        static const char *const names[] = {"running_mean", "running_var", "input_mean",
                                            "input_var",    "mean",        "var"};
        bool is_one = false;
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            is_one = is_one || arg_as_value(node_arg(use->node, names[i])) == weight;
        if (!is_one || family_of(use->node) != FAMILY_BATCH_NORM)
            return false;
    }
    return true;
}

static uint64_t count_parameters(const Census *census, const Value *weight) {
    int64_t count;
    Quant quant;
    if (!sym_as_int(type_element_count(weight->type), &count) || quant_is_parameter(weight))
        return 0;
    if (quant_of(weight, &quant))
        return (uint64_t)count * (uint64_t)MAX(quant.per_element, 1);
    /* A quantizer leaves the float weights behind, unused. */
    if (census->marks_parameters)
        return weight->kind == VALUE_PARAMETER && (weight->n_uses || !census->is_quantized)
                   ? (uint64_t)count
                   : 0;
    bool is_learned = weight->storage && !weight->placement && weight->type->rank > 0 &&
                      (dtype_category(weight->type->dtype) >= CATEGORY_FLOAT ||
                       (weight->type->dtype == DTYPE_INT8 && weight->type->rank > 1));
    return is_learned && !is_statistic(weight) ? (uint64_t)count : 0;
}

static Census census_new(const Program *program) {
    Census census = {.seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    Quant quant;
    /* PyTorch's programs do, until they are lowered and planned. */
    census.marks_parameters = role_has_strides(program) && program->n_arenas == 0;
    FOR_EACH_PLACEHOLDER(value, program->graph) {
        census.is_quantized |= value_is_weight(value) && quant_of(value, &quant);
    }
    return census;
}

/* Weights that are merely equal share their bytes in a .pte, and are not tied. */
static bool is_new(Census *census, const Value *weight) {
    bool may_be_tied = census->marks_parameters && weight->storage;
    return g_hash_table_add(census->seen,
                            g_strdup_printf("%p %p",
                                            may_be_tied ? (void *)weight->storage : (void *)weight,
                                            (void *)weight->type));
}

uint64_t cost_parameters(const Program *program) {
    Census census = census_new(program);
    g_autoptr(GPtrArray) graphs = graph_with_bodies(program->graph);
    uint64_t count = 0;
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_PLACEHOLDER(value, (Graph *)graphs->pdata[i])
            if (value_is_weight(value) && is_new(&census, value))
                count += count_parameters(&census, value);
    g_hash_table_unref(census.seen);
    return count;
}

static double at_example(const Graph *graph, Sym amount) {
    int64_t number;
    return amount && range_example(graph_ranges(graph), amount, &number) ? (double)number : NAN;
}

double cost_example_macs(const Node *node) {
    double macs = at_example(node->graph, macs_of(node));
    return isnan(macs) ? 0 : macs;
}

static bool has_matrix(const Node *node) {
    FOR_EACH_OPERAND(use, node)
        if (node->instruction && use->value->kind == VALUE_CONSTANT && use->value->type->rank >= 2)
            return true;
    return false;
}

/* An operator that is not known adds nothing. A delegate that cannot be seen makes the total
 * unknown, and so does an unknown kernel that has a weight matrix. */
static Sym total_macs(const Graph *graph) {
    Sym total = sym_int(0);
    FOR_EACH_NODE(node, graph) {
        Sym own = macs_of(node);
        if (own || macs_apply_to(node) || runtime_backend(node) || has_matrix(node))
            total = sym_add(total, own);
        Sym inner = sym_int(0);
        for (int i = 0; i < node->n_bodies; i++)
            inner = range_max(graph_ranges(graph), inner, total_macs(node->bodies[i]));
        total = sym_add(total, sym_is(inner, 0) || !has_fact(node, LOOPS) ? inner : NULL);
    }
    return total;
}

static Node *call_around(const Node *node) {
    const Graph *graph = node->graph;
    while (graph->owner && !runtime_is_delegate(graph->owner))
        graph = graph->parent;
    return graph->owner;
}

static CostRow row_of(Census *census, Node *node) {
    CostRow row = {node_name(node), node, call_around(node), .count = 1, .macs = macs_of(node)};
    g_autoptr(GPtrArray) weights = g_ptr_array_new();
    int64_t compiled;
    uint64_t bytes;
    row.amounts[COST_TIME] = NAN;
    row.amounts[COST_MACS] = at_example(node->graph, row.macs);
    for (int i = 0; i < node->n_results; i++) {
        const Type *type = node->results[i]->type;
        if (type_is_tensor(type))
            row.amounts[COST_BYTES] +=
                type_bytes(type, graph_ranges(node->graph), &bytes) ? (double)bytes : NAN;
    }
    statistics_weights_of(node, weights);
    for (guint i = 0; i < weights->len; i++) {
        if (!is_new(census, weights->pdata[i]))
            continue;
        statistics_weight_bytes(weights->pdata[i], &bytes);
        row.amounts[COST_WEIGHTS] += (double)bytes;
        row.parameters += count_parameters(census, weights->pdata[i]);
    }
    if (runtime_is_delegate(node) && arg_as_int(node_arg(node, "weight_bytes"), &compiled))
        row.amounts[COST_WEIGHTS] += (double)compiled;
    return row;
}

static void add_rows(Cost *cost, Census *census, const Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        if (node->kind != NODE_OPERATOR || role_is_literal(node) || runtime_is_planned(node))
            continue;
        CostRow row = row_of(census, node);
        cost->n_uncounted += !row.macs;
        g_array_append_val(cost->rows, row);
        for (int i = 0; i < node->n_bodies; i++)
            add_rows(cost, census, node->bodies[i]);
    }
}

static void add_to(double *sum, double amount) {
    if (!isnan(amount))
        *sum = isnan(*sum) ? amount : *sum + amount;
}

static void add_times(Cost *cost, bool for_sums) {
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    const GArray *timings = cost->profile->timings;
    for (guint i = 0; i < cost->rows->len; i++)
        g_hash_table_insert(places, g_array_index(cost->rows, CostRow, i).node,
                            GUINT_TO_POINTER(i + 1));
    for (guint i = 0; i < timings->len; i++) {
        const Timing *timing = &g_array_index(timings, Timing, i);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, timing->node));
        guint outer = GPOINTER_TO_UINT(g_hash_table_lookup(places, timing->within));
        if (!place) {
            CostRow stray = {timing->event,   NULL, timing->within, .count = 1, .macs = sym_int(0),
                             .amounts = {NAN}};
            place = g_array_append_val(cost->rows, stray)->len;
        }
        CostRow *row = &g_array_index(cost->rows, CostRow, place - 1);
        row->event = timing->event;
        add_to(&row->amounts[COST_TIME], timing->ms);
        if (outer && for_sums)
            add_to(&g_array_index(cost->rows, CostRow, outer - 1).amounts[COST_TIME], -timing->ms);
    }
}

static const char *group_of(const CostRow *row, CostGrouping grouping) {
    const Node *node = row->node ? row->node : row->within;
    if (grouping == COST_BY_OP)
        return row->node ? row->node->op : "(the runtime's own)";
    const Module *module = node ? node->module : NULL;
    module = module || !row->within ? module : row->within->module;
    return module ? module->path : "(no module)";
}

static void group_rows(Cost *cost, CostGrouping grouping) {
    g_autoptr(GArray) rows = cost->rows;
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    cost->rows = g_array_new(FALSE, FALSE, sizeof(CostRow));
    for (guint i = 0; i < rows->len; i++) {
        const CostRow *row = &g_array_index(rows, CostRow, i);
        const char *name = group_of(row, grouping);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, name));
        if (!place) {
            CostRow empty = {name, row->node, .macs = sym_int(0), .amounts = {NAN, NAN, NAN, NAN}};
            place = g_array_append_val(cost->rows, empty)->len;
            g_hash_table_insert(places, (char *)name, GUINT_TO_POINTER(place));
        }
        CostRow *sum = &g_array_index(cost->rows, CostRow, place - 1);
        sum->count++;
        sum->macs = sym_add(sum->macs, row->macs);
        sum->parameters += row->parameters;
        for (CostColumn column = 0; column < COST_COLUMNS; column++)
            add_to(&sum->amounts[column], row->amounts[column]);
    }
}

Cost *cost_of(Program *program, CostGrouping grouping) {
    const Profile *profile = program->model->profile;
    Census census = census_new(program);
    Cost *cost = g_new(Cost, 1);
    *cost = (Cost){program, profile && profile->program == program ? profile : NULL,
                   g_array_new(FALSE, FALSE, sizeof(CostRow)), cost_parameters(program),
                   total_macs(program->graph)};
    add_rows(cost, &census, program->graph);
    g_hash_table_unref(census.seen);
    for (guint i = 0; i < cost->rows->len; i++)
        for (CostColumn column = COST_MACS; column < COST_COLUMNS; column++)
            add_to(&cost->totals[column], g_array_index(cost->rows, CostRow, i).amounts[column]);
    cost->totals[COST_TIME] = cost->profile ? cost->profile->ms : NAN;
    if (cost->profile)
        add_times(cost, grouping != COST_BY_NODE);
    if (grouping != COST_BY_NODE)
        group_rows(cost, grouping);
    return cost;
}

void cost_free(Cost *cost) {
    g_array_unref(cost->rows);
    g_free(cost);
}

static int compare_rows(const void *left, const void *right, void *data) {
    CostColumn column = GPOINTER_TO_UINT(data);
    double a = ((const CostRow *)left)->amounts[column],
           b = ((const CostRow *)right)->amounts[column];
    a = isnan(a) ? -1 : a;
    b = isnan(b) ? -1 : b;
    return (a < b) - (a > b);
}

void cost_sort(Cost *cost, CostColumn column) {
    g_array_sort_with_data(cost->rows, compare_rows, GUINT_TO_POINTER(column));
}

void cost_measure(Program *program, CostColumn column) {
    g_autoptr(Cost) cost = cost_of(program, COST_BY_NODE);
    MeasureId id = column == COST_TIME ? MEASURE_TIME : MEASURE_COST;
    Measure *measure = measure_start(
        program->model, id, column == COST_TIME && cost->profile ? cost->profile->path : "in MACs");
    for (guint i = 0; i < cost->rows->len; i++) {
        const CostRow *row = &g_array_index(cost->rows, CostRow, i);
        g_autofree char *text = cost_amount_text(column, row->amounts[column]);
        if (row->node && *text)
            measure_set(measure, row->node, (Reading){row->amounts[column], text, row->event});
    }
    measures_show(program->model, 1, &id);
}

Program *cost_main_program(const Model *model) {
    if (model->profile)
        return model->profile->program;
    for (guint i = 0; i < model->programs->len; i++)
        FOR_EACH_NODE(node, model_program(model, i)->graph)
            if (node->kind == NODE_OPERATOR)
                return model_program(model, i);
    return model_program(model, 0);
}

char *cost_amount_text(CostColumn column, double amount) {
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};
    if (isnan(amount) || (amount == 0 && column != COST_TIME))
        return g_strdup("");
    if (column == COST_TIME)
        return g_strdup_printf("%.*f ms", amount < 10 ? 3 : 1, MAX(amount, 0));
    if (column != COST_MACS)
        return printable_bytes((uint64_t)MIN(amount, 0x1p63));
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1000;
    return g_strdup_printf("%.3g%s", amount, units[unit]);
}

static void append_example_sizes(GString *out, const Cost *cost) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    for (guint i = 0; i < cost->rows->len; i++)
        sym_collect_symbols(g_array_index(cost->rows, CostRow, i).macs, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        sym_append(g_string_append(out, i ? ", " : " at "), symbols->pdata[i]);
        g_string_append_printf(out, "=%.0f", at_example(cost->program->graph, symbols->pdata[i]));
    }
}

void cost_append_summary(GString *out, const Cost *cost) {
    double macs =
        cost->macs ? at_example(cost->program->graph, cost->macs) : cost->totals[COST_MACS];
    g_autofree char *parameters = cost_amount_text(COST_MACS, (double)cost->parameters);
    g_autofree char *work = cost_amount_text(COST_MACS, macs);
    g_autofree char *time = cost_amount_text(COST_TIME, cost->totals[COST_TIME]);
    g_string_append_printf(out, "%s parameters, ", *parameters ? parameters : "no");
    bool is_whole = cost->macs && !cost->n_uncounted;
    if (!is_whole && !*work)
        g_string_append(out, "MACs not known");
    else
        g_string_append_printf(out, "%s%s MACs", is_whole ? "" : "at least ", *work ? work : "no");
    append_example_sizes(out, cost);
    if (cost->profile)
        g_string_append_printf(out, ", %s a run", time);
}
