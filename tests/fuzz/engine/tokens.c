#include "mutators.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    gsize start, end;
} Span;

typedef Span (*Finder)(const GString *data, gsize from);

static bool is_among(char c, const char *set) {
    return c && strchr(set, c);
}

static bool is_in_word(char c) {
    return g_ascii_isalnum(c) || is_among(c, "_.-");
}

static Span find_word(const GString *data, gsize from) {
    while (from < data->len && !is_in_word(data->str[from]))
        from++;
    Span span = {from, from};
    while (span.start > 0 && is_in_word(data->str[span.start - 1]))
        span.start--;
    while (is_in_word(data->str[span.end]))
        span.end++;
    return span;
}

static Span find_number(const GString *data, gsize from) {
    Span span = find_word(data, from);
    while (span.end < data->len &&
           !g_ascii_isdigit(data->str[span.start + (data->str[span.start] == '-')]))
        span = find_word(data, span.end);
    return span;
}

/* A word that is no key of a JSON object. */
static Span find_value(const GString *data, gsize from) {
    Span span = find_word(data, from);
    while (span.end < data->len && strncmp(data->str + span.end, "\":", 2) == 0)
        span = find_word(data, span.end);
    return span;
}

static Span find_brackets(const GString *data, gsize from) {
    while (from < data->len && !is_among(data->str[from], "([{"))
        from++;
    Span span = {from, from};
    for (int depth = 0; span.end < data->len && (depth > 0 || span.end == from); span.end++)
        depth += is_among(data->str[span.end], "([{") - is_among(data->str[span.end], ")]}");
    return span;
}

static Span find_line(const GString *data, gsize from) {
    Span span = {from, from};
    while (span.start > 0 && data->str[span.start - 1] != '\n')
        span.start--;
    while (span.end < data->len && data->str[span.end] != '\n')
        span.end++;
    return span;
}

static Span pick(const GString *data, GRand *random, Finder find) {
    return find(data, random_below(random, data->len));
}

static GString *copy_span(const GString *data, Span span) {
    return g_string_new_len(data->str + span.start, (gssize)(span.end - span.start));
}

/* Takes over `text`. */
static void replace(GString *data, Span span, GString *text) {
    g_string_erase(data, (gssize)span.start, (gssize)(span.end - span.start));
    g_string_insert_len(data, (gssize)span.start, text->str, (gssize)text->len);
    g_string_free(text, TRUE);
}

/* Of a few others of its kind, the first that follows the same bytes: in JSON, the same key. */
static void replace_with_like(GString *data, GRand *random, Finder find) {
    enum { TRIES = 16, CONTEXT = 6 };
    Span span = pick(data, random, find), other = span;
    for (int i = 0; i < TRIES; i++) {
        other = pick(data, random, find);
        if (other.start != span.start && MIN(span.start, other.start) >= CONTEXT &&
            memcmp(data->str + span.start - CONTEXT, data->str + other.start - CONTEXT, CONTEXT) ==
                0)
            break;
    }
    replace(data, span, copy_span(data, other));
}

static void repeat(GString *data, Span span, const char *separator) {
    replace(data, (Span){span.start, span.start},
            g_string_append(copy_span(data, span), separator));
}

static void drop_item(GString *data, Span span) {
    if (data->str[span.end] == ',')
        span.end++;
    else if (span.start >= 2 && data->str[span.start - 2] == ',')
        span.start -= 2;
    replace(data, span, g_string_new(NULL));
}

void mutate_tokens(GString *data, GRand *random) {
    static const char *const empties[] = {"[]", "{}", "null", "none", "?", "true", "\"\""};
    static const Finder finders[] = {find_value,    find_value,    find_word,
                                     find_brackets, find_brackets, find_line};
    Finder item = g_rand_boolean(random) ? find_brackets : find_number;
    gsize choice = random_below(random, 16);
    if (choice < 5) {
        GString *number = g_string_new(NULL);
        g_string_printf(number, "%" PRId64, random_number(random));
        replace(data, pick(data, random, find_number), number);
    } else if (choice < 11) {
        replace_with_like(data, random, RANDOM_ITEM(random, finders));
    } else if (choice == 11) {
        replace(data, pick(data, random, item), g_string_new(RANDOM_ITEM(random, empties)));
    } else if (choice == 12) {
        repeat(data, pick(data, random, item), ", ");
    } else if (choice == 13) {
        repeat(data, pick(data, random, find_line), "\n");
    } else {
        drop_item(data, pick(data, random, item));
    }
}
