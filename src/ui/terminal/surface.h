/* A rectangle of the screen to write in. Everything is clipped to it, so coordinates may be
 * negative or past the edge, and all text is made printable here. */
#pragma once

#include "ui/terminal/style.h"
#include <glib.h>

typedef struct {
    int x, y, width, height; /* on the screen; the sizes may be 0 */
} Surface;

/* The part of this rectangle, in the surface's own coordinates, that lies within the surface. */
Surface surface_part(Surface surface, int x, int y, int width, int height);
bool surface_contains(Surface surface, int screen_x, int screen_y);

/* Both return the x that follows the text. */
int surface_text(Surface surface, int x, int y, Style style, const char *text);
/* Repeats a one-cell text, such as " " or a glyph, all over. */
void surface_fill(Surface surface, Style style, const char *cell);

/* The cells that a printable character takes: 0, 1 or 2. */
int surface_character_width(gunichar character);
