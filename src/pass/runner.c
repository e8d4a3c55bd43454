#include "pass/runner.h"

#include "ir/changes.h"
#include "ir/verify.h"
#include "ops/runtime.h"
#include "ops/schema.h"
#include "pass/context.h"
#include "pass/registry.h"
#include "pass/unlock.h"
#include "target/executorch/settle.h"
#include <string.h>

#define SKIP_OPTION "skip_rewrites="
#define MAX_OPTION "max_rewrites="
#define PATTERNS_OPTION "break_patterns"

typedef struct {
    const Pass *pass;
    PassOptions *options;
    RewriteChoice choice;
} Request;

static void request_clear(Request *request) {
    g_clear_pointer(&request->options, options_free);
    g_clear_pointer(&request->choice.skipped, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

void pass_result_free(PassResult *result) {
    if (!result)
        return;
    g_free(result->name);
    g_ptr_array_unref(result->notes);
    g_free(result);
}

char *pass_result_summary(const PassResult *result) {
    const guint counts[] = {result->added, result->removed, result->modified};
    const char *const words[] = {"added", "removed", "modified"};
    g_autoptr(GString) parts = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i] > 0)
            g_string_append_printf(parts, "%s%u %s", parts->len ? ", " : "", counts[i], words[i]);
    return g_strconcat(result->name, ": ",
                       parts->len ? parts->str
                       : result->changed
                           ? result->programs_changed ? "methods changed" : "ranges changed"
                           : "no change",
                       NULL);
}

static bool parse_rewrite_number(const char *text, guint *number, GError **error) {
    guint64 parsed;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &parsed, NULL))
        return fail(error, "'%s' is not the number of a rewrite", text);
    *number = (guint)parsed;
    return true;
}

static bool parse_skipped(const char *list, RewriteChoice *choice, GError **error) {
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    if (!choice->skipped)
        choice->skipped = g_hash_table_new(NULL, NULL);
    for (char **item = items; *item; item++) {
        guint number = 0;
        if (!parse_rewrite_number(*item, &number, error))
            return false;
        g_hash_table_add(choice->skipped, GUINT_TO_POINTER(number));
    }
    return true;
}

static bool parse_request(const char *spec, Request *request, GError **error) {
    g_auto(GStrv) words = NULL;
    /* The shell has already taken the quotes off -p 'my passes/fuse.lua'. */
    if (strchr(spec, ' ') && g_file_test(spec, G_FILE_TEST_IS_REGULAR))
        words = g_strsplit(spec, "\n", 1);
    else if (!g_shell_parse_argv(spec, NULL, &words, NULL))
        return fail(error,
                    "'%s' is not a pass's name followed by NAME=VALUE options; check its quotes",
                    spec);
    if (!(request->pass = pass_find(words[0], error)))
        return false;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (char **word = words + 1; *word; word++) {
        bool parsed = true;
        if (g_str_has_prefix(*word, SKIP_OPTION))
            parsed = parse_skipped(*word + strlen(SKIP_OPTION), &request->choice, error);
        else if (g_str_has_prefix(*word, MAX_OPTION))
            parsed = parse_rewrite_number(*word + strlen(MAX_OPTION), &request->choice.last, error);
        else if (g_str_equal(*word, PATTERNS_OPTION) || g_str_equal(*word, PATTERNS_OPTION "=true"))
            request->choice.breaks_patterns = true;
        else
            g_ptr_array_add(own, *word);
        if (!parsed)
            return false;
    }
    g_ptr_array_add(own, NULL);
    request->options =
        options_parse(request->pass->name, request->pass->options, (char **)own->pdata, error);
    return request->options != NULL;
}

/* A script may want to look inside a delegate, which nothing can edit. */
static bool may_enter(const PassContext *context, const Node *owner) {
    return context->pass->data || !runtime_is_delegate(owner);
}

static bool visit(PassContext *context, Graph *graph, GError **error) {
    if (context->pass->visit == VISIT_EVERY_GRAPH && graph->n_owners > 0)
        PASS_FOR_EACH_NODE(node, context, graph)
            for (int i = 0; node->live && i < node->n_bodies && may_enter(context, node); i++)
                if (!visit(context, node->bodies[i], error))
                    return false;
    return !context->failure && context->pass->run(context, graph, error) && !context->failure;
}

