/* Runs a pass as one verified transaction.
 *
 * A `spec` is a pass's name and options as typed: "detect-dynamic-dims max=64". Every pass also
 * takes `skip_rewrites=2,5` and `max_rewrites=N`, by which one is stepped through, and
 * `break_patterns`. */
#pragma once

#include "ir/journal.h"
#include "pass/pass.h"

typedef struct {
    char *name;
    bool changed;
    guint added, removed, modified;
    guint n_rewrites; /* that the pass offered, skipped ones too */
    GPtrArray *notes;
    Step *step; /* in the history; NULL if nothing changed, for a preview, or when nested */
    bool programs_changed;
} PassResult;

void pass_result_free(PassResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PassResult, pass_result_free)

/* "dce: 4 removed, 1 modified". The caller frees it. */
char *pass_result_summary(const PassResult *result);

/* On failure each returns NULL, and the model is as it was. Inside an open transaction, as when
 * one pass runs another, the edits join that transaction. */
PassResult *pass_run(Model *model, const char *spec, GError **error);
/* For a pipeline, within one of its rewrites, which has to fail if this does. */
PassResult *pass_run_stage(PassContext *pipeline, const char *name, GError **error);
/* Tries these clean-ups on what is only assumed, takes that back, and notes what a user could
 * grant to have more done. */
void pass_note_unlockable(PassContext *context, const Pass *const *passes, int count);
/* Counts what it would change, and changes nothing. */
PassResult *pass_preview(Model *model, const char *spec, GError **error);
/* For a pass that is not in the registry, such as a hand edit. `command` replays it. */
PassResult *pass_run_unlisted(Model *model, const Pass *pass, const char *command, GError **error);
