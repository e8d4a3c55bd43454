/* einsum. PyTorch aligns the operands on one list of dims, the output's first, and multiplies them
 * in pairs with bmm; the result is a permuted view of the last product. */
#include <string.h>

#include "ops/aten/rules/rules.h"

/* A label is a letter, or 1 and up for the dims that an ellipsis covers, counted from the last. */
enum { N_LABELS = 128, MAX_OPERANDS = 16 };

typedef struct {
    int count;
    char labels[MAX_RANK];
} Term;

typedef struct {
    int n_operands, n_outputs, n_dims, ellipsis;
    Type operands[MAX_OPERANDS];
    Term terms[MAX_OPERANDS];
    int uses[N_LABELS];
    int place[N_LABELS]; /* one more than the label's dim; 0 if it has none yet */
} Equation;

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
    g_auto(GStrv) terms = g_strsplit(text, ",", MAX_OPERANDS + 1);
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

static bool parse_equation(Equation *equation, const char *text) {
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

static Type align_operand(Op *op, const Equation *equation, int index) {
    Type x = equation->operands[index], aligned = x;
    aligned.rank = equation->n_dims;
    for (int d = 0; d < aligned.rank; d++)
        aligned.sizes[d] = aligned.strides[d] = sym_int(1);
    Axes seen = 0;
    for (int d = 0; d < x.rank; d++) {
        int dim = equation->place[(int)equation->terms[index].labels[d]] - 1;
        bool diagonal = seen & AXIS(dim);
        aligned.sizes[dim] = diagonal
                                 ? infer_equal_sizes(op->inference, aligned.sizes[dim], x.sizes[d])
                                 : x.sizes[d];
        aligned.strides[dim] =
            diagonal ? sym_add(aligned.strides[dim], x.strides[d]) : x.strides[d];
        seen |= AXIS(dim);
    }
    return aligned;
}

static Axes wide_dims(Type x) {
    Axes axes = 0;
    for (int d = 0; d < x.rank; d++)
        axes |= sym_is(x.sizes[d], 1) ? 0 : AXIS(d);
    return axes;
}

static Type sum_over(Type x, Axes axes) {
    for (int d = 0; d < x.rank; d++)
        if (axes & AXIS(d))
            x.sizes[d] = sym_int(1);
    return axes ? meta_fresh(x) : x;
}

/* `done` holds the dims that neither the output nor a later operand has. */
static Type contract(Op *op, Type a, Type b, Axes done) {
    Axes left = wide_dims(a), right = wide_dims(b), summed = done & left & right;
    a = sum_over(a, done & left & ~right);
    b = sum_over(b, done & right & ~left);
    if (!summed)
        return META_ELEMENTWISE(op, promote_pair(a.dtype, b.dtype), a, b);
    Axes batch = left & right & ~done, rows = left & ~right & ~done;
    Axes columns = (AXIS(a.rank) - 1) & ~(batch | rows | summed);
    /* The operands change places where that keeps the dims in their order. */
    bool swap = rows && columns && g_bit_nth_msf(columns, -1) < g_bit_nth_lsf(rows, -1);
    Axes groups[] = {batch, swap ? columns : rows, summed, swap ? rows : columns};
    int order[MAX_RANK], count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        for (int d = 0; d < a.rank; d++)
            if (groups[i] & AXIS(d))
                order[count++] = d;
    Type result = sum_over(meta_broadcast(op, a, b), summed);
    result.dtype = op_same_dtype(op, a.dtype, b.dtype);
    return meta_in_order(result, order);
}

static Type evaluate(Op *op, Equation *equation) {
    for (int i = 0; i < equation->n_operands; i++)
        equation->operands[i] = align_operand(op, equation, i);
    Axes outputs = AXIS(equation->n_outputs) - 1;
    Type result = equation->operands[0];
    for (int i = 1; i < equation->n_operands; i++) {
        Axes needed = outputs;
        for (int later = i + 1; later < equation->n_operands; later++)
            needed |= wide_dims(equation->operands[later]);
        result = contract(op, result, equation->operands[i], ~needed);
    }
    result.rank = equation->n_outputs;
    if (equation->n_operands == 1 && equation->n_dims > equation->n_outputs)
        return meta_fresh_as(result, promote_to_long(result.dtype));
    /* Another order of multiplication ends in other strides, as would a size that proves to be 1.
     */
    bool sure = (equation->n_operands <= 2 || !op_given(op, "path")) && type_has_shape(&result);
    return sure ? result : meta_without_strides(result);
}

void aten_infer_einsum(Op *op) {
    Equation equation = {0};
    const Arg *text = op_arg(op, "equation");
    const Arg *items = op_list(op, "tensors", &equation.n_operands);
    if (equation.n_operands > MAX_OPERANDS)
        op_give_up(op);
    for (int i = 0; i < equation.n_operands && op_ok(op); i++)
        equation.operands[i] = op_tensor_from(op, &items[i], "tensors");
    if (!op_ok(op))
        return;
    if (!text || text->kind != ARG_STRING || !parse_equation(&equation, text->text))
        infer_invalid(op->inference, "needs an equation that fits its operands");
    else if (equation.n_dims > MAX_RANK)
        op_give_up(op);
    else
        op_result(op, evaluate(op, &equation));
}
