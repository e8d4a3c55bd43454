/* A scene on its way to a grid of cells: boxes with their text wrapped, in ranks, and a lane in
 * each rank that an edge passes. All the edges that leave one box share their lanes, as one net.
 *
 * Graphviz orders and spaces the ranks. It is given ids and sizes only, and never any text. */
#pragma once

#include "draw/job.h"
#include "draw/scene.h"

typedef struct {
    int width;    /* to keep within, where that can be done */
    bool compact; /* save rows */
    bool ascii;
    bool tight; /* save more: no minor parts, and a type only where it fits beside the title */
} GridStyle;

typedef struct {
    int row, column; /* within the box's padding */
    PartKind kind;
    char *text;
} Run;

/* A box, or a lane. Berth i is box i; the lanes follow. */
typedef struct {
    guint net; /* the box itself, or the one whose edges the lane carries */
    int rank;
    int x, y, width, height;
    int exit;        /* the column where its net leaves it */
    GArray *runs;    /* NULL for a lane */
    GArray *sources; /* berths of the rank above, as guint */
    GArray *targets; /* and of the rank below */
} Berth;

typedef struct {
    const Scene *scene;
    GridStyle style;
    GArray *berths;
    GPtrArray *ranks; /* of GPtrArray of Berth */
} Sketch;

/* The scene must outlast it. */
Sketch *sketch_new(const Scene *scene, GridStyle style);
void sketch_free(Sketch *sketch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sketch, sketch_free)
Berth *sketch_berth(const Sketch *sketch, guint index);

typedef struct {
    int columns, rows;
} CellSize;

/* About how large its picture will be. */
CellSize sketch_size(const Sketch *sketch);

Job *sketch_start_layout(const Sketch *sketch, GError **error);
/* Waits for that job. Then each rank is in order from left to right, and each berth has an `x`. */
bool sketch_finish_layout(Sketch *sketch, Job *job, GError **error);

/* Mirrors a laid-out sketch if that puts the boxes it shares with `other` in the same order. */
void sketch_align(Sketch *sketch, const Sketch *other);

/* The columns at the right of a box's top or bottom border that say how much is hidden there. */
int sketch_badge_width(guint hidden);
