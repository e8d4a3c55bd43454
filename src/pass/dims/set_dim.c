/* Makes one dim of an input dynamic, or changes a symbol's range or name, or fixes it. */
#include "pass/dims/fit_range.h"
#include "pass/dims/known_sizes.h"
#include "pass/dims/symbols.h"

static const PassOption options[] = {
    {"input", OPTION_STRING, NULL, "The input whose dim it is; needless if there is one"},
    {"dim", OPTION_INT, "0", "Which of its dims"},
    {"symbol", OPTION_STRING, NULL, "A symbol, in place of input= and dim="},
    {"name", OPTION_STRING, NULL, "The symbol's new name; that of another joins the two"},
    {"min", OPTION_INT, NULL, "Its smallest size"},
    {"max", OPTION_STRING, NULL, "Its largest size, or none"},
    {"value", OPTION_INT, NULL, "The number to fix it at, also if it is static"},
    {"mix_rows", OPTION_BOOL, "false", "Change a static batch whose rows are not independent"},
    {"program", OPTION_STRING, NULL, "Which program, if several have it"},
    {NULL},
};

/* What the options point at: a static dim of an input, or else a symbol. */
typedef struct {
    Graph *graph;
    Value *input;
    int dim;
    Sym symbol;
} Target;

static bool read_range(const PassOptions *given, Range *range, GError **error) {
    const char *max = option_text(given, "max");
    range->min = option_is_set(given, "min") ? option_int(given, "min") : range->min;
    if (g_strcmp0(max, "none") == 0)
        range->max = RANGE_NO_MAX;
    else if (max && !g_ascii_string_to_signed(max, 10, 0, INT64_MAX, &range->max, NULL))
        return fail(error, "max takes a size or none, not '%s'", max);
    return range->min >= 0 || fail(error, "min cannot be negative");
}

typedef struct {
    GArray *dims; /* of FreedDim */
    int64_t size;
    GError *obstacle;
} Resizing;

/* A static size becomes another by way of a symbol whose range reaches from one to the other. */
static bool try_resize(PassContext *context, Node *site, void *data,
                       G_GNUC_UNUSED GError **unused) {
    Resizing *resizing = data;
    const FreedDim *freed = (const FreedDim *)(void *)resizing->dims->data;
    GError **error = &resizing->obstacle;
    bool is_lenient = freed->dim > 0 || option_bool(pass_options(context), "mix_rows");
    g_clear_error(error);
    return free_dims(context, site->graph, freed, resizing->dims->len, error) &&
           (is_lenient ||
            free_dims_check_rows(context, site->graph, freed->symbol, ROWS_APART, error)) &&
           symbols_replace(context, site->graph->program, freed->symbol, sym_int(resizing->size),
                           error) &&
           known_sizes_fold_all(context, site->graph, error);
}

/* Inputs that have the same size in the same place go with it, unless the graph needs them to stay.
 */