static bool visit_programs(PassContext *context, GError **error) {
    guint count = context->pass->visit == VISIT_ONCE ? 1 : context->model->programs->len;
    g_autoptr(GError) own = NULL;
    for (guint i = 0; i < count; i++) {
        if (visit(context, model_program(context->model, i)->graph, &own))
            continue;
        /* A script's own error has the file and the line. */
        if (own && (context->pass->data || !context->failure))
            g_propagate_error(error, g_steal_pointer(&own));
        else if (context->failure)
            g_propagate_error(error, g_steal_pointer(&context->failure));
        return fail(error, "it failed, and gave no reason");
    }
    return true;
}

static bool check_schemas(const Model *model, guint mark, GError **error) {
    const GArray *edits = journal_pending(model);
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    for (guint i = mark; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        bool changes_call = edit->kind == EDIT_OP || edit->kind == EDIT_ARGS ||
                            (edit->kind == EDIT_USE && edit->operand.value->type->kind !=
                                                           edit->operand.use->value->type->kind);
        if (changes_call && edit->node->live && edit->node->kind == NODE_OPERATOR &&
            g_hash_table_add(checked, edit->node) && !schema_check(edit->node, error))
            return false;
    }
    return true;
}

static bool corrected_a_shape(const Model *model, guint first, guint end) {
    for (guint i = first; i < end; i++)
        if (!g_array_index(journal_pending(model), Edit, i).typing.derived &&
            g_array_index(journal_pending(model), Edit, i).value->derived)
            return true;
    return false;
}

bool pass_applies(const Pass *pass, const Model *model, GError **error) {
    bool is_lowered = settle_is_needed(model);
    if (pass->data || pass->reach == REACH_ALL || is_lowered == (pass->reach == REACH_LOWERED))
        return true;
    return fail(error, is_lowered
                           ? "it does not apply to a .pte; run it on the .pt2 that this was "
                             "made from, and lower that again"
                           : "it applies only to a .pte, which `dimscope lower` makes of a .pt2");
}

static bool finish_step(PassContext *context, guint mark, GError **error) {
    Model *model = context->model;
    bool renumbered;
    if (!settle_lowered(model, &renumbered, error))
        return false;
    if (renumbered)
        pass_note(context, "instruction numbers have changed, so an ETRecord that was made with "
                           "this file no longer fits");
    return !model->can_save || model->can_save(model, mark, error);
}

static bool run_and_verify(PassContext *context, guint mark, bool outermost, GError **error) {
    Model *model = context->model;
    /* A script may only want to look; a built-in pass is always out to edit. */
    if (model->read_only && !context->pass->data)
        return fail(error, "%s", model->read_only);
    if (!pass_applies(context->pass, model, error))
        return false;
    if (model->has_stale_types && outermost && !propagate_all(model, PROPAGATE_CORRECT, error))
        return false;
    pass_trust_types(context);
    guint own_start = journal_pending(model)->len;
    if (!visit_programs(context, error))
        return false;
    guint own_end = journal_pending(model)->len;
    context->made_edits = own_end > own_start;
    if (!context->made_edits)
        return true;
    if (corrected_a_shape(model, mark, own_start))
        pass_note(context, "corrected stored shapes that the model's inputs contradict");
    if (model->read_only)
        return fail(error, "%s", model->read_only);
    /* Each of a pipeline's passes has been through this. */
    if (context->pass->stages)
        return true;
    return settle_check_delegates(model, mark, error) && verify_edits(model, mark, error) &&
           check_schemas(model, mark, error) && pass_settle(context, NULL, error) &&
           verify_edits(model, own_end, error) && (!outermost || finish_step(context, mark, error));
}

static void try_assuming(const PassContext *context, const Pass *pass, GArray *rewrites) {
    Model *model = context->model;
    g_autoptr(PassOptions) defaults = options_parse(pass->name, pass->options, NULL, NULL);
    /* A script may do more than edit, so it runs only once. */
    if (!pass->is_cleanup || pass->data)
        return;
    guint mark = journal_begin(model);
    g_autoptr(PassContext) trial = context_new(
        model, mark, pass, pass == context->pass ? context->options : defaults, context->choice);
    g_autoptr(GError) ignored = NULL;
    visit_programs(trial, &ignored);
    journal_rollback(model, mark);
    g_array_append_vals(rewrites, trial->rewrites->data, trial->rewrites->len);
}

