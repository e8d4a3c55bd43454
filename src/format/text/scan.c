#include "format/text/scan.h"

#include <errno.h>
#include <math.h>

const char *scan_mark(Scanner *scanner) {
    while (g_ascii_isspace(*scanner->at))
        scanner->at++;
    return scanner->at;
}

char scan_peek(Scanner *scanner) {
    const char *at = scan_mark(scanner);
    return *(*at == '#' ? "" : at);
}

bool scan_fail(Scanner *scanner, const char *mark, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    scanner->at = mark;
    return fail(scanner->error, "%s", message);
}

bool scan_expected(Scanner *scanner, const char *what) {
    if (!scan_peek(scanner))
        return fail(scanner->error, "expected %s, found the end of the line", what);
    const char *at = scanner->at;
    size_t length = MIN(syntax_word_length(at), 40);
    if (!length)
        length = (size_t)(g_utf8_find_next_char(at, NULL) - at);
    return fail(scanner->error, "expected %s, found '%.*s'", what, (int)length, at);
}

bool scan_accept(Scanner *scanner, const char *punctuation) {
    size_t length = strlen(punctuation);
    if (strncmp(scan_mark(scanner), punctuation, length) != 0)
        return false;
    scanner->at += length;
    return true;
}

bool scan_accept_word(Scanner *scanner, const char *word) {
    return *scan_mark(scanner) == *word && syntax_word_length(scanner->at) == strlen(word) &&
           scan_accept(scanner, word);
}

bool scan_accept_pair(Scanner *scanner, const char *word, char next) {
    const char *mark = scan_mark(scanner);
    if (scan_accept_word(scanner, word) && scan_peek(scanner) == next && scanner->at[1] != '=') {
        scanner->at++;
        return true;
    }
    scanner->at = mark;
    return false;
}

bool scan_expect(Scanner *scanner, const char *punctuation) {
    if (scan_accept(scanner, punctuation))
        return true;
    g_autofree char *what = g_strdup_printf("'%s'", punctuation);
    return scan_expected(scanner, what);
}

static bool scan_escape(Scanner *scanner, GString *text) {
    const char *at = scanner->at;
    if (at[1] == 'x' && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
        int byte = g_ascii_xdigit_value(at[2]) * 16 + g_ascii_xdigit_value(at[3]);
        if (!byte)
            return scan_fail(scanner, at, "text cannot hold a NUL byte");
        g_string_append_c(text, (char)byte);
        scanner->at += 4;
        return true;
    }
    static const char letters[] = "nt\\\"`", meanings[] = "\n\t\\\"`";
    const char *letter = at[1] ? strchr(letters, at[1]) : NULL;
    if (!letter)
        return scan_fail(scanner, at, "unknown escape (\\n, \\t, \\\\, \\\", \\` or \\xHH)");
    g_string_append_c(text, meanings[letter - letters]);
    scanner->at += 2;
    return true;
}

static char *scan_quoted(Scanner *scanner) {
    const char *open = scanner->at++;
    g_autoptr(GString) text = g_string_new(NULL);
    while (*scanner->at != *open) {
        if (!*scanner->at) {
            scan_fail(scanner, open, "this %c is not closed on its line", *open);
            return NULL;
        }
        if (*scanner->at != '\\')
            g_string_append_c(text, *scanner->at++);
        else if (!scan_escape(scanner, text))
            return NULL;
    }
    scanner->at++;
    return g_string_free(g_steal_pointer(&text), FALSE);
}

bool scan_is_at_name(Scanner *scanner) {
    char next = scan_peek(scanner);
    return next == '`' || next == '_' || g_ascii_isalpha(next);
}

char *scan_name(Scanner *scanner, const char *what) {
    if (scan_peek(scanner) == '`')
        return scan_quoted(scanner);
    size_t length = syntax_word_length(scanner->at);
    if (!length) {
        scan_expected(scanner, what);
        return NULL;
    }
    scanner->at += length;
    return g_strndup(scanner->at - length, length);
}

const char *scan_label(Scanner *scanner) {
    g_autofree char *text =
        scan_peek(scanner) == '"' ? scan_quoted(scanner) : scan_name(scanner, "a name");
    return text ? model_intern(scanner->scope->model, text) : NULL;
}

