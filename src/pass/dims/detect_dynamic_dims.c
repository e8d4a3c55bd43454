/* Finds the dims of a static model's inputs that were meant to vary, and makes them dynamic. */
#include "analysis/sizes/demands.h"
#include "pass/dims/batch_vote.h"
#include "pass/dims/free_dims.h"
#include "pass/dims/samples.h"

static const PassOption options[] = {
    {"can_last_dim_be_dynamic", OPTION_BOOL, "true", "An input's last dim may be the batch"},
    {"can_non_first_dim_be_dynamic", OPTION_BOOL, "true", "Any dim may be, not only the first"},
    {"can_value_one_be_dynamic", OPTION_BOOL, "true", "A size of 1 may be"},
    {"size", OPTION_INT, NULL, "The batch size, in place of the vote"},
    {"min", OPTION_INT, NULL, "The smallest size; else 1, or the smaller sample"},
    {"max", OPTION_INT, NULL, "The largest size; else none, or the larger sample"},
    {"name", OPTION_STRING, NULL, "The symbol's name; else batch, or dim"},
    {"samples", OPTION_STRING, NULL, "A second set of input shapes, as in 8x13,8x3"},
    {"baked", OPTION_INT, NULL,
     "The batch size that is baked into a model which is dynamic already"},
    {"mix_rows", OPTION_BOOL, "false", "Go on where rows are not proved to be independent"},
    {"dry_run", OPTION_BOOL, "false", "Only report"},
    {NULL},
};

static Sym fresh_symbol(const PassOptions *given, const Program *program, const char *otherwise,
                        guint number) {
    const char *base = option_is_set(given, "name") ? option_text(given, "name") : otherwise;
    g_autofree char *name = number > 0 ? g_strdup_printf("%s%u", base, number) : g_strdup(base);
    return free_dims_fresh_symbol(program, name);
}

static void add_dim(GArray *dims, const PassOptions *given, FreedDim freed) {
    freed.min = option_is_set(given, "min") ? option_int(given, "min") : freed.min;
    freed.max = option_is_set(given, "max") ? option_int(given, "max") : freed.max;
    g_array_append_val(dims, freed);
}

static void find_by_vote(const PassOptions *given, const Graph *graph, const GPtrArray *inputs,
                         GArray *dims) {
    BatchRules rules = {option_bool(given, "can_last_dim_be_dynamic"),
                        option_bool(given, "can_non_first_dim_be_dynamic"),
                        option_bool(given, "can_value_one_be_dynamic"), option_int(given, "size")};
    g_autofree const Type **types = g_new0(const Type *, inputs->len + 1);
    g_autofree int *chosen = g_new0(int, inputs->len + 1);
    for (guint i = 0; i < inputs->len; i++)
        types[i] = ((Value *)inputs->pdata[i])->type;
    batch_vote((int)inputs->len, types, &rules, chosen);
    Sym symbol = fresh_symbol(given, graph->program, "batch", 0);
    for (guint i = 0; i < inputs->len; i++)
        if (chosen[i] >= 0)
            add_dim(dims, given, (FreedDim){inputs->pdata[i], chosen[i], symbol, 1, RANGE_NO_MAX});
}

static bool find_by_samples(const PassOptions *given, const Graph *graph, const GPtrArray *inputs,
                            GArray *dims, GError **error) {
    g_autofree Geometry *shapes = g_new0(Geometry, inputs->len + 1);
    if (!samples_parse(option_text(given, "samples"), inputs, shapes, error))
        return false;
    /* Dims vary together if they agree in both sets. */
    g_autoptr(GHashTable) symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < inputs->len; i++) {
        Value *input = inputs->pdata[i];
        for (int dim = 0; dim < shapes[i].rank; dim++) {
            int64_t size, other = shapes[i].sizes[dim];
            if (!sym_as_int(input->type->sizes[dim], &size) || size == other)
                continue;
            char *pair = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, size, other);
            Sym symbol = g_hash_table_lookup(symbols, pair);
            symbol = symbol
                         ? symbol
                         : fresh_symbol(given, graph->program, "dim", g_hash_table_size(symbols));
            g_hash_table_insert(symbols, pair, (gpointer)symbol);
            add_dim(dims, given,
                    (FreedDim){input, dim, symbol, MIN(size, other), MAX(size, other)});
        }
    }
    return true;
}

static const Value *find_dynamic_input(const GPtrArray *inputs) {
    for (guint i = 0; i < inputs->len; i++)
        if (type_is_dynamic(((Value *)inputs->pdata[i])->type))
            return inputs->pdata[i];
    return NULL;
}

static void report(PassContext *context, const FreedDim *freed, bool dry_run) {
    g_autoptr(GString) range = g_string_new(NULL);
    range_append(range, (Range){freed->min, freed->max});
    pass_note(context, "dim %d of %s (%" G_GINT64_FORMAT ") %s %s, in %s", freed->dim,
              freed->input->name, freed->input->type->sizes[freed->dim]->number,
              dry_run ? "would become" : "becomes", freed->symbol->name, range->str);
}

/* Samples may vary a length as well as a batch, and only a first dim is taken for one. */
static bool check_rows(PassContext *context, const Graph *graph, Sym symbol, GError **error) {
    const PassOptions *given = pass_options(context);
    return free_dims_check_rows(context, graph, symbol,
                                option_bool(given, "mix_rows")    ? ROWS_MAY_MIX
                                : option_is_set(given, "samples") ? ROWS_INDEXED_APART
                                                                  : ROWS_APART,
                                error);
}

