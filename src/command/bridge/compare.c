#include "command/bridge/compare.h"

#include "command/bridge/layers.h"
#include "command/bridge/trials.h"
#include "format/format.h"
#include "ir/journal.h"
#include "ops/quantization.h"
#include "ops/roles.h"
#include "ops/runtime.h"
#include <math.h>

/* Two runtimes round a quantized model differently, by a step here and there. */
enum { QUANTIZED_SQNR_DB = 30 };

/* A program of each model. */
typedef struct {
    Graph *graphs[SIDE_COUNT];
    GArray *candidates;
} Pair;

typedef struct {
    Bridge *bridge;
    Comparison *result;
    const CompareOptions *options;
    Model *models[SIDE_COUNT];
    bool same_format;
    GArray *pairs;
} Job;

static bool has_format(const Model *model, const char *format) {
    return g_str_equal(model->format, format);
}

static const char *keep(Comparison *comparison, const char *text) {
    return text ? g_string_chunk_insert_const(comparison->texts, text) : NULL;
}

static void G_GNUC_PRINTF(4, 5)
    add_fault(Job *job, const char *kind, const char *name, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *fault = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *subject = g_strjoin(" ", kind, name, NULL);
    Gap gap = {keep(job->result, subject), .max_error = NAN, .sqnr_db = NAN, .fall_db = NAN,
               .fault = keep(job->result, fault)};
    g_array_append_val(job->result->outputs, gap);
}

void comparison_free(Comparison *comparison) {
    if (!comparison)
        return;
    g_array_unref(comparison->outputs);
    g_array_unref(comparison->layers);
    g_ptr_array_unref(comparison->tried);
    g_ptr_array_unref(comparison->notes);
    g_string_chunk_free(comparison->texts);
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_clear_pointer(&comparison->copies[side], model_free);
    g_free(comparison);
}

static Comparison *comparison_new(const char *a, const char *b) {
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.outputs = g_array_new(FALSE, FALSE, sizeof(Gap)),
                               .layers = g_array_new(FALSE, FALSE, sizeof(Gap)),
                               .tried = g_ptr_array_new_with_free_func(g_free),
                               .notes = g_ptr_array_new_with_free_func(g_free),
                               .texts = g_string_chunk_new(1024)};
    comparison->labels[0] = keep(comparison, a);
    comparison->labels[1] = keep(comparison, b);
    return comparison;
}

static bool parse_tolerance(const char *text, const char *example, double *number, GError **error) {
    char *end = NULL;
    if (text)
        *number = g_ascii_strtod(text, &end);
    return !text || (end != text && !*end && *number >= 0) ||
           fail(error, "'%s' is no tolerance: give a number such as %s", text, example);
}

/* In what it computes, and not just in its weights. */
static bool is_quantized(const Model *model) {
    Quant quant;
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            if (node->kind == NODE_OPERATOR && node_result(node) &&
                quant_of(node_result(node), &quant))
                return true;
    return false;
}

static bool request_tolerance(Job *job, GError **error) {
    const CompareOptions *options = job->options;
    /* Two .pte files may run one operator in different kernels. */
    bool same_kernels = job->same_format && !has_format(job->models[0], "pte");
    double rtol = same_kernels ? 1e-4 : 1e-3, atol = same_kernels ? 1e-5 : 1e-4, sqnr = NAN;
    if (!same_kernels && !options->rtol && !options->atol && is_quantized(job->models[0]))
        sqnr = QUANTIZED_SQNR_DB;
    if (!parse_tolerance(options->rtol, "1e-3", &rtol, error) ||
        !parse_tolerance(options->atol, "1e-3", &atol, error) ||
        !parse_tolerance(options->sqnr, "30", &sqnr, error))
        return false;
    request_begin_object(job->bridge, "tolerance");
    request_double(job->bridge, "rtol", MIN(rtol, G_MAXDOUBLE));
    request_double(job->bridge, "atol", MIN(atol, G_MAXDOUBLE));
    request_double(job->bridge, "sqnr", sqnr);
    request_bool(job->bridge, "by_dtype", !options->rtol);
    request_bool(job->bridge, "by_scale", !options->atol);
    request_end_object(job->bridge);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "rtol %g, atol %g", rtol, atol);
    if (isfinite(sqnr))
        g_string_append_printf(text, ", or an SQNR of %g dB", sqnr);
    job->result->tolerance = keep(job->result, text->str);
    return true;
}

