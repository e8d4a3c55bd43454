/* A diff, cut into changes that are each small enough to take in, and drawn before and after. */
#pragma once

#include "draw/scene.h"

/* Each change is an array of the DiffEntry that lie together, and they come in execution order.
 * The caller unrefs the array. */
GPtrArray *contrast_changes(const Diff *diff);

/* Changes are of one kind if they do the same to the same operators, whatever their names and
 * shapes. */
typedef struct {
    guint kind;  /* from 0, as they first appear */
    guint count; /* of that kind */
    bool is_first;
} Likeness;

/* One for each change. The caller frees them. */
Likeness *contrast_likenesses(const Diff *diff, const GPtrArray *changes, guint *n_kinds);

/* Draws these entries with the same unchanged nodes around them on both sides, as far as `radius`,
 * from 1. The caller frees both scenes. */
void contrast_scenes(const Diff *diff, const GPtrArray *entries, int radius, Scene **scenes);

/* "before" and "after", or what tells two files apart. The caller frees it. */
char *contrast_heading(const Diff *diff, Side side);
/* "+1 -3 ~2", without the counts that are 0. The caller frees it. */
char *contrast_counts(const Diff *diff);
