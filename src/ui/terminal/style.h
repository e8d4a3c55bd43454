/* Colours by role, and the characters that decorate the screen. */
#pragma once

#include <stdbool.h>

/* Without colour each role keeps an attribute such as bold, but meaning should not rest on it. */
typedef enum {
    STYLE_PLAIN,
    STYLE_FAINT,   /* rules, edges, defaults, what matters less */
    STYLE_HEADING, /* also column titles */
    STYLE_BAR,     /* the title bar */
    STYLE_KEY,
    STYLE_NAME,
    STYLE_OPERATOR,
    STYLE_MODULE,
    STYLE_WEIGHT,
    STYLE_DYNAMIC,
    STYLE_LAYOUT, /* one that is not contiguous */
    STYLE_ADDED,
    STYLE_REMOVED,
    STYLE_CHANGED,
    STYLE_ERROR,
    STYLE_WARNING,
    STYLE_NOTE,
    STYLE_MATCH,
    STYLE_SELECTED,
    STYLE_SHADE,                   /* the first of four, from mild to worst */
    STYLE_GROUP = STYLE_SHADE + 4, /* the first of four that only differ */
    STYLE_COUNT = STYLE_GROUP + 4
} Style;

/* Each takes one cell, and is ASCII unless the locale is UTF-8. */
typedef enum {
    GLYPH_FOLD_OPEN,
    GLYPH_FOLD_CLOSED,
    GLYPH_ARROW_UP,
    GLYPH_ARROW_DOWN,
    GLYPH_ARROW_LEFT,
    GLYPH_ARROW_RIGHT,
    GLYPH_ELLIPSIS,
    GLYPH_BLOCK, /* of a bar in a chart */
    GLYPH_COUNT
} Glyph;

enum { LINE_UP = 1, LINE_DOWN = 2, LINE_LEFT = 4, LINE_RIGHT = 8 };

const char *glyph(Glyph which);
/* The box character that joins these LINE_ directions; a space for none. */
const char *glyph_lines(unsigned directions);
bool glyphs_are_unicode(void);

/* For the terminal's owner, once curses runs. */
void style_start(void);
void style_set_light(bool light);
/* Makes curses write in this style. */
void style_use(Style style);