static bool request_input_file(Bridge *bridge, const char *name, const char *path, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, "%s: no such file of inputs; check the path", path);
    request_begin_object(bridge, NULL);
    request_text(bridge, "name", name);
    request_file(bridge, path, path);
    request_end_object(bridge);
    return true;
}

static bool request_input_files(Job *job, GError **error) {
    request_begin_array(job->bridge, "inputs");
    for (char **path = job->options->input_files; path && *path; path++)
        if (!request_input_file(job->bridge, NULL, *path, error))
            return false;
    for (char **word = job->options->named_inputs; word && *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        if (g_strv_length(parts) != 2 || !*parts[0])
            return fail(error, "'%s' does not name an input: write NAME=FILE.npy", *word);
        if (!request_input_file(job->bridge, parts[0], parts[1], error))
            return false;
    }
    request_end_array(job->bridge);
    return true;
}

/* With the back ends that it calls, and the other files that its weights are in. */
static void request_model(Job *job, Side side, const char *path) {
    Bridge *bridge = job->bridge;
    const Model *model = job->models[side];
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    request_begin_object(bridge, NULL);
    request_file(bridge, path, job->result->labels[side]);
    request_text(bridge, "format", model->format);
    request_int(bridge, "side", side);
    request_begin_array(bridge, "backends");
    for (guint i = 0; i < model->programs->len; i++)
        FOR_EACH_NODE(node, model_program(model, i)->graph)
            if (runtime_backend(node) && g_hash_table_add(seen, (void *)node->op))
                request_text(bridge, NULL, runtime_backend(node));
    request_end_array(bridge);
    request_begin_array(bridge, "data");
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_PLACEHOLDER(value, (Graph *)graphs->pdata[i]) {
            Source *source = value->storage ? value->storage->source : NULL;
            if (source && source != model->source && g_hash_table_add(seen, source)) {
                request_begin_object(bridge, NULL);
                request_file(bridge, source_path(source), NULL);
                request_end_object(bridge);
            }
        }
    request_end_array(bridge);
    request_end_object(bridge);
}

/* An ONNX file's other programs are its functions. */
static guint count_programs(const Model *model) {
    return has_format(model, "onnx") ? 1 : model->programs->len;
}

static Graph *partner_of(const Job *job, const Graph *graph, Side side) {
    const Model *own = job->models[side], *other = job->models[!side];
    for (guint i = 0; i < count_programs(other); i++) {
        Graph *candidate = model_program(other, i)->graph;
        /* A lone program is lowered as `forward`. */
        if (g_str_equal(candidate->name, graph->name) ||
            (count_programs(own) == 1 && count_programs(other) == 1) ||
            (!job->same_format && count_programs(own) == 1 &&
             g_str_equal(candidate->name, "forward")) ||
            (!job->same_format && count_programs(other) == 1 &&
             g_str_equal(graph->name, "forward")))
            return candidate;
    }
    return NULL;
}

static bool pair_programs(Job *job, GError **error) {
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (guint i = 0; i < count_programs(job->models[side]); i++) {
            Graph *graph = model_program(job->models[side], i)->graph;
            Graph *partner = partner_of(job, graph, side);
            const char *label = job->result->labels[side];
            if (partner && side == 0)
                g_array_append_vals(job->pairs, &(Pair){{graph, partner}}, 1);
            else if (!partner && job->same_format)
                add_fault(job, graph->name, NULL, "is a program of %s only", label);
            else if (!partner && graph->first != graph->output)
                g_ptr_array_add(
                    job->result->notes,
                    g_strdup_printf("only %s has %s, which was not run", label, graph->name));
        }
    return job->pairs->len > 0 || job->same_format ||
           fail(error, "%s and %s have no program of the same name", job->result->labels[0],
                job->result->labels[1]);
}

static guint position_of(const Value *input) {
    g_autoptr(GPtrArray) inputs = graph_inputs(input->producer->graph);
    guint position = 0;
    g_ptr_array_find(inputs, input, &position);
    return position;
}

