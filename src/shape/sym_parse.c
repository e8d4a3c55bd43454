/* One parser for Python expressions and for sympy's srepr, which is Python made of calls. */
#include "shape/sym_internal.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { MAX_DEPTH = 200, MAX_CALL_ARGS = 64 };

typedef struct {
    const char *at;
    int depth;
} Parser;

/* sympy writes floor(h/2 - 1/2): a fraction stays exact until something rounds it.
 * A NULL numerator is a failure. */
typedef struct {
    Sym above, below;
} Fraction;

static Fraction whole(Sym a) {
    return (Fraction){a, sym_int(1)};
}

static Sym settle(Fraction a) {
    if (!a.above || !a.below || sym_is(a.below, 1))
        return a.below ? a.above : NULL;
    Sym exact = sym_exact_div(a.above, a.below);
    return exact ? exact : sym_call("IntTrueDiv", 2, (Sym[]){a.above, a.below});
}

static bool is_real(Fraction a) {
    return a.above && a.above->is_real;
}

static Fraction add(Fraction a, Fraction b) {
    if (is_real(a) || is_real(b))
        return whole(sym_add(settle(a), settle(b)));
    return (Fraction){sym_add(sym_mul(a.above, b.below), sym_mul(b.above, a.below)),
                      sym_mul(a.below, b.below)};
}

static Fraction multiply(Fraction a, Fraction b) {
    if (is_real(a) || is_real(b))
        return whole(sym_mul(settle(a), settle(b)));
    return (Fraction){sym_mul(a.above, b.above), sym_mul(a.below, b.below)};
}

static Fraction divide(Fraction a, Fraction b) {
    if (is_real(a) || is_real(b))
        return whole(sym_call("FloatTrueDiv", 2, (Sym[]){settle(a), settle(b)}));
    return multiply(a, (Fraction){b.below, b.above});
}

static Fraction negate(Fraction a) {
    return (Fraction){sym_neg(a.above), a.below};
}

static Sym greater(Sym a, Sym b) {
    return sym_lt(b, a);
}

static Sym at_least(Sym a, Sym b) {
    return sym_le(b, a);
}

static Fraction subtract(Fraction a, Fraction b) {
    return add(a, negate(b));
}

/* An operator, and the functions that mean the same. Longer tokens come before their prefixes. */
static const struct Operator {
    const char *token;
    int level;
    const char *names;
    Sym (*on_syms)(Sym, Sym);
    Fraction (*on_fractions)(Fraction, Fraction);
} operators[] = {
    {"or", 1, " Or ", sym_or},
    {"and", 2, " And ", sym_and},
    {"==", 4, " Eq Equality ", sym_eq},
    {"!=", 4, " Ne Unequality ", sym_ne},
    {"<=", 4, " Le LessThan ", sym_le},
    {">=", 4, " Ge GreaterThan ", at_least},
    {"<", 4, " Lt StrictLessThan ", sym_lt},
    {">", 4, " Gt StrictGreaterThan ", greater},
    {"+", 5, " Add ", NULL, add},
    {"-", 5, "", NULL, subtract},
    {"**", 8, " Pow PowByNatural pow ", sym_pow},
    {"*", 6, " Mul ", NULL, multiply},
    {"//", 6, " FloorDiv CleanDiv ", sym_floor_div},
    {"/", 6, " Rational ", NULL, divide},
    {"%", 6, " Mod PythonMod ", sym_mod},
    {NULL, 0, " CeilDiv ", sym_ceil_div},
    {NULL, 0, " Min min torch.sym_min ", sym_min},
    {NULL, 0, " Max max torch.sym_max ", sym_max},
};

enum { LEVEL_NOT = 3, LEVEL_SIGN = 7, LEVEL_POWER = 8 };

static Fraction operate(const struct Operator *op, Fraction a, Fraction b) {
    return op->on_syms ? whole(op->on_syms(settle(a), settle(b))) : op->on_fractions(a, b);
}

static bool is_word_character(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t");
}

/* Where `token` ends if it comes next, else NULL. */
static const char *peek(const Parser *parser, const char *token) {
    const char *at = after_spaces(parser->at);
    size_t length = strlen(token);
    if (strncmp(at, token, length) != 0 ||
        (is_word_character(*token) && is_word_character(at[length])))
        return NULL;
    return at + length;
}

static bool accept_token(Parser *parser, const char *token) {
    const char *end = peek(parser, token);
    if (end)
        parser->at = end;
    return end != NULL;
}

static Fraction parse_from(Parser *parser, int level);

static char *parse_quoted(Parser *parser) {
    const char *start = after_spaces(parser->at), *end = start + 1;
    if (*start != '\'' && *start != '"')
        return NULL;
    for (; *end != *start; end++)
        if (!*end || (*end == '\\' && !*++end))
            return NULL;
    g_autofree char *escaped = g_strndup(start + 1, end - start - 1);
    parser->at = end + 1;
    return g_strcompress(escaped);
}

static Sym parse_number(Parser *parser) {
    const char *start = parser->at, *after = start + strspn(start, "0123456789");
    char *end;
    errno = 0;
    /* `1..8` is a range, and not the float `1.`. */
    if ((*after == '.' && after[1] != '.') || *after == 'e') {
        double real = g_ascii_strtod(start, &end);
        parser->at = end;
        return isfinite(real) ? sym_float(real) : NULL;
    }
    int64_t number = g_ascii_strtoll(start, &end, 10);
    parser->at = end;
    return errno ? NULL : sym_int(number);
}

