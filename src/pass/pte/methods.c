/* Passes on a .pte's methods as wholes. */
#include "ops/runtime.h"
#include "pass/pass.h"

#include <string.h>

static Program *find_method(const Model *model, const char *name, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < model->programs->len; i++) {
        Program *program = model_program(model, i);

        if (g_str_equal(program->graph->name, name))
            return program;
        g_string_append_printf(names, "%s%s", i ? ", " : "", program->graph->name);
    }
    fail(error, "there is no method '%s'; the file has %s", name, names->str);
    return NULL;
}

static bool rename_method(PassContext *context, Graph *graph, GError **error) {
    Program *program = find_method(graph->model, option_text(pass_options(context), "from"), error);

    if (!program || !edit_rename_program(program, option_text(pass_options(context), "to"), error))
        return false;
    FOR_EACH_NODE(node, program->graph)
        if (runtime_is_delegate(node) && !node->n_bodies)
            pass_note(
                context,
                "%s may look for its code under the method's old name: try the file on the device",
                node->op + strlen(OP_DELEGATE_PREFIX));
    pass_note(context, "an ETRecord that was made with this file knows the method by its old name");
    return true;
}

const Pass rename_method_pass = {
    .name = "rename-method",
    .summary = "Give a method of a .pte another name",
    .options = (const PassOption[]){{"from", OPTION_STRING, "forward", "Its name"},
                                    {"to", OPTION_STRING, NULL, "Its new name", true},
                                    {NULL}},
    .visit = VISIT_ONCE,
    .reach = REACH_LOWERED,
    .run = rename_method,
};

/* The first contents of shared state may be stored with only one of the methods. */
static void note_state(PassContext *context, const Program *dropped) {
    FOR_EACH_PLACEHOLDER(state, dropped->graph) {
        if (!state->placement || state->placement->arena < 2 || !state->storage ||
            state->storage->unreadable)
            continue;
        pass_note(context, "loading %s gave state in arena %d its first contents",
                  dropped->graph->name, state->placement->arena);
    }
}

static bool drop_method(PassContext *context, Graph *graph, GError **error) {
    g_auto(GStrv) names = g_strsplit(option_text(pass_options(context), "name"), ",", -1);

    if (!*names)
        return fail(error, "name the methods to drop: drop-method name=a,b");
    for (char **name = names; *name; name++) {
        Program *program = find_method(graph->model, g_strstrip(*name), error);

        if (!program || !edit_drop_program(program, error))
            return false;
        note_state(context, program);
    }
    return true;
}

const Pass drop_method_pass = {
    .name = "drop-method",
    .summary = "Remove methods from a .pte, with the weights that only they use",
    .options =
        (const PassOption[]){
            {"name", OPTION_STRING, NULL, "The methods, with commas between", true}, {NULL}},
    .visit = VISIT_ONCE,
    .reach = REACH_LOWERED,
    .run = drop_method,
};

/* As the kind of `like`, which its callers expect. */
static bool parse_like(const char *text, const Arg *like, Arg *out, GError **error) {
    gint64 integer;
    char *end;

    if (like->kind == ARG_STRING) {
        *out = arg_text(ARG_STRING, text);
        return true;
    }
    if (like->kind == ARG_BOOL) {
        *out = arg_bool(g_ascii_strcasecmp(text, "true") == 0);
        return out->integer || g_ascii_strcasecmp(text, "false") == 0 ||
               fail(error, "'%s' is not true or false", text);
    }
    if (like->kind == ARG_FLOAT) {
        *out = arg_float(g_ascii_strtod(text, &end));
        return (*text && !*end) || fail(error, "'%s' is not a number", text);
    }
    if (!g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &integer, NULL))
        return fail(error, "'%s' is not a whole number", text);
    *out = arg_int(integer);
    return true;
}

/* The same number of elements, in a constant of its own. */
static bool set_tensor(Value *constant, char **items, GError **error) {
    Dtype dtype = constant->type->dtype;
    guint count = g_strv_length(items);
    uint64_t size;

    if (!sym_is(type_element_count(constant->type), count) ||
        !type_bytes(constant->type, NULL, &size) ||
        type_layout(constant->type, NULL) != LAYOUT_CONTIGUOUS)
        return fail(error, "it gives a tensor, so give each of its elements, with commas between");
    g_autofree void *bytes = g_malloc0(size + 1);
    Arg like = dtype == DTYPE_BOOL                       ? arg_bool(false)
               : dtype_category(dtype) == CATEGORY_FLOAT ? arg_float(0)
                                                         : arg_int(0);
    for (guint i = 0; i < count; i++) {
        Arg item;

        if (!parse_like(g_strstrip(items[i]), &like, &item, error))
            return false;
        if (!(item.kind == ARG_FLOAT ? dtype_encode(dtype, bytes, i, item.real)
                                     : dtype_encode_int(dtype, bytes, i, item.integer)))
            return fail(error, "%s cannot hold %s", dtype_name(dtype), items[i]);
    }
    edit_set_storage(constant, storage_in_memory(constant->producer->graph->model,
                                                 g_bytes_new_take(g_steal_pointer(&bytes), size)));
    return true;
}

