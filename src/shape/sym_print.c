/* Expressions as Python, with no more brackets than its precedence needs. */
#include "shape/sym_internal.h"

#include <inttypes.h>
#include <string.h>

typedef enum { LEVEL_OR, LEVEL_AND, LEVEL_COMPARE, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_ATOM } Level;

static const struct {
    const char *text;
    Level level;
} infixes[SYM_CALL] = {
    [SYM_FLOOR_DIV] = {"//", LEVEL_PRODUCT}, [SYM_MOD] = {" % ", LEVEL_PRODUCT},
    [SYM_EQ] = {" == ", LEVEL_COMPARE},      [SYM_NE] = {" != ", LEVEL_COMPARE},
    [SYM_LT] = {" < ", LEVEL_COMPARE},       [SYM_LE] = {" <= ", LEVEL_COMPARE},
    [SYM_AND] = {" and ", LEVEL_AND},        [SYM_OR] = {" or ", LEVEL_OR},
};

static void append_at(GString *out, Sym a, Level level);

static bool is_identifier(const char *name) {
    static const char *const reserved[] = {"and",   "or", "not", "True",   "False", "true",
                                           "false", "oo", "zoo", "int_oo", "nan",   NULL};
    for (const char *c = name; *c; c++)
        if (!g_ascii_isalnum(*c) && *c != '_')
            return false;
    return *name && !g_ascii_isdigit(*name) && !g_strv_contains(reserved, name);
}

/* ONNX allows any text as a dim's name. */
static void append_name(GString *out, const char *name) {
    if (is_identifier(name)) {
        g_string_append(out, name);
        return;
    }
    g_string_append_c(out, '\'');
    for (const char *c = name; *c;) {
        gunichar letter = g_utf8_get_char_validated(c, -1);
        if (g_unichar_validate(letter) && g_unichar_isprint(letter) && !strchr("'\\", *c)) {
            g_string_append_unichar(out, letter);
            c = g_utf8_next_char(c);
        } else {
            g_string_append_printf(out, "\\%03o", (guchar)*c++);
        }
    }
    g_string_append_c(out, '\'');
}

static void append_real(GString *out, double real) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", real), NULL) != real)
        g_ascii_dtostr(text, sizeof text, real);
    g_string_append(out, text);
    if (!strpbrk(text, ".en"))
        g_string_append(out, ".0");
}

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* The sign is the caller's. A leading minus would bind tighter than the term's own `//`. */
static void append_term(GString *out, Sym term, bool after_minus) {
    uint64_t coefficient = magnitude(term_coefficient(term));
    int count = term_count_factors(term);
    if (coefficient != 1)
        g_string_append_printf(out, "%" PRIu64 "*", coefficient);
    bool alone = coefficient == 1 && count == 1 && !after_minus;
    for (int i = 0, power = 1; i < count; i += power) {
        for (power = 1; i + power < count && term_factor(term, i + power) == term_factor(term, i);)
            power++;
        if (i > 0)
            g_string_append_c(out, '*');
        append_at(out, term_factor(term, i), alone ? LEVEL_PRODUCT : LEVEL_ATOM);
        if (power > 1)
            g_string_append_printf(out, "**%d", power);
    }
}

/* What is added comes before what is subtracted: `1 + s`, `s - 1`. */
static void append_sum(GString *out, Sym a) {
    gsize start = out->len;
    int64_t constant = sym_constant(a);
    if (constant > 0)
        g_string_append_printf(out, "%" PRId64, constant);
    for (int negative = 0; negative <= 1; negative++) {
        for (int i = 0; i < sym_count_terms(a); i++) {
            Sym term = sym_term(a, i);
            if ((term_coefficient(term) < 0) != negative)
                continue;
            bool first = out->len == start;
            if (!first)
                g_string_append(out, negative ? " - " : " + ");
            else if (negative)
                g_string_append_c(out, '-');
            append_term(out, term, first && negative);
        }
    }
    if (constant < 0)
        g_string_append_printf(out, " - %" PRIu64, magnitude(constant));
}

static void append_call(GString *out, Sym a) {
    /* The opening, and what goes between arguments. */
    static const char *const spellings[][3] = {
        {"ToFloat", "float(", ", "},
        {"TruncToInt", "math.trunc(", ", "},
        {"FloorToInt", "math.floor(", ", "},
        {"CeilToInt", "math.ceil(", ", "},
        {"RoundToInt", "round(", ", "},
        {"Abs", "abs(", ", "},
        {"IntTrueDiv", "(", "/"},
        {"FloatTrueDiv", "(", "/"},
        {"FloatPow", "(", "**"},
        {"PowByNatural", "(", "**"},
        {"OpaqueUnaryFn_sqrt", "math.sqrt(", ", "},
    };
    const char *const *spelling = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings) && a->name; i++)
        if (g_str_equal(spellings[i][0], a->name))
            spelling = spellings[i];
    if (spelling)
        g_string_append(out, spelling[1]);
    else
        g_string_append_printf(out, "%s(", a->name ? a->name : a->kind == SYM_MIN ? "min" : "max");
    const char *between = spelling ? spelling[2] : ", ";
    for (int i = 0; i < a->n_args; i++) {
        g_string_append(out, i > 0 ? between : "");
        append_at(out, a->args[i], between[0] == ',' ? LEVEL_OR : LEVEL_ATOM);
    }
    g_string_append_c(out, ')');
}

static Level level_of(Sym a) {
    if (a->kind == SYM_INT || a->kind == SYM_FLOAT || a->kind == SYM_MUL)
        return a->number < 0 ? LEVEL_SUM : a->kind == SYM_MUL ? LEVEL_PRODUCT : LEVEL_ATOM;
    if (a->kind == SYM_ADD)
        return LEVEL_SUM;
    return a->kind < SYM_CALL && infixes[a->kind].text ? infixes[a->kind].level : LEVEL_ATOM;
}

static void append_at(GString *out, Sym a, Level level) {
    Level own = level_of(a);
    if (own < level)
        g_string_append_c(out, '(');
    if (a->kind == SYM_INT) {
        g_string_append_printf(out, "%" PRId64, a->number);
    } else if (a->kind == SYM_FLOAT) {
        append_real(out, a->real);
    } else if (a->kind == SYM_SYMBOL) {
        append_name(out, a->name);
    } else if (a->kind == SYM_ADD || a->kind == SYM_MUL) {
        append_sum(out, a);
    } else if (own == LEVEL_ATOM) {
        append_call(out, a);
    } else {
        append_at(out, a->args[0], own + 1);
        g_string_append(out, infixes[a->kind].text);
        append_at(out, a->args[1], own + 1);
    }
    if (own < level)
        g_string_append_c(out, ')');
}

void sym_append(GString *out, Sym a) {
    if (a)
        append_at(out, a, LEVEL_OR);
    else
        g_string_append_c(out, '?');
}

char *sym_to_string(Sym a) {
    GString *out = g_string_new(NULL);
    sym_append(out, a);
    return g_string_free(out, FALSE);
}
