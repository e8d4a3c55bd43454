/* Rows with a cursor: scrolling, search and the mouse, once for every view. Only the rows on the
 * screen are rendered, and nothing here counts them, so a key costs the same at any length. */
#pragma once

#include "ui/parts/view.h"

/* A row of an array has only an index. */
typedef struct {
    void *item;
    gint64 index;
} Row;

typedef struct {
    void (*render)(View *view, Row row, Line *line);
    /* Either the number of rows... */
    gint64 (*count)(View *view);
    /* ...or a way to walk them; `direction` is 1 or -1. `end` gives the last row for 1 and the
     * first for -1. Both return false, and leave `row` alone, if there is no such row. */
    bool (*step)(View *view, Row *row, int direction);
    bool (*end)(View *view, Row *row, int direction);
    /* The rest are optional. */
    bool (*is_label)(View *view, Row row);  /* the cursor passes over such a row */
    void (*header)(View *view, Line *line); /* stays above the rows */
    /* Adds the lines of a pane that tells more of the cursor's row. */
    void (*detail)(View *view, Row row, GPtrArray *lines, int width);
    void (*moved)(View *view, Row row); /* the user moved the cursor */
    const char *empty;                  /* shown if there are no rows */
    bool no_cursor;                     /* the keys scroll instead */
} ListType;

struct List {
    const ListType *type;
    View *view;
    Row cursor;
    bool placed;  /* the cursor is on a row */
    int cursor_y; /* its place on the screen, from which the other rows follow */
    bool at_top;  /* the first row is on the screen */
    int scroll_x;
    bool hide_detail;
    Surface area; /* of the rows, as last drawn */
};

/* Gives the view its list, with the cursor on the first row. A list that is walked must be told
 * when the cursor's row has gone, by list_go_to or list_rewind. */
List *list_attach(View *view, const ListType *type);
void list_rewind(List *list);
/* False if there are no rows. */
bool list_cursor(List *list, Row *row);
/* Puts the cursor there, and scrolls only if the row is not on the screen. */
void list_go_to(List *list, Row row);

void list_draw(List *list, Surface surface);
void list_move(List *list, Move move);
void list_mouse(List *list, const Mouse *mouse);
bool list_search(List *list, const char *text, int direction);

/* These go to the view's own callback, else to its list. */
void view_move(View *view, Move move);
bool view_search(View *view, const char *text, int direction);