static bool set_method(PassContext *context, Graph *graph, GError **error) {
    const char *name = option_text(pass_options(context), "name");
    const char *text = option_text(pass_options(context), "value");
    Program *program = find_method(graph->model, name, error);

    if (!program)
        return false;
    Node *output = program->graph->output;
    const Arg *first = output->n_args ? &output->args[0].arg : NULL;
    Value *tensor = arg_as_value(first);
    if (!first || first->kind == ARG_LIST || first->kind == ARG_NONE ||
        (output->operands && !(tensor && tensor->kind == VALUE_CONSTANT && output->n_args == 1)))
        return fail(error, "%s is no constant method that gives numbers, text or one tensor", name);
    g_auto(GStrv) items =
        g_strsplit(text, ",", first->kind == ARG_STRING && output->n_args == 1 ? 1 : -1);
    if (tensor)
        return set_tensor(tensor, items, error);
    guint count = g_strv_length(items);
    if (!count)
        return fail(error, "value= is empty");
    g_autofree NamedArg *results = g_new0(NamedArg, count);
    for (guint i = 0; i < count; i++) {
        results[i] = output->args[MIN((int)i, output->n_args - 1)];
        if (!parse_like(count > 1 ? g_strstrip(items[i]) : items[i],
                        &output->args[MIN((int)i, output->n_args - 1)].arg, &results[i].arg, error))
            return false;
    }
    edit_set_args(output, (int)count, results);
    pass_note(context, "only what %s tells its caller changes: the other methods keep their sizes",
              name);
    return true;
}

const Pass set_method_pass = {
    .name = "set-method",
    .summary = "Change what a constant method of a .pte gives, such as get_max_seq_len",
    .options = (const PassOption[]){{"name", OPTION_STRING, NULL, "The method", true},
                                    {"value", OPTION_STRING, NULL,
                                     "What it gives; for several, with commas between", true},
                                    {NULL}},
    .visit = VISIT_ONCE,
    .reach = REACH_LOWERED,
    .run = set_method,
};

static bool move_weights(PassContext *context, Graph *graph, GError **error) {
    const char *to = option_text(pass_options(context), "to");
    bool outwards = g_ascii_strcasecmp(to + (*to == '.'), "ptd") == 0, has_delegates = false;

    if (!outwards && g_ascii_strcasecmp(to + (*to == '.'), "pte") != 0)
        return fail(error,
                    "to= is ptd or pte: the data file is always named like the saved program");
    FOR_EACH_NODE(node, graph) {
        has_delegates |= runtime_is_delegate(node);
        if (runtime_is_delegate(node) && !node->n_bodies && outwards)
            pass_note(context, "what %s has compiled into its own data stays in the .pte",
                      node->op + strlen(OP_DELEGATE_PREFIX));
    }
    g_autoptr(GPtrArray) graphs = graph_with_bodies(graph);
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_PLACEHOLDER(weight, (Graph *)graphs->pdata[i]) {
            if (!weight->storage || (weight->kind != VALUE_CONSTANT && !weight->external && i == 0))
                continue;
            if (weight->storage->unreadable && !outwards)
                return fail(error, "%s cannot move: %s", weight->name, weight->storage->unreadable);
            /* A constant method has to answer before any data file is at hand. */
            if (i == 0 && !(outwards && (value_is_output(weight) || !weight->storage->size)))
                edit_set_external(weight, outwards);
        }
    }
    if (has_delegates)
        edit_set_delegate_data(graph->program, outwards ? HOME_BESIDE : HOME_INSIDE);
    return true;
}

const Pass move_weights_pass = {
    .name = "move-weights",
    .summary = "Move the weights of a .pte to a .ptd file beside it, or back",
    .options = (const PassOption[]){{"to", OPTION_STRING, NULL, "ptd or pte", true}, {NULL}},
    .visit = VISIT_PROGRAMS,
    .reach = REACH_LOWERED,
    .run = move_weights,
};