/* Symbol('s0', positive=True) and Float('2.0', precision=53). */
static Sym parse_sympy_leaf(Parser *parser, bool is_symbol) {
    g_autofree char *text = parse_quoted(parser);
    const char *close = strchr(parser->at, ')');
    if (!text || !close)
        return NULL;
    parser->at = close + 1;
    return is_symbol ? sym_symbol(text) : sym_float(g_ascii_strtod(text, NULL));
}

static bool is_among(const char *names, const char *name) {
    g_autofree char *padded = g_strconcat(" ", name, " ", NULL);
    return strstr(names, padded) != NULL;
}

static Fraction apply_unary(const char *name, Fraction a) {
    static const char *const spellings[][2] = {
        {"ToFloat", " float torch.sym_float "},
        {"TruncToInt", " int math.trunc torch.sym_int "},
        {"FloorToInt", " floor math.floor "},
        {"CeilToInt", " ceil ceiling math.ceil "},
        {"RoundToInt", " round "},
        {"Abs", " abs "},
        {"OpaqueUnaryFn_sqrt", " sqrt math.sqrt torch._sym_sqrt "},
    };
    if (is_among(" Integer Identity ", name))
        return a;
    if (is_among(" Not torch.sym_not ", name))
        return whole(sym_not(settle(a)));
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (is_among(spellings[i][1], name))
            name = spellings[i][0];
    return whole(sym_call(name, 1, (Sym[]){settle(a)}));
}

static Fraction apply_call(const char *name, int count, const Fraction *args) {
    if (count == 1)
        return apply_unary(name, args[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (!is_among(operators[i].names, name))
            continue;
        Fraction result = args[0];
        for (int k = 1; k < count; k++)
            result = operate(&operators[i], result, args[k]);
        return result;
    }
    Sym settled[MAX_CALL_ARGS];
    for (int i = 0; i < count; i++)
        settled[i] = settle(args[i]);
    return whole(sym_call(name, count, settled));
}

static Fraction parse_call(Parser *parser, const char *name) {
    if (is_among(" Symbol Float ", name))
        return whole(parse_sympy_leaf(parser, name[0] == 'S'));
    Fraction args[MAX_CALL_ARGS];
    int count = 0;
    do {
        if (count == MAX_CALL_ARGS || !(args[count++] = parse_from(parser, 0)).above)
            return whole(NULL);
    } while (accept_token(parser, ","));
    return accept_token(parser, ")") ? apply_call(name, count, args) : whole(NULL);
}

static Fraction parse_word(Parser *parser) {
    const char *start = parser->at, *end = start, *dotted;
    while (is_word_character(*end))
        end++;
    for (dotted = end; is_word_character(*dotted) || *dotted == '.';)
        dotted++;
    bool is_call = *dotted == '(';
    g_autofree char *name = g_strndup(start, (is_call ? dotted : end) - start);
    if (is_among(" oo int_oo zoo nan and or ", name))
        return whole(NULL);
    parser->at = is_call ? dotted + 1 : end;
    if (is_call)
        return parse_call(parser, name);
    if (is_among(" True true False false ", name))
        return whole(sym_int(g_ascii_tolower(name[0]) == 't'));
    return whole(sym_symbol(name));
}

static Fraction parse_operand(Parser *parser) {
    parser->at = after_spaces(parser->at);
    /* The lowest integer, at which backward slices end, is the negative of no other. */
    if (accept_token(parser, "-9223372036854775808"))
        return whole(sym_int(INT64_MIN));
    if (accept_token(parser, "-"))
        return negate(parse_from(parser, LEVEL_SIGN));
    if (accept_token(parser, "not"))
        return whole(sym_not(settle(parse_from(parser, LEVEL_NOT))));
    if (accept_token(parser, "(")) {
        Fraction inner = parse_from(parser, 0);
        return inner.above && accept_token(parser, ")") ? inner : whole(NULL);
    }
    if (g_ascii_isdigit(*parser->at))
        return whole(parse_number(parser));
    if (is_word_character(*parser->at))
        return parse_word(parser);
    g_autofree char *name = parse_quoted(parser);
    return whole(sym_symbol(name));
}

static const struct Operator *next_operator(const Parser *parser) {
    for (size_t i = 0; operators[i].token; i++)
        if (peek(parser, operators[i].token))
            return &operators[i];
    return NULL;
}

/* Reads as far as operators bind at least as tightly as `level`. */
static Fraction parse_from(Parser *parser, int level) {
    if (++parser->depth > MAX_DEPTH)
        return whole(NULL);
    Fraction left = parse_operand(parser);
    for (const struct Operator *op;
         left.above && (op = next_operator(parser)) && op->level >= level;) {
        const char *before = parser->at;
        accept_token(parser, op->token);
        /* In `sequence<f32[2]>` and the like, a closing `>` is not ours. */
        const char *next = after_spaces(parser->at);
        if (!*next || !(is_word_character(*next) || strchr("-('\"", *next))) {
            parser->at = before;
            break;
        }
        left = operate(op, left, parse_from(parser, op->level + (op->level != LEVEL_POWER)));
    }
    parser->depth--;
    return left;
}

Sym sym_parse(const char *text, const char **end) {
    Parser parser = {text, 0};
    Sym result = settle(parse_from(&parser, 0));
    if (end)
        *end = parser.at;
    return end || !*after_spaces(parser.at) ? result : NULL;
}

Sym sym_read_name(Sym a) {
    if (!a || a->kind != SYM_SYMBOL || !(strpbrk(a->name, "+*/%(") || strstr(a->name, " - ")))
        return a;
    Sym parsed = sym_parse(a->name, NULL);
    return sym_is_dynamic(parsed) && !parsed->is_real ? parsed : a;
}
