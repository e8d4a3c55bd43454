/* A diff, one change at a time: before and after drawn side by side, or as text. */
#pragma once

#include "analysis/diff/diff.h"
#include "ui/parts/view.h"

/* `step` is the last applied one. With a `span`, only that rewrite of it is shown. */
View *change_view_open(Ui *ui, const Step *step, const RewriteSpan *span);
/* Takes over the diff, and the model that it compares with the session's. */
View *diff_view_open(Ui *ui, Diff *diff, Model *other);

/* Whether it is the view of a step or of two files, which the rest take. */
bool view_shows_changes(const View *view);
/* Closes it if it is the view of a finished step, with the selection at the change. */
void change_view_leave(View *view);
void change_view_advance(View *view, int direction);
void change_view_toggle_text(View *view);
void change_view_widen(View *view, int steps);
bool change_view_export(View *view, const char *path, char **note, GError **error);
