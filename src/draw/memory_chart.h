/* An arena as a chart of offset against time: a box for each tensor. Without a plan there are no
 * offsets, so it shows the bytes that are alive. */
#pragma once

#include "analysis/memory.h"

typedef enum { INK_SCALE, INK_TENSOR, INK_AT_PEAK, INK_BOUND, INK_NEW_LINE } Ink;

typedef struct {
    int width, height; /* with the scales */
    bool unicode;
    void (*write)(Ink ink, const char *text, void *data);
    void *data;
} ChartPen;

/* In cells. `top` is the offset at the upper edge, so that two charts can share a scale. */
void memory_chart_write(const Arena *arena, uint64_t top, const ChartPen *pen);

typedef struct {
    const char *graph;
    const Arena *before, *after; /* the first may be NULL */
} ArenaPair;

/* Each of the arenas, with the one of its id among `before`, which may be NULL. */
void memory_chart_pair(GArray *pairs, const char *graph, const GPtrArray *before,
                       const GPtrArray *after);
/* "arena 1: 35 KiB, lower bound 28 KiB (80%)", or "activations: 28 KiB at the peak". The caller
 * frees it. */
char *memory_chart_caption(const Arena *arena);
/* One chart below another, as export.h says. */
bool memory_chart_to_file(const Model *model, const GArray *pairs, const char *path,
                          GError **error);
