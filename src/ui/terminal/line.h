/* One line of styled text. What is added is made printable. */
#pragma once

#include "ui/terminal/surface.h"

typedef struct {
    GString *text;
    GByteArray *styles; /* one for each byte */
    int width;          /* in cells */
} Line;

Line *line_new(void);
void line_free(Line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_free)
void line_clear(Line *line);

void line_add(Line *line, Style style, const char *text);
void line_addf(Line *line, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void line_append(Line *line, const Line *other);
/* Adds spaces up to this column. */
void line_pad(Line *line, int column);
/* Shortens it to this width, if it is wider, and ends it in an ellipsis. */
void line_cut(Line *line, int width);
/* Adds a cell of a table: the text, cut or padded to `width`, and a gap. */
void line_add_cell(Line *line, Style style, const char *text, int width);
/* Adds a bar whose length is to `width` as `part` is to `whole`. */
void line_add_bar(Line *line, double part, double whole, int width);
void line_add_bytes(Line *line, Style style, guint64 bytes, int width);
/* Where `needle` next occurs from byte `from`, or -1. Case counts only if it has a capital. */
int line_find(const Line *line, const char *needle, int from);
bool text_matches(const char *text, const char *needle);
void line_draw(const Line *line, Surface surface, int x, int y);

/* An array that owns its lines. */
GPtrArray *lines_new(void);
/* Adds an empty line, and returns it. */
Line *lines_add(GPtrArray *lines);
/* Adds a line broken at spaces to fit `width`; the later parts are indented. */
void lines_add_wrapped(GPtrArray *lines, const Line *line, int width, int indent);
/* The same for text, which may hold newlines. */
void lines_add_text(GPtrArray *lines, Style style, const char *text, int width, int indent);
