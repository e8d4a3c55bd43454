/* A pipeline of ordinary passes, run round until none of them finds anything. Each run that changes
 * the model is one rewrite, so the user steps through it, and skips, a pass at a time. */
#include "pass/registry.h"
#include "pass/runner.h"

#include <string.h>

/* Each pass only ever shrinks the model, but a script may have taken the name of one. */
enum { MAX_ROUNDS = 20 };

/* What makes work for others comes first, so that most models are done after one round. */
// clang-format off
static const char *const passes[] = {
    "infer-shapes",
    "dce",
    "fold-shapes",
    "remove-noops",
    "fold-constant-layouts",
    "fold-constants",
    "fold-branches",
    "merge-slices",
    "merge-sizes",
    "cse",
    "replace-empty-with-full",
    "prune-empty-cat",
    "shorten-chains",
    "merge-reshapes",
    "fold-reshape-targets",
    "fuse-layers",
    "fuse-conv-gemm",
    "fold-batch-norm",
    "fuse-permutes",
    NULL,
};
// clang-format on
enum { N_PASSES = G_N_ELEMENTS(passes) - 1 };

typedef struct {
    const char *name;
    bool is_out;      /* the user does not want it */
    PassResult total; /* the counts of all its runs */
    PassResult *last; /* whose notes are about what is left in the end */
    GError *failure;
} Stage;

static bool run_stage(PassContext *context, G_GNUC_UNUSED Node *site, void *data, GError **error) {
    Stage *stage = data;
    g_clear_pointer(&stage->last, pass_result_free);
    stage->last = pass_run_stage(context, stage->name, &stage->failure);
    if (g_error_matches(stage->failure, DIMSCOPE_ERROR, ERROR_INTERRUPTED) ||
        g_error_matches(stage->failure, DIMSCOPE_ERROR, ERROR_FILE_CHANGED))
        g_propagate_error(error, g_steal_pointer(&stage->failure));
    return stage->last != NULL;
}

static bool advance(PassContext *context, Stage *stage) {
    if (stage->is_out || stage->failure)
        return false;
    if (!pass_rewrite(context, NULL, run_stage, stage)) {
        /* If it found work all the same, the user has skipped it. */
        stage->is_out = stage->last && stage->last->changed;
        return false;
    }
    pass_trust_types(context);
    stage->total.changed = true;
    stage->total.added += stage->last->added;
    stage->total.removed += stage->last->removed;
    stage->total.modified += stage->last->modified;
    return true;
}

static bool leave_out(const char *list, Stage *stages, GError **error) {
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);
    for (char **name = names; *name; name++) {
        const Pass *pass = pass_find_listed(g_strstrip(*name));
        Stage *stage = stages;
        while (pass && stage < stages + N_PASSES && !g_str_equal(stage->name, pass->name))
            stage++;
        if (pass && stage < stages + N_PASSES) {
            stage->is_out = true;
        } else if (**name) {
            g_autofree char *known = g_strjoinv(", ", (char **)passes);
            return fail(error, "'%s' is none of its passes (%s)", *name, known);
        }
    }
    return true;
}

typedef struct {
    const char *op;
    int counts[2]; /* before and after */
} Tally;

static void count_operators(const Model *model, GHashTable *tallies, int when) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            if (node->kind != NODE_OPERATOR)
                continue;
            Tally *tally = g_hash_table_lookup(tallies, node->op);
            if (!tally)
                g_hash_table_insert(tallies, (char *)node->op, tally = g_new0(Tally, 1));
            tally->op = node->op;
            tally->counts[when]++;
        }
    }
}

static int by_gain(gconstpointer left, gconstpointer right) {
    const Tally *a = left, *b = right;
    int more = (b->counts[0] - b->counts[1]) - (a->counts[0] - a->counts[1]);
    return more ? more : strcmp(a->op, b->op);
}

/* The numbers come first, so that they line up whatever the names. */
static void note_row(PassContext *context, const Tally *row) {
    pass_note(context, "%6d %6d  %s", row->counts[0], row->counts[1], row->op);
}

static void note_table(PassContext *context, GHashTable *tallies) {
    g_autoptr(GList) rows = g_list_sort(g_hash_table_get_values(tallies), by_gain);
    Tally others = {"others"}, all = {"in all"};
    pass_note(context, "before  after  operator");
    for (const GList *row = rows; row; row = row->next) {
        const Tally *tally = row->data;
        bool is_same = tally->counts[0] == tally->counts[1];
        if (!is_same)
            note_row(context, tally);
        for (int when = 0; when < 2; when++) {
            all.counts[when] += tally->counts[when];
            others.counts[when] += is_same ? tally->counts[when] : 0;
        }
    }
    if (others.counts[0] > 0)
        note_row(context, &others);
    note_row(context, &all);
}

/* What each pass did, and then what each has left. */
static void note_stages(PassContext *context, const Stage *stages) {
    const Pass *finished[N_PASSES];
    int n_finished = 0;
    for (const Stage *stage = stages; stage < stages + N_PASSES; stage++) {
        g_autofree char *summary = pass_result_summary(&stage->total);
        if (stage->total.changed)
            pass_note(context, "%s", summary);
    }
    for (const Stage *stage = stages; stage < stages + N_PASSES; stage++) {
        const PassResult *last = stage->last;
        if (stage->failure)
            pass_note(context, "went on without a pass that failed: %s", stage->failure->message);
        for (guint i = 0; last && !last->changed && i < last->notes->len; i++)
            pass_note(context, "%s: %s", stage->name, (char *)last->notes->pdata[i]);
        if (last && !stage->is_out)
            finished[n_finished++] = pass_find_listed(stage->name);
    }
    pass_note_unlockable(context, finished, n_finished);
}

static bool run(PassContext *context, Graph *graph, GError **error) {
    Stage stages[N_PASSES];
    for (int i = 0; i < N_PASSES; i++)
        stages[i] = (Stage){passes[i], .total.name = (char *)passes[i]};
    /* Storing shapes shrinks nothing, but a stale one can keep a file from loading. */
    stages[0].is_out = !graph->model->has_stale_types;
    if (!leave_out(option_text(pass_options(context), "without"), stages, error))
        return false;
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    count_operators(graph->model, tallies, 0);
    int turn = 0, idle = 0;
    for (; idle < N_PASSES && turn < N_PASSES * MAX_ROUNDS; turn++)
        idle = advance(context, &stages[turn % N_PASSES]) ? 0 : idle + 1;
    note_stages(context, stages);
    if (idle < N_PASSES)
        pass_note(context, "stopped after %d rounds, with passes still finding work", MAX_ROUNDS);
    for (int i = 0; i < N_PASSES; i++) {
        g_clear_error(&stages[i].failure);
        pass_result_free(stages[i].last);
    }
    if (turn > idle) {
        count_operators(graph->model, tallies, 1);
        note_table(context, tallies);
    }
    return true;
}

const Pass simplify_pass = {
    .name = "simplify",
    .summary = "Run the clean-ups, folds and fusions until nothing moves",
    .options = (const PassOption[]){{"without", OPTION_STRING, NULL,
                                     "Passes to leave out, such as cse,fuse-permutes"},
                                    {NULL}},
    .visit = VISIT_ONCE,
    .stages = passes + 1, /* infer-shapes is only for repairs */
    .run = run,
};