static void check_inputs(Job *job, const GArray *slots) {
    const char *label = job->result->labels[1];
    bool are_named = job->same_format && !has_format(job->models[0], "pte");
    guint last = 0;
    for (guint i = 0; i < slots->len; i++) {
        const Value *a = g_array_index(slots, Slot, i).values[0];
        const Value *b = g_array_index(slots, Slot, i).values[1];
        if (!a)
            add_fault(job, "input", b->name, "is only in %s", label);
        else if (!b && (job->same_format || type_is_tensor(a->type)))
            add_fault(job, "input", a->name, "is missing from %s", label);
        else if (b && are_named && !g_str_equal(a->name, b->name))
            add_fault(job, "input", a->name, "is named %s in %s", b->name, label);
        else if (b && a->type->dtype && b->type->dtype && a->type->dtype != b->type->dtype)
            add_fault(job, "input", a->name, "%s against %s", dtype_name(a->type->dtype),
                      dtype_name(b->type->dtype));
        else if (b && are_named && has_format(job->models[0], "pt2") && position_of(b) < last)
            add_fault(job, "input", a->name, "comes in another place in %s", label);
        last = a && b ? position_of(b) : last;
    }
}

static void request_input(Bridge *bridge, const GArray *slots, const Value *value, Side side) {
    const Type *type = type_shown(value->type);
    int order[MAX_RANK];
    request_begin_object(bridge, NULL);
    for (guint i = 0; i < slots->len; i++)
        if (g_array_index(slots, Slot, i).values[side] == value)
            request_int(bridge, "slot", i);
    request_text(bridge, "name", value->name);
    request_text(bridge, "dtype", type_is_tensor(type) ? dtype_name(type->dtype) : NULL);
    request_begin_array(bridge, "order");
    for (int i = 0; i < type->rank && type_dim_order(type, value_ranges(value), order); i++)
        request_int(bridge, NULL, order[i]);
    request_end_array(bridge);
    request_end_object(bridge);
}

/* Whether a second call may give something else. PyTorch's side finds that out by itself. */
static bool has_state(const Job *job, const Graph *graph, Side side) {
    FOR_EACH_NODE(node, graph) {
        const Value *value = node_placeholder_value(node);
        if (value ? value->kind == VALUE_BUFFER && has_format(job->models[side], "pte")
                  : role_is_random(node))
            return true;
    }
    return false;
}

static void request_program(Job *job, const Pair *pair, const GArray *slots, Side side) {
    Bridge *bridge = job->bridge;
    const Graph *graph = pair->graphs[side];
    g_autoptr(GPtrArray) inputs = graph_inputs(graph);
    request_begin_object(bridge, NULL);
    request_text(bridge, "name", graph->name);
    request_bool(bridge, "stateful", has_state(job, graph, side));
    request_begin_array(bridge, "inputs");
    for (guint i = 0; i < inputs->len; i++)
        request_input(bridge, slots, inputs->pdata[i], side);
    request_end_array(bridge);
    request_begin_array(bridge, "outputs");
    for (int i = 0; i < graph->output->n_args; i++) {
        const Value *value = arg_as_value(&graph->output->args[i].arg);
        g_autofree char *place = g_strdup_printf("output %d", i);
        request_text(bridge, NULL, value ? value->name : place);
    }
    request_end_array(bridge);
    layers_request_tensors(bridge, pair->candidates, graph, side);
    request_end_object(bridge);
}

