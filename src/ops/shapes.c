#include "ops/shapes.h"

#include <math.h>

Sym window_extent(Window window) {
    return sym_add(sym_mul(window.dilation, sym_sub(window.kernel, sym_int(1))), sym_int(1));
}

Sym window_positions(Inference *inference, Window window, Sym size, bool ceil_mode) {
    Sym one = sym_int(1), slack = sym_sub(sym_add(window.low, window.high), window_extent(window));
    /* The last window may stick out, but must start before the padding at the end. */
    if (ceil_mode)
        slack = sym_min(sym_add(slack, sym_sub(window.stride, one)), sym_sub(window.low, one));
    Sym travel = sym_add(size, slack);
    infer_require(inference, sym_le(sym_int(0), travel), "an input as large as the kernel");
    return sym_add(sym_floor_div(travel, window.stride), one);
}

Sym window_reach(Window window, Sym positions) {
    Sym last = sym_mul(sym_sub(positions, sym_int(1)), window.stride);
    return sym_sub(sym_add(last, window_extent(window)), sym_add(window.low, window.high));
}

static bool parse_term(const char *text, int covered, Term *term) {
    for (; *text; text++) {
        bool ellipsis = g_str_has_prefix(text, "...");
        if (*text == ' ')
            continue;
        if ((!ellipsis && !g_ascii_isalpha(*text)) ||
            term->count + (ellipsis ? covered : 1) > MAX_RANK)
            return false;
        if (!ellipsis) {
            term->labels[term->count++] = *text;
            continue;
        }
        for (; covered > 0; covered--)
            term->labels[term->count++] = (char)covered;
        text += 2;
    }
    return true;
}

static bool parse_operands(Equation *equation, const char *text) {
    g_auto(GStrv) terms = g_strsplit(text, ",", MAX_TERMS + 1);
    if (MAX((int)g_strv_length(terms), 1) != equation->n_operands)
        return false;
    for (int i = 0; i < equation->n_operands; i++) {
        const char *term = *text ? terms[i] : "";
        Term letters = {0}, *full = &equation->terms[i];
        if (!parse_term(term, 0, &letters))
            return false;
        int covered = equation->operands[i].rank - letters.count;
        if (!parse_term(term, covered, full) || full->count != equation->operands[i].rank)
            return false;
        equation->ellipsis = MAX(equation->ellipsis, covered);
        for (int d = 0; d < full->count; d++)
            equation->uses[(int)full->labels[d]]++;
    }
    return true;
}

static void place_label(Equation *equation, int label) {
    if (equation->uses[label] && !equation->place[label])
        equation->place[label] = ++equation->n_dims;
}

/* The ellipsis, and then in alphabetical order the letters that are used at most this often. */
static void place_rest(Equation *equation, int most_uses) {
    for (int label = equation->ellipsis; label > 0; label--)
        place_label(equation, label);
    for (int label = 'A'; label <= 'z'; label++)
        if (equation->uses[label] <= most_uses)
            place_label(equation, label);
}

bool equation_parse(Equation *equation, const Arg *arg) {
    if (!arg || arg->kind != ARG_STRING || equation->n_operands > MAX_TERMS)
        return false;
    const char *text = arg->text;
    const char *arrow = strstr(text, "->");
    g_autofree char *left = g_strndup(text, arrow ? (size_t)(arrow - text) : strlen(text));
    Term output = {0};
    if (!parse_operands(equation, left) ||
        (arrow && !parse_term(arrow + 2, equation->ellipsis, &output)))
        return false;
    for (int d = 0; d < output.count; d++)
        place_label(equation, output.labels[d]);
    if (equation->n_dims != output.count)
        return false;
    if (!arrow)
        place_rest(equation, 1);
    equation->n_outputs = equation->n_dims;
    place_rest(equation, G_MAXINT);
    return true;
}

int equation_dim(const Equation *equation, int operand, int dim) {
    return equation->place[(int)equation->terms[operand].labels[dim]] - 1;
}

Sym math_on_sizes(Math math, Sym a, Sym b) {
    static Sym (*const functions[])(Sym,
                                    Sym) = {[MATH_ADD] = sym_add,  [MATH_SUB] = sym_sub,
                                            [MATH_MUL] = sym_mul,  [MATH_FLOOR_DIV] = sym_floor_div,
                                            [MATH_MOD] = sym_mod,  [MATH_POW] = sym_pow,
                                            [MATH_MIN] = sym_min,  [MATH_MAX] = sym_max,
                                            [MATH_EQUAL] = sym_eq, [MATH_UNEQUAL] = sym_ne,
                                            [MATH_LESS] = sym_lt,  [MATH_AT_MOST] = sym_le};
    if (math == MATH_GREATER || math == MATH_AT_LEAST)
        return math == MATH_GREATER ? sym_lt(b, a) : sym_le(b, a);
    if (math == MATH_SHIFT_LEFT || math == MATH_SHIFT_RIGHT)
        return (math == MATH_SHIFT_LEFT ? sym_mul : sym_floor_div)(a, sym_pow(sym_int(2), b));
    return math < G_N_ELEMENTS(functions) && functions[math] ? functions[math](a, b) : NULL;
}

double math_on_reals(Math math, double a, double b) {
    static double (*const unary[])(double) = {
        [MATH_ABS] = fabs,    [MATH_FLOOR] = floor, [MATH_CEIL] = ceil, [MATH_ROUND] = rint,
        [MATH_TRUNC] = trunc, [MATH_SQRT] = sqrt,   [MATH_EXP] = exp,   [MATH_LOG] = log,
        [MATH_SIN] = sin,     [MATH_COS] = cos,     [MATH_TANH] = tanh, [MATH_ERF] = erf};
    if (math < G_N_ELEMENTS(unary) && unary[math])
        return unary[math](a);
    return math == MATH_MUL          ? a * b
           : math == MATH_ADD        ? a + b
           : math == MATH_SUB        ? a - b
           : math == MATH_DIV        ? a / b
           : math == MATH_POW        ? pow(a, b)
           : math == MATH_MIN        ? (a < b || isnan(a) ? a : b)
           : math == MATH_MAX        ? (a > b || isnan(a) ? a : b)
           : math == MATH_EQUAL      ? a == b
           : math == MATH_UNEQUAL    ? a != b
           : math == MATH_LESS       ? a < b
           : math == MATH_AT_MOST    ? a <= b
           : math == MATH_GREATER    ? a > b
           : math == MATH_AT_LEAST   ? a >= b
           : math == MATH_AND        ? a != 0 && b != 0
           : math == MATH_OR         ? a != 0 || b != 0
           : math == MATH_XOR        ? (a != 0) != (b != 0)
           : math == MATH_NOT        ? a == 0
           : math == MATH_NEG        ? -a
           : math == MATH_RELU       ? (a < 0 ? 0 : a)
           : math == MATH_RECIPROCAL ? 1 / a
           : math == MATH_RSQRT      ? 1 / sqrt(a)
           : math == MATH_SIGMOID    ? 1 / (1 + exp(-a))
           : math == MATH_SIGN       ? (a > 0) - (a < 0)
           : math == MATH_IS_NAN     ? isnan(a) != 0
                                     : (double)NAN;
}
