/* Gives a laid-out sketch its exact cells, and routes its edges at right angles.
 *
 * Between two ranks each net drops from its exit to a row of its own, runs along it, and drops to
 * its entries. No entry is in the column of another net's exit, so two nets only ever cross. */
#pragma once

#include "draw/sketch.h"

/* A straight piece of a net, from its top or left end. */
typedef struct {
    guint net;
    int x, y, length;
    bool vertical;
    bool enters_box; /* its last cell is in a box's top border */
} Wire;

/* Returns an array of Wire, and sets every berth's place. */
GArray *route_sketch(Sketch *sketch, int *width, int *height);