void pass_note_unlockable(PassContext *context, const Pass *const *passes, int count) {
    Model *model = context->model;
    if (context->choice.skipped || context->choice.last != G_MAXINT || model->read_only ||
        !unlock_is_possible(model))
        return;
    g_autoptr(GArray) rewrites = g_array_new(FALSE, FALSE, sizeof(RewriteSpan));
    guint mark = assuming_begin(model);
    for (int i = 0; i < count; i++)
        try_assuming(context, passes[i], rewrites);
    assuming_end(model, mark);
    unlock_note(context, rewrites);
}

static PassResult *summarize(PassContext *context, guint mark) {
    const GArray *edits = journal_pending(context->model);
    g_autoptr(Changes) changes = changes_new(edits, mark, context->made_edits ? edits->len : mark);
    PassResult *result = g_new0(PassResult, 1);
    *result =
        (PassResult){g_strdup(context->pass->name), !changes_are_empty(changes),
                     changes->added->len,           changes->removed->len,
                     changes->modified->len,        context->n_rewrites,
                     notes_lines(context->notes),   .programs_changed = changes->programs_changed};
    return result;
}

/* Without a command, it is a preview. */
static PassResult *run(Model *model, const Request *request, const char *command, GError **error) {
    bool outermost = !journal_is_open(model);
    guint mark = journal_begin(model);
    g_autoptr(PassContext) context =
        context_new(model, mark, request->pass, request->options, request->choice);
    PassResult *result = NULL;
    if (run_and_verify(context, mark, outermost, error)) {
        if (outermost && request->pass->is_cleanup)
            pass_note_unlockable(context, &request->pass, 1);
        result = summarize(context, mark);
    }
    if (!result || !result->changed || !command) {
        journal_rollback(model, mark);
        return result;
    }
    result->step = journal_commit(model, command);
    if (result->step) {
        g_array_append_vals(result->step->rewrites, context->rewrites->data,
                            context->rewrites->len);
        for (guint i = 0; i < result->notes->len; i++)
            g_ptr_array_add(result->step->notes, g_strdup(result->notes->pdata[i]));
    }
    return result;
}

static PassResult *run_spec(Model *model, const char *spec, const char *command, GError **error) {
    g_auto(Request) request = {.choice.last = G_MAXINT};
    if (!parse_request(spec, &request, error))
        return NULL;
    /* A script may reload the passes while it runs. */
    g_autofree char *name = g_strdup(request.pass->name);
    PassResult *result = run(model, &request, command, error);
    if (!result)
        g_prefix_error(error, "%s: ", name);
    return result;
}

PassResult *pass_run(Model *model, const char *spec, GError **error) {
    g_autofree char *command = g_strconcat("pass ", spec, NULL);
    return run_spec(model, spec, command, error);
}

PassResult *pass_run_stage(PassContext *pipeline, const char *name, GError **error) {
    Model *model = pipeline->model;
    guint mark = journal_pending(model)->len;
    g_autofree char *spec =
        g_strconcat(name, pipeline->choice.breaks_patterns ? " " PATTERNS_OPTION : "", NULL);
    g_autoptr(PassResult) result = pass_run(model, spec, error);
    if (result && result->changed && model->can_save && !model->can_save(model, mark, error)) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    if (result)
        pipeline->stage = (StageRun){name, result->added, result->removed, result->modified};
    return g_steal_pointer(&result);
}

PassResult *pass_preview(Model *model, const char *spec, GError **error) {
    return run_spec(model, spec, NULL, error);
}

PassResult *pass_run_unlisted(Model *model, const Pass *pass, const char *command, GError **error) {
    g_auto(Request)
        request = {pass, options_parse(pass->name, pass->options, NULL, error), {.last = G_MAXINT}};
    return request.options ? run(model, &request, command, error) : NULL;
}
