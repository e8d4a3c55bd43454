#include "ui/terminal/surface.h"

#include "base/printable.h"
#include <curses.h>
#include <string.h>
#include <wchar.h>

Surface surface_part(Surface surface, int x, int y, int width, int height) {
    int left = CLAMP(x, 0, surface.width), right = CLAMP(x + width, left, surface.width);
    int top = CLAMP(y, 0, surface.height), bottom = CLAMP(y + height, top, surface.height);
    return (Surface){surface.x + left, surface.y + top, right - left, bottom - top};
}

bool surface_contains(Surface surface, int screen_x, int screen_y) {
    return screen_x >= surface.x && screen_x < surface.x + surface.width && screen_y >= surface.y &&
           screen_y < surface.y + surface.height;
}

int surface_character_width(gunichar character) {
    if (character < 0x80)
        return 1;
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

/* What the terminal cannot show, or would give another width, keeps its cells as question marks. */
static void put(Surface surface, int x, int y, const char *character, int width) {
    gunichar code = g_utf8_get_char(character);
    bool showable = code < 0x80 || (glyphs_are_unicode() && wcwidth((wchar_t)code) == width);
    bool whole = x >= (width == 0) && x + width <= surface.width;
    if (showable && whole) {
        mvaddnstr(surface.y + y, surface.x + x, character,
                  (int)(g_utf8_next_char(character) - character));
        return;
    }
    for (int cell = MAX(x, 0); cell < MIN(x + width, surface.width); cell++)
        mvaddch(surface.y + y, surface.x + cell, showable ? ' ' : '?');
}

int surface_text(Surface surface, int x, int y, Style style, const char *text) {
    g_autofree char *safe = printable(text);
    bool visible = y >= 0 && y < surface.height;
    style_use(style);
    int length = (int)strlen(safe);
    if (visible && x >= 0 && x + length <= surface.width && g_str_is_ascii(safe)) {
        mvaddstr(surface.y + y, surface.x + x, safe);
        return x + length;
    }
    for (const char *at = safe; *at; at = g_utf8_next_char(at)) {
        int width = surface_character_width(g_utf8_get_char(at));
        if (visible && x + width > 0 && x < surface.width)
            put(surface, x, y, at, width);
        x += width;
    }
    return x;
}

void surface_fill(Surface surface, Style style, const char *cell) {
    style_use(style);
    for (int y = 0; y < surface.height; y++)
        for (int x = 0; x < surface.width; x++)
            mvaddstr(surface.y + y, surface.x + x, cell);
}
