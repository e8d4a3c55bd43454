#include "ui/terminal/style.h"

#include <curses.h>
#include <glib.h>

enum { DEFAULT = -1 };

typedef struct {
    short dark;     /* of the terminal's own eight colours */
    short light;    /* of 256: yellow and cyan cannot be read on white */
    attr_t with;    /* beside the colour */
    attr_t without; /* in its place */
} Look;

static const Look looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {DEFAULT, DEFAULT, A_NORMAL, A_NORMAL},
    [STYLE_FAINT] = {DEFAULT, DEFAULT, A_DIM, A_DIM},
    [STYLE_HEADING] = {DEFAULT, DEFAULT, A_BOLD, A_BOLD},
    [STYLE_BAR] = {DEFAULT, DEFAULT, A_REVERSE, A_REVERSE},
    [STYLE_KEY] = {COLOR_CYAN, 24, A_BOLD, A_BOLD},
    [STYLE_NAME] = {DEFAULT, DEFAULT, A_NORMAL, A_NORMAL},
    [STYLE_OPERATOR] = {COLOR_CYAN, 24, A_NORMAL, A_NORMAL},
    [STYLE_MODULE] = {COLOR_BLUE, 19, A_BOLD, A_BOLD},
    [STYLE_WEIGHT] = {COLOR_GREEN, 22, A_NORMAL, A_NORMAL},
    [STYLE_DYNAMIC] = {COLOR_MAGENTA, 90, A_BOLD, A_BOLD | A_UNDERLINE},
    [STYLE_LAYOUT] = {COLOR_YELLOW, 130, A_BOLD, A_BOLD},
    [STYLE_ADDED] = {COLOR_GREEN, 28, A_BOLD, A_BOLD},
    [STYLE_REMOVED] = {COLOR_RED, 124, A_BOLD, A_BOLD},
    [STYLE_CHANGED] = {COLOR_YELLOW, 130, A_BOLD, A_BOLD},
    [STYLE_ERROR] = {COLOR_RED, 124, A_BOLD, A_BOLD},
    [STYLE_WARNING] = {COLOR_YELLOW, 130, A_BOLD, A_BOLD},
    [STYLE_NOTE] = {COLOR_CYAN, 24, A_NORMAL, A_NORMAL},
    [STYLE_MATCH] = {COLOR_YELLOW, 130, A_REVERSE, A_BOLD | A_UNDERLINE},
    [STYLE_SELECTED] = {DEFAULT, DEFAULT, A_REVERSE | A_BOLD, A_REVERSE | A_BOLD},
    [STYLE_SHADE] = {COLOR_GREEN, 22, A_NORMAL, A_NORMAL},
    {COLOR_YELLOW, 130, A_NORMAL, A_NORMAL},
    {COLOR_MAGENTA, 90, A_BOLD, A_BOLD},
    {COLOR_RED, 124, A_BOLD, A_BOLD},
    [STYLE_GROUP] = {COLOR_MAGENTA, 90, A_NORMAL, A_NORMAL},
    {COLOR_GREEN, 22, A_NORMAL, A_NORMAL},
    {COLOR_BLUE, 19, A_BOLD, A_NORMAL},
    {COLOR_YELLOW, 130, A_NORMAL, A_NORMAL},
};

static bool coloured;

/* COLORFGBG ends in the background's colour, where 7 and 15 are white. */
static bool background_is_light(void) {
    const char *chosen = g_getenv("DIMSCOPE_BACKGROUND");
    if (chosen)
        return g_ascii_strcasecmp(chosen, "light") == 0;
    const char *pair = g_getenv("COLORFGBG");
    return pair && (g_str_has_suffix(pair, ";15") || g_str_has_suffix(pair, ";7"));
}

void style_start(void) {
    const char *no_colour = g_getenv("NO_COLOR");
    coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
               use_default_colors() == OK;
    style_set_light(background_is_light());
}

static short colour_on_white(const Look *look) {
    if (COLORS >= 256)
        return look->light;
    if (look->dark == COLOR_YELLOW)
        return COLOR_RED;
    return (short)(look->dark == COLOR_CYAN ? COLOR_BLUE : look->dark);
}

void style_set_light(bool light) {
    for (int style = 0; coloured && style < STYLE_COUNT; style++) {
        const Look *look = &looks[style];
        init_pair((short)(style + 1), (short)(light ? colour_on_white(look) : look->dark), DEFAULT);
    }
}

void style_use(Style style) {
    const Look *look = &looks[style];
    short pair = (short)(coloured && look->dark != DEFAULT ? style + 1 : 0);
    attr_set(coloured ? look->with : look->without, pair, NULL);
}

bool glyphs_are_unicode(void) {
    return g_get_charset(NULL);
}

const char *glyph(Glyph which) {
    static const char *const glyphs[GLYPH_COUNT][2] = {
        [GLYPH_FOLD_OPEN] = {"-", "▾"},  [GLYPH_FOLD_CLOSED] = {"+", "▸"},
        [GLYPH_ARROW_UP] = {"^", "▲"},   [GLYPH_ARROW_DOWN] = {"v", "▼"},
        [GLYPH_ARROW_LEFT] = {"<", "◀"}, [GLYPH_ARROW_RIGHT] = {">", "▶"},
        [GLYPH_ELLIPSIS] = {"~", "…"},   [GLYPH_BLOCK] = {"#", "■"},
    };
    return glyphs[which][glyphs_are_unicode()];
}

const char *glyph_lines(unsigned directions) {
    static const char *const lines[2][16] = {
        {" ", "|", "|", "|", "-", "+", "+", "+", "-", "+", "+", "+", "-", "+", "+", "+"},
        {" ", "│", "│", "│", "─", "┘", "┐", "┤", "─", "└", "┌", "├", "─", "┴", "┬", "┼"},
    };
    return lines[glyphs_are_unicode()][directions & 15];
}
