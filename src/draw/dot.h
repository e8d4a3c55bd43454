/* Scenes as Graphviz graphs, for documents. */
#pragma once

#include "draw/scene.h"
#include <stdio.h>

/* One scene, or two side by side, above a title and a legend. Its own texts are not yet printable.
 */
typedef struct {
    Scene *scenes[SIDE_COUNT]; /* the second may be NULL */
    const char *headings[SIDE_COUNT];
    const char *title;
    GPtrArray *notes;
    const Measure *measure; /* that shades the boxes, or NULL */
} Figure;

/* Appends text so that a label of either kind shows it as it is. */
void dot_append_escaped(GString *out, const char *text);
/* Writes DOT, which takes no layout. */
bool dot_write(const Figure *figure, FILE *out);
/* Lays it out, and writes "svg", "png" or "pdf". Call it only in a job (job.h). */
bool dot_render(const Figure *figure, const char *format, FILE *out);
