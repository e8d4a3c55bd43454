/* The main view: the current graph, a row for each tensor, under its contract. */
#pragma once

#include "analysis/filter.h"
#include "ui/parts/row.h"
#include "ui/views/listing/folds.h"

typedef enum { SORT_GRAPH, SORT_BYTES, SORT_NAME, SORT_OP, SORT_MEASURE } SortKey;

/* A row is as in folds.h. Without an item, it is a line of the contract. While the listing is
 * filtered or sorted it has no folds, and the index is a place in `flat`. */
typedef struct {
    Graph *graph;
    Folds folds;
    Filter *filter; /* or NULL */
    char *filter_text;
    SortKey sort;
    /* The rest takes a walk over the graph, and in a large one lags behind edits. */
    bool stale;
    Columns natural, fitted;
    guint n_operators;
    GArray *contract;       /* TableRow */
    GArray *contract_lines; /* int: an index into it, or one of listing.c's other lines */
    GArray *flat;           /* FlatRow; NULL unless filtered or sorted */
} Listing;

typedef struct {
    Node *node;
    Value *value;
    uint64_t bytes;
} FlatRow;

void listing_open(Ui *ui);
/* Takes up a new filter or sort key. */
void listing_rearrange(View *view);

/* The selected node's result that the cursor is on, else its first; NULL if it has none. */
Value *listing_selected_value(const Ui *ui);

/* The rows that pass the filter, which may be NULL. The caller unrefs the array. */
GArray *listing_flatten(const Graph *graph, const Filter *filter, SortKey sort);
/* Its ViewType's callbacks. */
void listing_follow(View *view);
void listing_mark_search(View *view, bool undo);
bool listing_search(View *view, const char *text, int direction);
bool listing_open_row(View *view, GError **error);
