/* The state of one running pass. For the runner alone: passes see pass.h. */
#pragma once

#include "ir/journal.h"
#include "ops/propagate.h"
#include "pass/notes.h"
#include "pass/pass.h"

/* Which of a pass's rewrites the user wants. */
typedef struct {
    GHashTable *skipped; /* their numbers; may be NULL */
    guint last;
    bool breaks_patterns; /* even those of a clean-up that target/patterns.h would decline */
} RewriteChoice;

struct PassContext {
    const Pass *pass;
    const PassOptions *options;
    RewriteChoice choice;
    Model *model;
    Propagator *propagator;
    GError *failure;
    Notes *notes;
    GPtrArray *snapshots;
    GArray *rewrites; /* RewriteSpan */
    StageRun stage;   /* of the rewrite at hand */
    guint n_rewrites, n_visited;
    bool in_rewrite, made_edits, has_declared_bodies;
    Truth guards_patterns;       /* TRUTH_MAYBE until the first rewrite */
    GHashTable *doomed, *unsure; /* of a clean-up, from then on */
};

/* For the transaction that began at `mark`. */
PassContext *context_new(Model *model, guint mark, const Pass *pass, const PassOptions *options,
                         RewriteChoice choice);
void context_free(PassContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PassContext, context_free)
