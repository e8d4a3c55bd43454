#include "command/families/draw_commands.h"

#include "command/families/families.h"
#include "command/step_diff.h"
#include "command/words.h"
#include "draw/contrast.h"
#include "draw/export.h"
#include "format/format.h"

enum { MAX_SUGGESTIONS = 5 };

static const DrawingScreen *screen;

void draw_commands_use_screen(const DrawingScreen *new_screen) {
    screen = new_screen;
}

static bool ends_in_component(const char *path, const char *tail) {
    size_t length = strlen(path), tail_length = strlen(tail);
    return length > tail_length && g_str_has_suffix(path, tail) &&
           path[length - tail_length - 1] == '.';
}

/* The modules that hold operators, in the order they first run. */
static GPtrArray *used_modules(const Model *model) {
    GPtrArray *modules = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            for (const Module *module = node->kind == NODE_OPERATOR ? node->module : NULL;
                 module && g_hash_table_add(seen, (void *)module); module = module->parent)
                g_ptr_array_add(modules, (void *)module);
    return modules;
}

static int compare_depths(const void *a, const void *b) {
    return (*(const Module *const *)a)->depth - (*(const Module *const *)b)->depth;
}

/* By its path, or by the end of it: "layers.0". */
static const Module *find_module(const Model *model, const char *path, GError **error) {
    g_autoptr(GPtrArray) modules = used_modules(model);
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    for (guint i = 0; i < modules->len; i++) {
        const Module *module = modules->pdata[i];
        if (strcmp(module->path, path) == 0)
            return module;
        if (ends_in_component(module->path, path))
            g_ptr_array_add(matches, (void *)module);
    }
    if (matches->len == 1)
        return matches->pdata[0];
    GPtrArray *offered = matches->len ? matches : modules;
    g_ptr_array_sort(offered, compare_depths);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(offered->len, MAX_SUGGESTIONS); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", ((Module *)offered->pdata[i])->path);
    if (modules->len == 0)
        fail(error, "%s records no modules: draw the part around a tensor instead", model->path);
    else
        fail(error, "%s has %s module '%s' (%s%s)", model->path,
             matches->len ? "more than one" : "no", path, list->str,
             offered->len > MAX_SUGGESTIONS ? "..." : "");
    return NULL;
}

bool scope_from_words(Model *model, const Graph *near, const ScopeWords *words, Scope *scope,
                      GError **error) {
    if (words->radius < NOT_SAID || words->depth < NOT_SAID)
        return fail(error, "a radius or depth is 0 or more");
    if (words->radius != NOT_SAID && !words->around)
        return fail(error, "a radius needs a tensor or node to draw around");
    if (words->around && words->module)
        return fail(error, "draw either a module or the part around a tensor");
    if (words->abridgements && (words->around || words->module || words->depth != NOT_SAID))
        return fail(
            error,
            "an overview is of a whole graph, with no module, depth or tensor to draw around");
    *scope = (Scope){.model = model,
                     .abridgements = words->abridgements,
                     .radius = words->radius == NOT_SAID ? DEFAULT_RADIUS : words->radius,
                     .folding = {MAX(words->depth, 0)}};
    if (words->graph && !(near = scope->graph = model_find_graph(model, words->graph)))
        return fail(error, "%s has no graph '%s': `dimscope info` lists them", model->path,
                    words->graph);
    if (words->around && !(scope->around = model_find_node(model, near, words->around)))
        return fail(error, "%s has no tensor or node '%s': `dimscope tensors` lists them",
                    model->path, words->around);
    return !words->module || (scope->module = find_module(model, words->module, error));
}

static bool parse_count(const char *text, int *count, GError **error) {
    gint64 number;
    if (!g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &number, NULL))
        return fail(error, "'%s' is not a number from 0 up", text);
    *count = (int)number;
    return true;
}

static bool parse_word(const Model *model, char *word, ScopeWords *words, GError **error) {
    char *value = strchr(word, '=');
    if (g_str_has_prefix(word, "radius="))
        return parse_count(value + 1, &words->radius, error);
    if (g_str_has_prefix(word, "depth="))
        return parse_count(value + 1, &words->depth, error);
    if (g_str_has_prefix(word, "around="))
        words->around = value + 1;
    else if (g_str_has_prefix(word, "graph="))
        words->graph = value + 1;
    else if (g_str_has_prefix(word, "module="))
        words->module = value + 1;
    else if (value && !model_find_module(model, word))
        return fail(error, ":dot has no option '%s' (around, radius, depth, module, graph)", word);
    else if (strcmp(word, "overview") == 0 && !model_find_module(model, word))
        words->abridgements = OVERVIEW;
    else if (strcmp(word, "all") != 0)
        words->module = word;
    return true;
}

static bool run_dot(const Invocation *call, GError **error) {
    Session *session = call->session;
    g_autofree char *path = words_expand_path(call->argv[0]);
    ScopeWords words = {.radius = NOT_SAID, .depth = NOT_SAID};
    for (int i = 1; i < call->argc; i++)
        if (!parse_word(session->model, call->argv[i], &words, error))
            return false;
    Scope scope;
    if (!draw_check_path(session->model, path, error) ||
        !scope_from_words(session->model, session->selected->graph, &words, &scope, error))
        return false;
    if (!call->force && !session_may_write(session, path, "dot", error))
        return false;

    g_autofree char *note = NULL;
    bool drawn = false;
    if (call->argc == 1 && screen && !screen->export_view(call, path, &drawn, &note, error))
        return false;
    if (!drawn && !draw_scope_to_file(&scope, path, &note, error))
        return false;
    session_say(session, "wrote %s%s%s", path, note ? ", " : "", note ? note : "");
    return true;
}

static bool run_diff(const Invocation *call, GError **error) {
    Session *session = call->session;
    g_autofree char *path =
        call->argc ? words_expand_path(call->argv[0]) : g_strdup(session->model->path);
    g_autoptr(Model) other = format_open(path, error);
    if (!other)
        return false;
    g_autoptr(Diff) diff = call->argc ? diff_models(session->model, other, error)
                                      : diff_models(other, session->model, error);
    if (!diff)
        return false;
    if (diff_is_empty(diff)) {
        session_say(session, "no differences from %s%s%s%s", path,
                    diff->inconclusive ? " in what could be compared" : "",
                    diff->unverified->len ? "; " : "",
                    diff->unverified->len ? (const char *)diff->unverified->pdata[0] : "");
    } else if (screen && screen->show_diff(call, diff, other)) {
        diff = NULL;
        other = NULL;
    } else {
        g_autoptr(GPtrArray) changes = contrast_changes(diff);
        g_autofree char *text = diff_text(diff, changes);
        session_say(session, "%s", g_strchomp(text));
    }
    return true;
}

void draw_commands_register(void) {
    static const Command commands[] = {
        {"dot", "FILE [all|MODULE] [depth=N] [around=NAME] [radius=N] [graph=NAME]",
         "Export this view, a module or all the model as .dot, .svg, .png or .pdf", run_dot, 1, -1,
         .complete = {COMPLETE_PATH, COMPLETE_MODULE, COMPLETE_MODULE}},
        {"diff", "[FILE]", "Show how another file differs, or what the edits changed in this one",
         run_diff, 0, 1, .complete = {COMPLETE_PATH}},
    };
    command_register(commands, G_N_ELEMENTS(commands));
}
