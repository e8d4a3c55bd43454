#include "pass/context.h"

#include "analysis/sizes/doomed.h"
#include "analysis/sizes/unsure.h"
#include "base/progress.h"
#include "ir/journal.h"
#include "pass/unlock.h"
#include "target/patterns.h"

PassContext *context_new(Model *model, guint mark, const Pass *pass, const PassOptions *options,
                         RewriteChoice choice) {
    PassContext *context = g_new0(PassContext, 1);
    *context = (PassContext){
        .pass = pass,
        .options = options,
        .choice = choice,
        .model = model,
        .guards_patterns = pass->is_cleanup && !choice.breaks_patterns ? TRUTH_MAYBE : TRUTH_NEVER,
        .propagator = propagator_new(model, mark, pass->is_cleanup || pass->keeps_meaning),
        .notes = notes_new(),
        .snapshots = g_ptr_array_new_with_free_func(g_free),
        .rewrites = g_array_new(FALSE, FALSE, sizeof(RewriteSpan))};
    return context;
}

void context_free(PassContext *context) {
    propagator_free(context->propagator);
    g_clear_error(&context->failure);
    g_clear_pointer(&context->doomed, g_hash_table_unref);
    g_clear_pointer(&context->unsure, g_hash_table_unref);
    notes_free(context->notes);
    g_ptr_array_unref(context->snapshots);
    g_array_unref(context->rewrites);
    g_free(context);
}

const Pass *pass_current(const PassContext *context) {
    return context->pass;
}

const PassOptions *pass_options(const PassContext *context) {
    return context->options;
}

Model *pass_model(const PassContext *context) {
    return context->model;
}

const GError *pass_failure(const PassContext *context) {
    return context->failure;
}

void pass_note(PassContext *context, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *note = g_strdup_vprintf(format, args);
    va_end(args);
    notes_add(context->notes, note);
}

void pass_leave(PassContext *context, const Node *site, const char *reason) {
    notes_add_left(context->notes, site, reason);
}

Node **pass_snapshot(PassContext *context, Graph *graph) {
    Node **nodes = g_new(Node *, graph->n_nodes + 1), **end = nodes;
    FOR_EACH_NODE(node, graph)
        *end++ = node;
    *end = NULL;
    g_ptr_array_add(context->snapshots, nodes);
    return nodes;
}

Node *pass_advance(PassContext *context, Node ***cursor) {
    while (**cursor && !(**cursor)->live)
        ++*cursor;
    Node *node = **cursor;
    if (!node || context->failure)
        return NULL;
    ++*cursor;
    __builtin_prefetch(**cursor);
    guint total = node->graph->n_nodes;
    if (context->n_visited++ % 256 == 0 &&
        !progress_report(context->pass->name, context->n_visited % total, total, &context->failure))
        return NULL;
    return pass_settle(context, node, &context->failure) ? node : NULL;
}

bool pass_settle(PassContext *context, const Node *limit, GError **error) {
    return propagator_settle(context->propagator, limit, error);
}

void pass_trust_types(PassContext *context) {
    propagator_trust(context->propagator);
}

static void take_back(PassContext *context, guint mark) {
    journal_rollback(context->model, mark);
    propagator_rewind(context->propagator, mark);
}

static void handle_failure(PassContext *context, const Node *site, GError *error) {
    if (g_error_matches(error, DIMSCOPE_ERROR, ERROR_DECLINED))
        pass_leave(context, site, error->message);
    else if (!context->failure)
        context->failure = g_steal_pointer(&error);
    g_clear_error(&error);
}

/* Numbers a rewrite that made edits, and tells whether the user wants it. */
static bool is_chosen(PassContext *context, Node *site, guint mark) {
    RewriteSpan span = {site, ++context->n_rewrites, mark, journal_pending(context->model)->len,
                        context->stage};
    const RewriteChoice *choice = &context->choice;
    if (span.number > choice->last ||
        (choice->skipped && g_hash_table_contains(choice->skipped, GUINT_TO_POINTER(span.number))))
        return false;
    g_array_append_val(context->rewrites, span);
    return true;
}

static bool leaves_patterns_whole(PassContext *context, guint mark, GError **error) {
    return context->guards_patterns == TRUTH_NEVER ||
           patterns_check_edits(context->model, mark, error);
}

static bool leaves_doomed_alone(PassContext *context, const Node *site, guint mark,
                                GError **error) {
    if (!context->doomed || journal_pending(context->model)->len == mark)
        return true;
    const Node *doomed = g_hash_table_lookup(context->doomed, site);
    /* The conflict may also show only with the shapes that this rewrite makes known. */
    if (!doomed && context->has_declared_bodies) {
        if (!pass_settle(context, NULL, error))
            return false;
        doomed = doomed_by_edits(context->model, mark);
    }
    return !doomed || !doomed->live ||
           decline(error,
                   "it leads to %s, and a runtime that could work out that node's shapes would "
                   "refuse the model",
                   node_name(doomed));
}

static bool relies_on_sure_shapes(const PassContext *context, const Node *site, guint mark,
                                  GError **error) {
    const GArray *edits = journal_pending(context->model);
    if (!context->unsure || context->pass->ignores_sizes || edits->len == mark)
        return true;
    Sym condition = g_hash_table_lookup(context->unsure, site);
    for (guint i = mark; i < edits->len && !condition; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        if (edit->kind == EDIT_LINK)
            condition = g_hash_table_lookup(context->unsure, edit->node);
    }
    if (!condition)
        return true;
    g_autofree char *advice =
        unlock_advice((Assumption){ASSUMED_CONDITION, condition}, graph_ranges(site->graph));
    return decline(error, "%s", advice);
}

bool pass_rewrite(PassContext *context, Node *site, Rewrite rewrite, void *data) {
    /* One past the last is still tried, to learn whether there are more. */
    if (context->failure || context->n_rewrites > context->choice.last)
        return false;
    if (context->guards_patterns == TRUTH_MAYBE)
        context->guards_patterns = patterns_may_occur(context->model) ? TRUTH_ALWAYS : TRUTH_NEVER;
    if (context->pass->is_cleanup && !context->doomed) {
        context->doomed = doomed_and_their_sources(context->model);
        context->unsure = unsure_shapes(context->model);
        g_autoptr(GPtrArray) graphs = model_graphs(context->model);
        context->has_declared_bodies =
            site->graph->dialect->only_declares && graphs->len > context->model->programs->len;
    }
    bool nested = context->in_rewrite;
    guint mark = journal_begin(context->model);
    GError *error = NULL;
    context->in_rewrite = true;
    bool succeeded = rewrite(context, site, data, &error) &&
                     (nested || (leaves_patterns_whole(context, mark, &error) &&
                                 leaves_doomed_alone(context, site, mark, &error) &&
                                 relies_on_sure_shapes(context, site, mark, &error)));
    context->in_rewrite = nested;
    if (error)
        handle_failure(context, site, error);
    if (succeeded && journal_pending(context->model)->len > mark &&
        (nested || is_chosen(context, site, mark))) {
        journal_commit(context->model, NULL);
        return true;
    }
    take_back(context, mark);
    return false;
}
