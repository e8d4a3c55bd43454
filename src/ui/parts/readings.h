/* The shown measures (analysis/measure.h) as columns of a table and as lines of a pane. */
#pragma once

#include "analysis/measure.h"
#include "ui/terminal/line.h"

/* The columns that begin a row: headings, and the worst readings of the nodes from `first` to
 * `last`, which may be NULL for blanks. They take no room if nothing is shown. */
void readings_add_headings(Line *line, const Model *model);
void readings_add_cells(Line *line, const Model *model, const Node *first, const Node *last);
/* The sentences that end a row, if `width` leaves room for their start. */
void readings_add_sentences(Line *line, const Node *node, int width);

/* For a title: "error against b.onnx". */
void readings_add_caption(Line *line, const Model *model);
/* A line for each measure that the node has, shown or not, wrapped to `width`. */
void readings_add_lines(GPtrArray *lines, const Node *node, int indent, int width);
