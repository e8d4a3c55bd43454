/* The neighbourhood of the selection, drawn. */
#pragma once

#include "draw/scope.h"
#include "ui/parts/view.h"

extern const ViewType drawing_view_type;

View *drawing_view_open(Ui *ui);

/* These take a view of that type. */
const Scope *drawing_view_scope(View *view);
void drawing_view_widen(View *view, int steps);
void drawing_view_pan(View *view, Move move);
/* Closes the innermost open module around the selection. */
bool drawing_view_fold(View *view, GError **error);
/* Switches between the neighbourhood and the whole graph with its modules closed. */
void drawing_view_toggle_abridged(View *view);
void drawing_view_toggle_overview(View *view);