static bool resize(PassContext *context, const Target *target, int64_t size, GError **error) {
    Sym old = target->input->type->sizes[target->dim];
    if (size < 1 || sym_is(old, size))
        return sym_is(old, size) || fail(error, "value has to be 1 or more for a static dim");
    Sym symbol = free_dims_fresh_symbol(target->graph->program, target->dim == 0 ? "batch" : "dim");
    FreedDim freed = {target->input, target->dim, symbol, MIN(old->number, size),
                      MAX(old->number, size)};
    g_autoptr(GArray) dims = g_array_new(FALSE, FALSE, sizeof(FreedDim));
    g_autoptr(GPtrArray) inputs = free_dims_inputs(target->graph);
    g_array_append_val(dims, freed);
    for (guint i = 0; i < inputs->len; i++) {
        freed.input = inputs->pdata[i];
        if (freed.input != target->input && freed.dim < freed.input->type->rank &&
            freed.input->type->sizes[freed.dim] == old)
            g_array_append_val(dims, freed);
    }
    Resizing resizing = {dims, size};
    bool done = pass_rewrite(context, target->input->producer, try_resize, &resizing);
    if (!done && dims->len > 1) {
        g_autoptr(GError) first = g_steal_pointer(&resizing.obstacle);
        g_array_set_size(dims, 1);
        done = pass_rewrite(context, target->input->producer, try_resize, &resizing);
        g_clear_error(&resizing.obstacle);
        resizing.obstacle = done ? NULL : g_steal_pointer(&first);
    }
    for (guint i = 0; done && i < dims->len; i++)
        pass_note(context, "dim %d of %s goes from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                  target->dim, g_array_index(dims, FreedDim, i).input->name, old->number, size);
    if (resizing.obstacle)
        g_propagate_error(error, resizing.obstacle);
    return done;
}

static bool free_dim(PassContext *context, const Target *target, GError **error) {
    const PassOptions *given = pass_options(context);
    if (option_is_set(given, "value"))
        return resize(context, target, option_int(given, "value"), error);
    Range range = {1, RANGE_NO_MAX};
    Sym symbol =
        option_is_set(given, "name")
            ? sym_symbol(option_text(given, "name"))
            : free_dims_fresh_symbol(target->graph->program, target->dim == 0 ? "batch" : "dim");
    if (!read_range(given, &range, error))
        return false;
    FreedDim freed = {target->input, target->dim, symbol, range.min, range.max};
    return fit_range(context, freed, !option_is_set(given, "min"), !option_is_set(given, "max"),
                     error) &&
           (target->dim > 0 ||
            free_dims_check_rows(context, target->graph, symbol, ROWS_MAY_MIX, error));
}

static bool change_symbol(PassContext *context, const Target *target, GError **error) {
    const PassOptions *given = pass_options(context);
    Program *program = target->graph->program;
    if (option_is_set(given, "value"))
        return (option_int(given, "value") >= 0 || fail(error, "value cannot be negative")) &&
               symbols_replace(context, program, target->symbol,
                               sym_int(option_int(given, "value")), error) &&
               known_sizes_fold_all(context, target->graph, error);
    Range range = range_of(program->ranges, target->symbol);
    if (!option_is_set(given, "name") && !option_is_set(given, "min") &&
        !option_is_set(given, "max"))
        pass_note(context, "%s is dynamic already; name=, min=, max= or value= changes it",
                  target->symbol->name);
    Range old = range;
    if (!read_range(given, &range, error))
        return false;
    if ((range.min < old.min || range.max > old.max) && !target->graph->dialect->only_declares)
        pass_note(context,
                  "the graph has only the Python branches that the old range of %s took; compare "
                  "it with the module at the new sizes",
                  target->symbol->name);
    return symbols_set_range(program, target->symbol, range.min, range.max, error) &&
           (!option_is_set(given, "name") ||
            symbols_replace(context, program, target->symbol,
                            sym_symbol(option_text(given, "name")), error));
}

static bool change(PassContext *context, G_GNUC_UNUSED Node *site, void *data, GError **error) {
    const Target *target = data;
    return target->symbol ? change_symbol(context, target, error)
                          : free_dim(context, target, error);
}

/* With `any`, the first will do. */
static Value *find_input(const Graph *graph, const char *name, bool any) {
    g_autoptr(GPtrArray) inputs = free_dims_inputs(graph);
    for (guint i = 0; i < inputs->len; i++)
        if (name ? g_str_equal(((Value *)inputs->pdata[i])->name, name) : any || inputs->len == 1)
            return inputs->pdata[i];
    return NULL;
}

static bool find_program(const PassOptions *given, const Model *model, Target *target,
                         GError **error) {
    const char *wanted = option_text(given, "program"), *input = option_text(given, "input");
    target->symbol = sym_symbol(option_text(given, "symbol"));
    for (guint i = 0; i < model->programs->len && !target->graph; i++) {
        const Program *program = model_program(model, i);
        if (wanted && !g_str_equal(program->graph->name, wanted))
            continue;
        if (target->symbol ? symbols_has(program, target->symbol)
                           : (target->input = find_input(program->graph, input,
                                                         option_is_set(given, "value"))) != NULL)
            target->graph = program->graph;
    }
    if (target->graph)
        return true;
    if (!target->symbol && !input)
        return fail(error, "say which dim, with input= and dim=, or with symbol=");
    return fail(error, "there is no %s '%s'; `dimscope info` lists them",
                target->symbol ? "symbol" : "input", target->symbol ? target->symbol->name : input);
}

static bool find_dim(const PassOptions *given, Target *target, GError **error) {
    const Type *type = type_shown(target->input->type);
    int64_t dim = option_int(given, "dim");
    if (dim < -type->rank || dim >= type->rank)
        return fail(error, "%s has %d dims, numbered from 0", target->input->name, type->rank);
    target->dim = (int)(dim < 0 ? dim + type->rank : dim);
    Sym size = type->sizes[target->dim];
    target->symbol = size && size->kind == SYM_SYMBOL ? size : NULL;
    g_autofree char *text = sym_to_string(size);
    return target->symbol || sym_as_int(size, NULL) ||
           fail(error, "dim %d of %s is %s; name the symbol to change with symbol=", target->dim,
                target->input->name, text);
}

/* A dim with neither size nor name, as ONNX allows, has only to be given one. */
static bool name_unknown_dim(PassContext *context, const Target *target) {
    int64_t dim = option_int(pass_options(context), "dim");
    Type draft = *target->input->type;
    if (dim < 0 || dim >= draft.rank || draft.sizes[dim])
        return false;
    draft.sizes[dim] = free_dims_fresh_symbol(target->graph->program, "dim");
    edit_set_type(target->input, type_intern(&draft), false);
    return true;
}

static bool run(PassContext *context, Graph *graph, GError **error) {
    const PassOptions *given = pass_options(context);
    Target target = {0};
    if (g_strcmp0(option_text(given, "name"), "") == 0)
        return fail(error, "a name cannot be empty");
    if (!find_program(given, graph->model, &target, error))
        return false;
    if (target.input && name_unknown_dim(context, &target))
        pass_note(context, "that dim of %s had neither a size nor a name", target.input->name);
    if (target.input && !find_dim(given, &target, error))
        return false;
    pass_rewrite(context, target.input ? target.input->producer : target.graph->first, change,
                 &target);
    return true;
}

const Pass set_dim_pass = {
    .name = "set-dim",
    .summary = "Make an input's dim dynamic, or change a symbol's range or name, or fix it",
    .options = options,
    .visit = VISIT_ONCE,
    .run = run,
};
