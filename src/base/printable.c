#include "base/printable.h"

#include <stdbool.h>
#include <string.h>

static bool is_inert(gunichar letter) {
    GUnicodeType type = g_unichar_type(letter);
    return g_unichar_isprint(letter) && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

void printable_append(GString *out, const char *text) {
    while (*text) {
        gunichar letter = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(letter)) {
            g_string_append_printf(out, "\\x%02x", (guchar)*text++);
            continue;
        }
        if (is_inert(letter))
            g_string_append_unichar(out, letter);
        else if (letter == '\n' || letter == '\t')
            g_string_append(out, letter == '\n' ? "\\n" : "\\t");
        else
            g_string_append_printf(out, letter < 0x80 ? "\\x%02x" : "\\u%04x", letter);
        text = g_utf8_next_char(text);
    }
}

char *printable(const char *text) {
    GString *out = g_string_new(NULL);
    printable_append(out, text);
    return g_string_free(out, FALSE);
}

static int width_at(const char *text) {
    gunichar letter = g_utf8_get_char(text);
    return letter < 0x80 ? 1 : g_unichar_iszerowidth(letter) ? 0 : 1 + g_unichar_iswide(letter);
}

int printable_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += width_at(text);
    return width;
}

const char *printable_fit(const char *text, int cells) {
    while (*text && (cells -= width_at(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

char *printable_short_name(const char *name, bool of_operator, int cells, const char *ellipsis) {
    enum { MOST_DIGITS = 5 };
    int excess = printable_width(name) - cells;
    if (excess <= 0)
        return g_strdup(name);
    if (of_operator && !strpbrk(name, "/.")) {
        const char *number = name + strlen(name);
        while (number > name && g_ascii_isdigit(number[-1]) && strlen(number) < MOST_DIGITS)
            number--;
        const char *end =
            printable_fit(name, cells - printable_width(ellipsis) - (int)strlen(number));
        return g_strdup_printf("%.*s%s%s", (int)(end - name), name, ellipsis, number);
    }
    for (excess += printable_width(ellipsis); *name && (excess > 0 || width_at(name) == 0);
         name = g_utf8_next_char(name))
        excess -= width_at(name);
    return g_strconcat(ellipsis, name, NULL);
}

char *printable_bytes(uint64_t bytes) {
    /* GLib puts a no-break space before the unit, which is no use in ASCII or to grep. */
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_utf8_normalize(size, -1, G_NORMALIZE_ALL);
}

const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}
