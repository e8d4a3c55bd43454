#include "ui/terminal/line.h"

#include "base/printable.h"
#include <math.h>
#include <string.h>

Line *line_new(void) {
    Line *line = g_new0(Line, 1);
    line->text = g_string_new(NULL);
    line->styles = g_byte_array_new();
    return line;
}

void line_free(Line *line) {
    g_string_free(line->text, true);
    g_byte_array_unref(line->styles);
    g_free(line);
}

static void truncate_to(Line *line, size_t length, int width) {
    g_string_truncate(line->text, length);
    g_byte_array_set_size(line->styles, (guint)length);
    line->width = width;
}

void line_clear(Line *line) {
    truncate_to(line, 0, 0);
}

void line_add(Line *line, Style style, const char *text) {
    size_t start = line->text->len;
    printable_append(line->text, text);
    if (line->text->len == start)
        return;
    g_byte_array_set_size(line->styles, (guint)line->text->len);
    memset(line->styles->data + start, (int)style, line->text->len - start);
    line->width += printable_width(line->text->str + start);
}

void line_addf(Line *line, Style style, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    line_add(line, style, text);
}

static void append_part(Line *line, const Line *other, size_t start, size_t end) {
    if (start == end)
        return;
    size_t old_length = line->text->len;
    g_string_append_len(line->text, other->text->str + start, (gssize)(end - start));
    g_byte_array_append(line->styles, other->styles->data + start, (guint)(end - start));
    line->width += printable_width(line->text->str + old_length);
}

void line_append(Line *line, const Line *other) {
    append_part(line, other, 0, other->text->len);
}

void line_pad(Line *line, int column) {
    if (column > line->width)
        line_addf(line, STYLE_PLAIN, "%*s", column - line->width, "");
}

/* The end of the most text from `start` that fits in `*width` cells, and how many it takes. */
static size_t fit(const Line *line, size_t start, int *width) {
    const char *at = line->text->str + start;
    int used = 0;
    for (; *at; at = g_utf8_next_char(at)) {
        int next = used + surface_character_width(g_utf8_get_char(at));
        if (next > *width)
            break;
        used = next;
    }
    *width = used;
    return (size_t)(at - line->text->str);
}

void line_cut(Line *line, int width) {
    if (line->width <= MAX(width, 0))
        return;
    int kept = MAX(width - 1, 0);
    size_t end = fit(line, 0, &kept);
    Style style = line->styles->data[end];
    truncate_to(line, end, kept);
    if (width > 0)
        line_add(line, style, glyph(GLYPH_ELLIPSIS));
}

void line_add_cell(Line *line, Style style, const char *text, int width) {
    int end = line->width + width;
    line_add(line, style, text);
    line_cut(line, end);
    line_pad(line, end + 2);
}

void line_add_bar(Line *line, double part, double whole, int width) {
    int length = whole > 0 ? (int)ceil(MIN(part / whole, 1) * width) : 0;
    for (int i = 0; i < length; i++)
        line_add(line, STYLE_NOTE, glyph(GLYPH_BLOCK));
}

void line_add_bytes(Line *line, Style style, guint64 bytes, int width) {
    g_autofree char *text = printable_bytes(bytes);
    line_pad(line, line->width + width - printable_width(text));
    line_add(line, style, text);
}

static const char *find(const char *text, const char *needle) {
    for (const char *at = needle; *at; at++)
        if (g_ascii_isupper(*at))
            return strstr(text, needle);
    return strcasestr(text, needle);
}

int line_find(const Line *line, const char *needle, int from) {
    const char *found = *needle ? find(line->text->str + from, needle) : NULL;
    return found ? (int)(found - line->text->str) : -1;
}

bool text_matches(const char *text, const char *needle) {
    return text && find(text, needle);
}

void line_draw(const Line *line, Surface surface, int x, int y) {
    for (size_t start = 0, end = 0; start < line->text->len && x < surface.width; start = end) {
        guint8 style = line->styles->data[start];
        while (end < line->text->len && line->styles->data[end] == style)
            end++;
        g_autofree char *run = g_strndup(line->text->str + start, end - start);
        x = surface_text(surface, x, y, style, run);
    }
}

GPtrArray *lines_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)line_free);
}

Line *lines_add(GPtrArray *lines) {
    Line *line = line_new();
    g_ptr_array_add(lines, line);
    return line;
}

void lines_add_wrapped(GPtrArray *lines, const Line *line, int width, int indent) {
    const char *text = line->text->str;
    indent = MIN(indent, width / 2);
    size_t start = 0;
    do {
        Line *part = lines_add(lines);
        line_pad(part, start ? indent : 0);
        int room = MAX(width - part->width, 2);
        size_t end = fit(line, start, &room);
        const char *space = text[end] ? memrchr(text + start, ' ', end - start + 1) : NULL;
        if (space && space > text + start + strspn(text + start, " "))
            end = (size_t)(space - text);
        append_part(part, line, start, end);
        start = end + strspn(text + end, " ");
    } while (text[start]);
}

void lines_add_text(GPtrArray *lines, Style style, const char *text, int width, int indent) {
    g_auto(GStrv) parts = g_strsplit(text, "\n", -1);
    g_autoptr(Line) line = line_new();
    for (char **part = parts; *part; part++) {
        line_clear(line);
        line_add(line, style, g_strdelimit(*part, "\t", ' '));
        lines_add_wrapped(lines, line, width, indent);
    }
}