static bool accept_number_word(Scanner *scanner, Arg *number) {
    if (scan_accept_word(scanner, "true"))
        *number = arg_bool(true);
    else if (scan_accept_word(scanner, "false"))
        *number = arg_bool(false);
    else if (scan_accept_word(scanner, "inf"))
        *number = arg_float(INFINITY);
    else if (scan_accept_word(scanner, "nan"))
        *number = arg_float(NAN);
    else
        return false;
    return true;
}

bool scan_is_at_number(Scanner *scanner) {
    char next = scan_peek(scanner);
    Scanner trial = *scanner;
    Arg number;
    return g_ascii_isdigit(next) || next == '-' || next == '.' ||
           accept_number_word(&trial, &number);
}

bool scan_number(Scanner *scanner, Arg *number) {
    if (accept_number_word(scanner, number))
        return true;
    const char *start = scanner->at;
    char *integer_end, *real_end;
    double real = g_ascii_strtod(start, &real_end);
    if (real_end == start)
        return scan_expected(scanner, "a number");
    errno = 0;
    int64_t integer = g_ascii_strtoll(start, &integer_end, 10);
    if (integer_end == real_end && errno)
        return scan_fail(scanner, start, "this integer does not fit in 64 bits");
    *number = integer_end == real_end ? arg_int(integer) : arg_float(real);
    scanner->at = real_end;
    return true;
}

bool scan_integer(Scanner *scanner, int64_t min, int64_t max, int64_t *integer) {
    const char *start = scan_mark(scanner);
    char *end;
    errno = 0;
    *integer = g_ascii_strtoll(start, &end, 10);
    if (end == start)
        return scan_expected(scanner, "an integer");
    if (errno || *integer < min || *integer > max)
        return scan_fail(scanner, start,
                         "expected an integer from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, min,
                         max);
    scanner->at = end;
    return true;
}

static Sym restore_quoted(Sym part, G_GNUC_UNUSED void *data) {
    if (!part || part->kind != SYM_SYMBOL || !g_str_has_prefix(part->name, STAND_IN_PREFIX))
        return part;
    const char *text = part->name;
    g_autofree char *name = syntax_read_stand_in(&text);
    return sym_symbol(name);
}

/* Listings put an odd symbol in single quotes, so those serve too. */
static bool cut_expression(Scanner *scanner, GString *text) {
    for (int depth = 0; *scanner->at && (depth || !strchr(",:#]})", *scanner->at));) {
        if (*scanner->at == '`' || *scanner->at == '\'') {
            g_autofree char *name = scan_quoted(scanner);
            if (!name)
                return false;
            g_string_append_c(text, ' ');
            syntax_append_stand_in(text, name);
            g_string_append_c(text, ' ');
        } else {
            depth += (*scanner->at == '(') - (*scanner->at == ')');
            g_string_append_c(text, *scanner->at++);
        }
    }
    return true;
}

bool scan_sym(Scanner *scanner, Sym *sym) {
    *sym = NULL;
    if (scan_accept(scanner, "?"))
        return true;
    const char *start = scanner->at;
    size_t digits = strspn(start, "0123456789");
    if (digits > 0 && digits < 18 && strchr(",]})", start[digits])) {
        *sym = sym_int(g_ascii_strtoll(start, NULL, 10));
        scanner->at += digits;
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (!cut_expression(scanner, text))
        return false;
    if (!text->len)
        return scan_expected(scanner, "a size");
    *sym = sym_parse(g_strstrip(text->str), NULL);
    if (*sym && strstr(text->str, STAND_IN_PREFIX))
        *sym = sym_rewrite(*sym, restore_quoted, NULL);
    return *sym || scan_fail(scanner, start, "expected a size such as 3, s0, 1 + s0//2 or ?");
}

static bool accept_close(Scanner *scanner, const char *close) {
    return *close ? scan_accept(scanner, close) : !scan_peek(scanner) || *scanner->at == '@';
}

bool scan_items(Scanner *scanner, const char *close, ItemReader read_item, void *data) {
    if (++scanner->brackets > MAX_BRACKETS)
        return fail(scanner->error, "brackets nest deeper than %d", MAX_BRACKETS);
    while (!accept_close(scanner, close)) {
        if (!read_item(scanner, data))
            return false;
        if (accept_close(scanner, close))
            break;
        if (!scan_accept(scanner, ",")) {
            g_autofree char *what = g_strdup_printf(*close ? "',' or '%s'" : "','%s", close);
            return scan_expected(scanner, what);
        }
    }
    scanner->brackets--;
    return true;
}
