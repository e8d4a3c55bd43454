/* A drawing in terminal cells, without curses.
 *
 * Edges leave a box at the bottom and enter at an arrowhead on top. Where two cross, the upright
 * one is unbroken; every other meeting of lines is one value branching. Added boxes have a double
 * border, removed ones a dashed border, and the selected one a heavy border. */
#pragma once

#include "draw/sketch.h"

typedef enum { CELL_BLANK, CELL_WIRE, CELL_BORDER, CELL_BADGE, CELL_TEXT } CellKind;

typedef struct {
    char text[10]; /* one character with its accents; empty after a wide one */
    guint8 kind, part;
    guint box; /* that it belongs to; for a wire, that it leaves */
} Cell;

typedef struct {
    int x, y, width, height;
} Rect;

typedef struct {
    const Scene *scene;
    int width, height;
    Cell *cells;
    Rect *places; /* of the boxes */
    int *exits;   /* their columns, or -1 */
    bool ascii;
    int selected; /* or -1 */
} Grid;

/* The sketch has been laid out. Only its scene need outlast the grid. */
Grid *grid_new(Sketch *sketch);
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)

/* Blank outside the grid. */
const Cell *grid_cell(const Grid *grid, int x, int y);
/* -1 for none. */
void grid_select(Grid *grid, int box);
