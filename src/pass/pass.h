/* What a pass is, and what the runner offers it. A pass file holds only its idea: the runner owns
 * the options, the transaction, visiting bodies, inference, verification and rollback. */
#pragma once

#include "ir/edit.h"
#include "pass/options.h"

typedef struct PassContext PassContext;

typedef enum {
    VISIT_EVERY_GRAPH, /* bodies first, then the graph around them */
    VISIT_PROGRAMS,    /* each top-level graph */
    VISIT_ONCE,        /* the first program's graph alone */
} PassVisit;

/* Which models a built-in pass applies to. A lowered one is a .pte's; after any step on one, the
 * runner finds the kernels and mends the memory plan. */
typedef enum { REACH_UNLOWERED, REACH_ALL, REACH_LOWERED } PassReach;

typedef struct {
    const char *name;
    const char *summary;       /* one line, with no full stop */
    const PassOption *options; /* ends with a NULL name; may be NULL */
    PassVisit visit;
    /* It is only there to tidy, so a rewrite that breaks one of target/patterns.h is declined. */
    bool is_cleanup;
    bool keeps_meaning; /* no clean-up, but each result is what it was: see propagator_new */
    bool ignores_sizes; /* such a pass may also work where analysis/sizes/unsure.h doubts them */
    const char *const *stages; /* the passes of a pipeline, ending with NULL; else NULL */
    PassReach reach;
    /* False rolls the whole pass back. */
    bool (*run)(PassContext *context, Graph *graph, GError **error);
    const char *file; /* where a scripted pass comes from */
    void *data;       /* a scripted pass's own */
} Pass;

const Pass *pass_current(const PassContext *context);
const PassOptions *pass_options(const PassContext *context);
Model *pass_model(const PassContext *context);

/* Fails, saying what to do instead, if the pass is not for such a model. */
bool pass_applies(const Pass *pass, const Model *model, GError **error);

/* Tells the user something, above all what was left alone and why. Repeats are dropped. */
void pass_note(PassContext *context, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* "left NAME: REASON", as for a rewrite that declines. Many of one kind become one line. */
void pass_leave(PassContext *context, const Node *site, const char *reason);

/* Visits each node that was in the graph at the start and still is, in order, with its types and
 * all earlier ones up to date. It stops early on Ctrl-C or when inference fails, and the runner
 * then fails the pass whatever `run` returns. Leaving the loop early is fine. */
#define PASS_FOR_EACH_NODE(node, context, graph)                                                   \
    for (Node **node##_cursor = pass_snapshot(context, graph), *node;                              \
         ((node) = pass_advance(context, &node##_cursor));)
Node **pass_snapshot(PassContext *context, Graph *graph);
Node *pass_advance(PassContext *context, Node ***cursor);

/* Brings types up to date as far as `limit`, or everywhere for NULL. */
bool pass_settle(PassContext *context, const Node *limit, GError **error);

/* Vouches for the edits since then, as after renaming a symbol in every type. */
void pass_trust_types(PassContext *context);

/* Runs one rewrite as a savepoint of its own, which the user can count, look at and skip.
 * True if it made edits and they stand. If `rewrite` fails through decline(), its edits are undone
 * and the reason becomes a note; any other error fails the pass. */
typedef bool (*Rewrite)(PassContext *context, Node *site, void *data, GError **error);
bool pass_rewrite(PassContext *context, Node *site, Rewrite rewrite, void *data);
/* The error that has already failed this pass, or NULL. */
const GError *pass_failure(const PassContext *context);
