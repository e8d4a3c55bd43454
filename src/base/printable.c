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

int printable_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar letter = g_utf8_get_char(text);
        width += letter < 0x80                   ? 1
                 : g_unichar_iszerowidth(letter) ? 0
                                                 : 1 + g_unichar_iswide(letter);
    }
    return width;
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