static bool free_found(PassContext *context, Node *site, void *data, GError **error) {
    const GArray *dims = data;
    const FreedDim *freed = (const FreedDim *)dims->data;
    bool is_batch = freed->dim == 0 || !option_is_set(pass_options(context), "samples");
    return free_dims(context, site->graph, freed, dims->len, error) &&
           (!is_batch || check_rows(context, site->graph, freed->symbol, error));
}

typedef struct {
    Sym symbol;
    int64_t size;
} Baked;

static bool free_baked(PassContext *context, Node *site, void *data, GError **error) {
    const Baked *baked = data;
    return free_dims_again(context, site->graph, baked->symbol, baked->size, error) &&
           check_rows(context, site->graph, baked->symbol, error);
}

/* Unless the user says so, only a model that runs at no other size is taken to have one baked in.
 */
static bool repair(PassContext *context, Graph *graph) {
    const PassOptions *given = pass_options(context);
    Baked baked = {NULL, option_int(given, "baked")};
    Node *node = graph->first;
    for (Frozen frozen; node; node = node->next)
        if (frozen_by(node, &frozen) && (baked.symbol = frozen_batch(graph, &frozen)))
            break;
    if (!node || (!baked.size && !(baked.size = demands_only_size(graph, baked.symbol))))
        return false;
    pass_note(context, "%s has the size %" G_GINT64_FORMAT " baked in for %s", node_name(node),
              baked.size, baked.symbol->name);
    if (!option_bool(given, "dry_run"))
        pass_rewrite(context, node, free_baked, &baked);
    return true;
}

static bool needs_size_one(const PassOptions *given, const GArray *dims) {
    const FreedDim *first = &g_array_index(dims, FreedDim, 0);
    return option_is_set(given, "min") || option_is_set(given, "samples") ||
           sym_is(first->input->type->sizes[first->dim], 1) || first->max <= 2;
}

typedef struct {
    GArray *dims;
    GError *obstacle;
} Attempt;

static bool try_to_free(PassContext *context, Node *site, void *data,
                        G_GNUC_UNUSED GError **error) {
    Attempt *attempt = data;
    return free_found(context, site, attempt->dims, &attempt->obstacle);
}

/* A graph may work at every size but 1, as one with a bare squeeze does. */
static bool free_from_one_or_two(PassContext *context, Node *site, void *data, GError **error) {
    Attempt attempt = {data, NULL};
    if (pass_rewrite(context, site, try_to_free, &attempt))
        return true;
    if (!g_error_matches(attempt.obstacle, DIMSCOPE_ERROR, ERROR_FAILED)) {
        if (attempt.obstacle)
            g_propagate_error(error, attempt.obstacle);
        return false;
    }
    g_error_free(attempt.obstacle);
    for (guint i = 0; i < attempt.dims->len; i++)
        g_array_index(attempt.dims, FreedDim, i).min = 2;
    pass_note(context, "%s starts at 2 instead, as the graph does not work alike at 1",
              g_array_index(attempt.dims, FreedDim, 0).symbol->name);
    return free_found(context, site, data, error);
}

static bool run(PassContext *context, Graph *graph, GError **error) {
    const PassOptions *given = pass_options(context);
    g_autoptr(GPtrArray) inputs = free_dims_inputs(graph);
    g_autoptr(GArray) dims = g_array_new(FALSE, FALSE, sizeof(FreedDim));
    const Value *dynamic = find_dynamic_input(inputs);
    if (option_is_set(given, "size") && option_int(given, "size") < 1)
        return fail(error, "size has to be 1 or more");
    if (option_is_set(given, "baked") && option_int(given, "baked") < 1)
        return fail(error, "baked has to be 1 or more");
    if (option_is_set(given, "min") && option_int(given, "min") < 0)
        return fail(error, "min cannot be negative");
    if (g_strcmp0(option_text(given, "name"), "") == 0)
        return fail(error, "a name cannot be empty");
    if (option_is_set(given, "samples")) {
        if (!find_by_samples(given, graph, inputs, dims, error))
            return false;
    } else if (dynamic && !option_is_set(given, "size")) {
        if (!repair(context, graph))
            pass_note(context,
                      "%s is dynamic already, in %s; size=, samples= or set-dim frees more dims",
                      graph->name, dynamic->name);
        return true;
    } else {
        find_by_vote(given, graph, inputs, dims);
    }
    if (dims->len == 0)
        pass_note(context, "no input of %s has a dim to make dynamic", graph->name);
    for (guint i = 0; i < dims->len; i++)
        report(context, &g_array_index(dims, FreedDim, i), option_bool(given, "dry_run"));
    if (dims->len > 0 && !option_bool(given, "dry_run"))
        pass_rewrite(context, g_array_index(dims, FreedDim, 0).input->producer,
                     needs_size_one(given, dims) ? free_found : free_from_one_or_two, dims);
    return true;
}

const Pass detect_dynamic_dims_pass = {
    .name = "detect-dynamic-dims",
    .summary = "Find the batch dim of a static model, and make it dynamic",
    .options = options,
    .visit = VISIT_PROGRAMS,
    .run = run,
};
