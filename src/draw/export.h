/* Drawings as files: DOT, SVG, PNG or PDF by the path's ending, or DOT on standard output for a
 * NULL path. A file is replaced in one step, and never if it is a model that is being drawn.
 *
 * A picture that is too large to lay out shows less. Then `*note`, which the caller frees, says so.
 */
#pragma once

#include "draw/scope.h"
#include <stdio.h>

/* Fails if the ending is none of those, or the path is the model's own file. */
bool draw_check_path(const Model *model, const char *path, GError **error);

/* For a picture that needs no layout. `paint` runs in a job, and `path` has been checked. */
typedef bool (*Painter)(const void *subject, const char *format, FILE *out);
bool draw_painting_to_file(Painter paint, const void *subject, const char *path, GError **error);

bool draw_scope_to_file(const Scope *scope, const char *path, char **note, GError **error);
/* Before and after, side by side, with `radius` unchanged nodes around each change. */
bool draw_diff_to_file(const Diff *diff, int radius, const char *path, char **note, GError **error);
/* `step` is the last applied one, or NULL for a pass that changed nothing. */
bool draw_step_to_file(Model *model, const Step *step, const char *path, GError **error);
