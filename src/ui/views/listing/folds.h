/* The rows of a graph that is folded by module, walked from any one of them.
 *
 * A row's item is a node. An index above 0 makes it the heading of the run (analysis/outline.h) at
 * that depth that begins with the node; any other is the row of result number `-index`. */
#pragma once

#include "analysis/outline.h"
#include "ui/parts/list.h"

typedef struct {
    Outline *outline;      /* it may be out of date: only totals and shortcuts come from it */
    GHashTable *overrides; /* whether each module that was folded by hand is closed */
    int level;             /* of the others, the deeper ones are */
    GPtrArray *revealed;   /* the modules that folds_reveal has opened */
} Folds;

bool folds_is_closed(const Folds *folds, const Module *module);
void folds_set_closed(Folds *folds, const Module *module, bool closed);
/* How many runs hold the node. */
int folds_depth(const Node *node);
/* Opens them all. */
void folds_reveal(Folds *folds, const Node *node);

Row folds_first_row(Node *node);
/* The node's last row, or the heading that hides it. */
Row folds_last_row(const Folds *folds, Node *node);
/* The heading of the run at `depth` that holds the node. */
Row folds_heading(const Folds *folds, Node *node, int depth);
/* Whether there is such a row just now. */
bool folds_show(const Folds *folds, Row row);
bool folds_step(const Folds *folds, Row *row, int direction);