static bool request_pairs(Job *job, GError **error) {
    bool layers = job->options->layers;
    if (layers && !job->same_format &&
        (has_format(job->models[0], "onnx") || has_format(job->models[1], "onnx"))) {
        g_ptr_array_add(job->result->notes,
                        g_strdup("ONNX and another format are compared at their outputs only"));
        layers = false;
    }
    Match *match = NULL;
    if (layers && job->same_format &&
        !(match = match_models(job->models[0], job->models[1], error)))
        return false;
    bool has_inputs = job->options->input_files || job->options->named_inputs;
    g_autoptr(GPtrArray) unheard = g_ptr_array_new_with_free_func(g_free);
    request_begin_array(job->bridge, "pairs");
    for (guint i = 0; i < job->pairs->len; i++) {
        Pair *pair = &g_array_index(job->pairs, Pair, i);
        g_autoptr(GArray) slots = slots_pair(pair->graphs);
        check_inputs(job, slots);
        pair->candidates = layers ? layers_propose(pair->graphs, match)
                                  : g_array_new(FALSE, FALSE, sizeof(Candidate));
        request_begin_object(job->bridge, NULL);
        request_begin_array(job->bridge, "programs");
        for (Side side = 0; side < SIDE_COUNT; side++)
            request_program(job, pair, slots, side);
        request_end_array(job->bridge);
        trials_plan(job->bridge, slots, pair->graphs, has_inputs ? unheard : job->result->notes);
        layers_request_candidates(job->bridge, pair->candidates);
        request_end_object(job->bridge);
    }
    request_end_array(job->bridge);
    match_free(match);
    return true;
}

static Gap read_gap(Comparison *comparison, yajl_val row, const char *name, const Graph *graph) {
    return (Gap){keep(comparison, name),
                 graph,
                 .same = answer_truth(row, "same"),
                 .max_error = answer_number(row, "max_error"),
                 .sqnr_db = answer_number(row, "sqnr_db"),
                 .fault = keep(comparison, answer_text(row, "fault")),
                 .non_finite = keep(comparison, answer_text(row, "non_finite")),
                 .arranged = keep(comparison, answer_text(row, "arranged")),
                 .fall_db = NAN};
}

static void read_sentences(const Job *job, const Pair *pair, yajl_val answer, const char *key,
                           GPtrArray *sentences) {
    ANSWER_FOR_EACH(item, answer, key)
    if (YAJL_IS_STRING(item))
        g_ptr_array_add(sentences, job->pairs->len == 1 ? g_strdup(item->u.string)
                                                        : g_strdup_printf("%s (%s)", item->u.string,
                                                                          pair->graphs[0]->name));
}

static void read_pair(Job *job, const Pair *pair, yajl_val answer) {
    Comparison *result = job->result;
    bool outputs_agree = true;
    ANSWER_FOR_EACH(row, answer, "outputs") {
        const char *names[] = {answer_text(row, "name"), answer_text(row, "other")};
        Gap gap = read_gap(result, row, names[0] ? names[0] : "", pair->graphs[0]);
        for (Side side = 0; side < SIDE_COUNT; side++)
            gap.values[side] =
                names[side] ? graph_find_value(pair->graphs[side], names[side]) : NULL;
        outputs_agree = outputs_agree && gap.same;
        g_array_append_val(result->outputs, gap);
    }
    g_autofree Gap *gaps = g_new0(Gap, pair->candidates->len + 1);
    ANSWER_FOR_EACH(row, answer, "layers") {
        double index = answer_number(row, "candidate");
        if (index >= 0 && index < pair->candidates->len) {
            const Value *a = g_array_index(pair->candidates, Candidate, (guint)index).values[0];
            gaps[(guint)index] = read_gap(result, row, a->name, pair->graphs[0]);
        }
    }
    for (guint i = 0; i < pair->candidates->len; i++)
        memcpy(gaps[i].values, g_array_index(pair->candidates, Candidate, i).values,
               sizeof gaps[i].values);
    read_sentences(job, pair, answer, "tried", result->tried);
    read_sentences(job, pair, answer, "notes", result->notes);
    layers_choose(result, pair->candidates, gaps, outputs_agree);
    if (!result->layers_on)
        result->layers_on = keep(result, answer_text(answer, "layers_on"));
}

static bool comes_before(const Gap *gap, const Gap *other) {
    return gap->values[0] &&
           (!other || node_compare(gap->values[0]->producer, other->values[0]->producer) < 0);
}

