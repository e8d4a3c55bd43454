/* Augmenting paths, each found by a search that starts at one source. A sink is mostly near, and
 * what a failed search has seen is never searched again, so the work stays near the size of the
 * graph. */
#include "pass/layout/min_cut.h"

#define UNCUTTABLE (INT64_MAX / 2)

/* An edge and its reverse are neighbours in the array, whose first pair is left unused. */
typedef struct {
    guint to, next;
    int64_t room;
} Edge;

typedef struct {
    guint first_edge;
    guint seen; /* by which search */
    guint reached_by;
    bool is_source, is_sink, exhausted;
} Vertex;

struct MinCut {
    guint count, searches;
    Vertex *vertices;
    GArray *edges;
    guint *queue;
};

MinCut *min_cut_new(guint count) {
    MinCut *cut = g_new(MinCut, 1);
    *cut = (MinCut){count, 0, g_new0(Vertex, count), g_array_new(false, true, sizeof(Edge)),
                    g_new(guint, count)};
    g_array_set_size(cut->edges, 2);
    return cut;
}

void min_cut_free(MinCut *cut) {
    if (!cut)
        return;
    g_free(cut->vertices);
    g_array_unref(cut->edges);
    g_free(cut->queue);
    g_free(cut);
}

static Edge *edge_at(const MinCut *cut, guint index) {
    return &g_array_index(cut->edges, Edge, index);
}

static void add_half(MinCut *cut, guint from, guint to, int64_t room) {
    Edge edge = {to, cut->vertices[from].first_edge, room};
    cut->vertices[from].first_edge = cut->edges->len;
    g_array_append_val(cut->edges, edge);
}

void min_cut_add_weighted(MinCut *cut, guint from, guint to, int64_t price) {
    add_half(cut, from, to, price);
    add_half(cut, to, from, 0);
}

void min_cut_add_edge(MinCut *cut, guint from, guint to) {
    min_cut_add_weighted(cut, from, to, 1);
}

void min_cut_add_tie(MinCut *cut, guint from, guint to) {
    min_cut_add_weighted(cut, from, to, UNCUTTABLE);
}

void min_cut_add_source(MinCut *cut, guint vertex) {
    cut->vertices[vertex].is_source = true;
}

void min_cut_add_sink(MinCut *cut, guint vertex) {
    cut->vertices[vertex].is_sink = true;
}

static void push_flow(MinCut *cut, guint source, guint sink) {
    int64_t flow = UNCUTTABLE;
    for (guint at = sink; at != source; at = edge_at(cut, cut->vertices[at].reached_by ^ 1)->to)
        flow = MIN(flow, edge_at(cut, cut->vertices[at].reached_by)->room);
    for (guint at = sink; at != source; at = edge_at(cut, cut->vertices[at].reached_by ^ 1)->to) {
        edge_at(cut, cut->vertices[at].reached_by)->room -= flow;
        edge_at(cut, cut->vertices[at].reached_by ^ 1)->room += flow;
    }
}

static bool augment(MinCut *cut, guint source) {
    guint length = 0, search = ++cut->searches;
    cut->queue[length++] = source;
    cut->vertices[source].seen = search;
    for (guint i = 0; i < length; i++) {
        for (guint e = cut->vertices[cut->queue[i]].first_edge; e; e = edge_at(cut, e)->next) {
            const Edge *edge = edge_at(cut, e);
            Vertex *next = &cut->vertices[edge->to];
            if (edge->room <= 0 || next->seen == search || next->exhausted)
                continue;
            next->seen = search;
            next->reached_by = e;
            if (next->is_sink) {
                push_flow(cut, source, edge->to);
                return true;
            }
            cut->queue[length++] = edge->to;
        }
    }
    for (guint i = 0; i < length; i++)
        cut->vertices[cut->queue[i]].exhausted = true;
    return false;
}

bool *min_cut_solve(MinCut *cut) {
    for (guint v = 0; v < cut->count; v++)
        while (cut->vertices[v].is_source && !cut->vertices[v].is_sink && augment(cut, v))
            ;
    bool *reaches_sink = g_new0(bool, cut->count);
    guint length = 0;
    for (guint v = 0; v < cut->count; v++) {
        reaches_sink[v] = cut->vertices[v].is_sink;
        if (reaches_sink[v])
            cut->queue[length++] = v;
    }
    for (guint i = 0; i < length; i++) {
        for (guint e = cut->vertices[cut->queue[i]].first_edge; e; e = edge_at(cut, e)->next) {
            guint from = edge_at(cut, e)->to;
            if (edge_at(cut, e ^ 1)->room > 0 && !reaches_sink[from]) {
                reaches_sink[from] = true;
                cut->queue[length++] = from;
            }
        }
    }
    return reaches_sink;
}
