/* One or two pictures on the screen. They are laid out in the background, and the old ones stay
 * until the new ones are all ready. */
#pragma once

#include "draw/grid.h"
#include "ui/parts/view.h"

typedef struct {
    Grid *grid; /* NULL before the first layout, and after a failed one */
    int x, y;   /* the cell at the surface's top left corner */
    Surface surface;
} Pane;

typedef struct {
    Pane panes[SIDE_COUNT];
    bool fresh;    /* new pictures came; whoever draws scrolls them and clears this */
    char *problem; /* why there are none, or NULL */
    bool tight;    /* as in GridStyle, for the next pictures */
    GridStyle style;
    struct Layouts *shown, *pending;
} Canvas;

void canvas_clear(Canvas *canvas);
/* False if pictures for a pane this large would be made differently from the last ones. */
bool canvas_suits(const Canvas *canvas, Surface surface);
/* About how large the scene's picture would be on such a pane. */
CellSize canvas_estimate(const Canvas *canvas, const Scene *scene, Surface surface);
/* Takes over the scenes, and gives up on any that are still being laid out. */
void canvas_show(Canvas *canvas, Scene **scenes, int count, Surface surface);

/* Centres a picture that is smaller than the surface, and stops a larger one at its edges. */
void canvas_draw(Canvas *canvas, int index, Surface surface);
/* Scrolls as little as brings this part into view, its top left corner first. */
void pane_reveal(Pane *pane, Rect part);
void pane_centre(Pane *pane, Rect part);
void pane_scroll(Pane *pane, Move move);

/* The box at a place on the screen, or -1. */
int pane_box_at(const Pane *pane, int x, int y);
