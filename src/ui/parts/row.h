/* A node or a tensor as one line of a table. */
#pragma once

#include "ui/parts/view.h"

typedef struct {
    int name, op, dtype, shape, order;
    int instruction; /* with its gap; 0 if no node has one */
} Columns;

Columns columns_new(void);
/* Widens the columns for a row. `seen` holds the types that are already measured. */
void columns_measure(Columns *columns, const Node *node, const Value *value, GHashTable *seen);
/* Narrows them to fit, the roomiest first. */
Columns columns_fit(Columns columns, int width);

typedef struct {
    const Node *node;
    const Value *value; /* NULL for a node without results */
    const char *name;   /* in place of the value's own, or NULL */
    const char *op;     /* likewise */
    int indent;
} TableRow;

void row_add_header(Line *line, const Columns *columns);
void row_add(Line *line, const Ui *ui, const Columns *columns, const TableRow *row);
/* The two columns that start every row. */
void row_add_marks(Line *line, const Ui *ui, const void *node_or_module, const char *edit_mark);

/* The name of a node or of its result, in at most `width` cells. */
void row_add_name(Line *line, Style style, const char *name, const Node *node, int width);
/* Dynamic sizes and unusual layouts stand out. */
void row_add_shape(Line *line, const Type *type);
/* `[2] = [batch, 8]`, for a tensor that is known to hold sizes. */
void row_add_shape_and_content(Line *line, const Type *type);
void row_add_layout(Line *line, const Value *value);
/* `batch=1..8`. */
void row_add_range(Line *line, const Ranges *ranges, Sym symbol);

/* TableRows for a graph's inputs, then its outputs; `op` says which, and whether it is static or
 * bounded. The caller unrefs the array. */
GArray *contract_rows(const Graph *graph, guint *n_inputs);
/* Adds the range of each symbol in these rows; nothing if there is none. */
void contract_add_ranges(Line *line, const GArray *rows);
