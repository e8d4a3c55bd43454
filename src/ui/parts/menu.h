/* A view that lists headings, nodes and things to do. The selection follows its cursor: opening a
 * node goes there in the listing, and closing the view goes back to where it was. */
#pragma once

#include "ui/parts/row.h"

typedef struct Menu Menu;

typedef struct {
    const char *name; /* of the view; there is one of each name at most */
    const Hint *hints;
    /* Adds the entries, at the start and after each change to the model. */
    bool (*fill)(Menu *menu, GError **error);
    /* Opens an entry from menu_add_choice. It may close the view. */
    bool (*choose)(Menu *menu, void *choice, GError **error);
    bool has_detail;  /* of the node under the cursor */
    bool fits_window; /* it is filled again when the terminal changes size */
} MenuType;

struct Menu {
    const MenuType *type;
    Ui *ui;
    Graph *graph;  /* the current one when it was opened; it closes if that goes */
    void *subject; /* what else it is about */
    GString *title;
    /* Its own. */
    ViewType view_type;
    GArray *entries;
    Columns columns;
    GHashTable *measured;
    gint64 start;
};

bool menu_open(Ui *ui, const MenuType *type, void *subject, GError **error);

/* Each returns a line to fill, which for a node goes before its row. */
Line *menu_add_label(Menu *menu);
Line *menu_add_choice(Menu *menu, void *choice);
Line *menu_add_row(Menu *menu, TableRow row);
/* A label after a gap. */
void menu_add_heading(Menu *menu, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Puts the cursor on the latest entry. */
void menu_start_here(Menu *menu);
