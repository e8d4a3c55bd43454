/* The cheapest set of edges that parts sources from sinks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct MinCut MinCut;

/* Vertices are the numbers below `count`. */
MinCut *min_cut_new(guint count);
void min_cut_free(MinCut *cut);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MinCut, min_cut_free)

/* An edge that costs this much to cut, one that costs 1, and one that cannot be cut. */
void min_cut_add_weighted(MinCut *cut, guint from, guint to, int64_t price);
void min_cut_add_edge(MinCut *cut, guint from, guint to);
void min_cut_add_tie(MinCut *cut, guint from, guint to);
/* No path of ties may lead from a source to a sink. A vertex that is both counts as a sink. */
void min_cut_add_source(MinCut *cut, guint vertex);
void min_cut_add_sink(MinCut *cut, guint vertex);

/* Says for each vertex whether it is on the sinks' side, which of all cheapest cuts is the
 * smallest. The caller frees the array. */
bool *min_cut_solve(MinCut *cut);