static void conclude(Comparison *comparison) {
    const GArray *lists[] = {comparison->layers, comparison->outputs};
    const Gap *in_both = NULL;
    comparison->same = true;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint j = 0; j < lists[i]->len; j++) {
            const Gap *gap = &g_array_index(lists[i], Gap, j);
            const Gap **non_finite = g_strcmp0(gap->non_finite, "both") == 0 && gap->same
                                         ? &in_both
                                         : &comparison->first_non_finite;
            comparison->same = comparison->same && gap->same;
            if (!gap->same && comes_before(gap, comparison->first))
                comparison->first = gap;
            if (gap->non_finite && comes_before(gap, *non_finite))
                *non_finite = gap;
        }
    if (!comparison->first_non_finite)
        comparison->first_non_finite = in_both;
}

static const char *packages_for(const Job *job) {
    bool onnx = has_format(job->models[0], "onnx") || has_format(job->models[1], "onnx");
    if (has_format(job->models[0], "pte") || has_format(job->models[1], "pte"))
        return onnx ? "executorch onnxruntime" : "executorch";
    return !onnx ? "torch numpy" : job->same_format ? "onnxruntime" : "torch onnxruntime";
}

static void clear_pair(void *pair) {
    g_clear_pointer(&((Pair *)pair)->candidates, g_array_unref);
}

static bool run(Job *job, const char *const paths[SIDE_COUNT], GError **error) {
    g_autoptr(GArray) pairs = job->pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    g_array_set_clear_func(pairs, clear_pair);
    job->same_format = has_format(job->models[0], job->models[1]->format);
    job->result->one_is_quantized = is_quantized(job->models[0]) != is_quantized(job->models[1]);
    request_begin_array(job->bridge, "files");
    for (Side side = 0; side < SIDE_COUNT; side++)
        request_model(job, side, paths[side]);
    request_end_array(job->bridge);
    request_namespaces(job->bridge, job->models[0], job->models[1]);
    if (!request_tolerance(job, error) || !request_input_files(job, error) ||
        !pair_programs(job, error) || !request_pairs(job, error))
        return false;
    yajl_val answer = bridge_ask(job->bridge, packages_for(job), error);
    for (guint i = 0; answer && i < pairs->len; i++)
        read_pair(job, &g_array_index(pairs, Pair, i),
                  answer_item(answer_member(answer, "pairs"), i));
    conclude(job->result);
    return answer;
}

static bool check_runnable(const Model *model, GError **error) {
    return has_format(model, "pt2") || has_format(model, "pte") || has_format(model, "onnx") ||
           fail(error,
                "%s: compare runs .pt2 and ONNX files, and .pte; diff compares any two by their "
                "structure",
                model->path);
}

Comparison *compare_models(Model *a, Model *b, const CompareOptions *options, GError **error) {
    if (!check_runnable(a, error) || !check_runnable(b, error))
        return NULL;
    g_autoptr(Bridge) bridge = bridge_new("compare", &options->python, error);
    const char *path =
        bridge ? bridge_model_file(bridge, a, history_position(a), "edited", error) : NULL;
    g_autoptr(Comparison) result =
        comparison_new(history_position(a) ? "the edited model" : a->path, b->path);
    /* Saving may rename a tensor, and Python has to be told what is in the file. */
    if (!path || (history_position(a) && !(a = result->copies[0] = format_open(path, error))))
        return NULL;
    Job job = {bridge, result, options, {a, b}};
    return run(&job, (const char *[]){path, b->path}, error) ? g_steal_pointer(&result) : NULL;
}

Comparison *compare_edits(Model *model, const CompareOptions *options, GError **error) {
    static const char *const names[] = {"opened", "edited"};
    if (!check_runnable(model, error))
        return NULL;
    if (history_position(model) == 0) {
        fail(error, "there are no edits to compare with the file yet; :compare FILE takes another");
        return NULL;
    }
    g_autoptr(Bridge) bridge = bridge_new("compare", &options->python, error);
    if (!bridge)
        return NULL;
    g_autoptr(Comparison) result = comparison_new("the opened model", "the edited model");
    const char *paths[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++) {
        guint position = side ? history_position(model) : 0;
        if (!(paths[side] = bridge_model_file(bridge, model, position, names[side], error)) ||
            !(result->copies[side] = format_open(paths[side], error)))
            return NULL;
    }
    Job job = {bridge, result, options, {result->copies[0], result->copies[1]}};
    return run(&job, paths, error) ? g_steal_pointer(&result) : NULL;
}
