/* Matrix products and recurrent layers. */
#include "ops/onnx/rules/rules.h"

static Type matmul_shape(Site *site, const Type *a, const Type *b) {
    if (!site_has_rank(site, a, 1, MAX_RANK) || !site_has_rank(site, b, 1, MAX_RANK))
        return shape_of_rank(RANK_UNKNOWN);
    infer_equal_sizes(site->inference, a->sizes[a->rank - 1], b->sizes[MAX(b->rank - 2, 0)]);
    Type shape = shape_like(a), batch = shape_like(b);
    shape.rank = MAX(a->rank - 2, 0);
    batch.rank = MAX(b->rank - 2, 0);
    site_broadcast(site, &shape, &batch);
    if (a->rank > 1)
        shape_push(&shape, a->sizes[a->rank - 2]);
    if (b->rank > 1)
        shape_push(&shape, b->sizes[b->rank - 1]);
    return shape;
}

/* An operand, with its last two dims swapped if the attribute says so. */
static Type factor(const Site *site, guint position, const char *attribute) {
    const Type *x = site_input(site, position);
    Type shape = shape_like(x);
    if (x->rank >= 2 && site_int(site, attribute, 0)) {
        shape.sizes[x->rank - 1] = x->sizes[x->rank - 2];
        shape.sizes[x->rank - 2] = x->sizes[x->rank - 1];
    }
    return shape;
}

void onnx_infer_matmul(Site *site) {
    Type a = factor(site, 0, "transA"), b = factor(site, 1, "transB");
    Dtype dtype = site_implied_dtype(site, 0);
    if (!dtype)
        dtype = site_input(site, site_is(site, "MatMulIntegerToFloat") ? 2 : 0)->dtype;
    bool moves_batch = site_int(site, "transBatchA", 0) || site_int(site, "transBatchB", 0);
    site_give_as(site, dtype,
                 moves_batch ? shape_of_rank(RANK_UNKNOWN) : matmul_shape(site, &a, &b));
}

void onnx_infer_quantized_matmul(Site *site) {
    site_give(site, matmul_shape(site, site_input(site, 0), site_input(site, 3)));
}

void onnx_infer_packed_matmul(Site *site) {
    Type weight = SHAPE(site_scalar(site, "K"), site_scalar(site, "N"));
    site_give_as(site, site_input(site, 0)->dtype,
                 matmul_shape(site, site_input(site, 0), &weight));
}

void onnx_infer_gemm(Site *site) {
    bool is_quantized = site_is(site, "QGemm");
    Type a = factor(site, 0, "transA"), b = factor(site, is_quantized ? 3 : 1, "transB");
    a = site_has_rank(site, &a, 2, 2) ? a : shape_of_rank(2);
    b = site_has_rank(site, &b, 2, 2) ? b : shape_of_rank(2);
    Type shape = matmul_shape(site, &a, &b), fitted = shape;
    site_broadcast(site, &fitted, site_input(site, is_quantized ? 6 : 2));
    if (is_quantized && !site_value(site, 8))
        site_give_as(site, DTYPE_FLOAT32, shape);
    else
        site_give_as(site, site_input(site, is_quantized ? 8 : 0)->dtype, shape);
}

typedef struct {
    Sym sizes[128]; /* by letter */
    int counts[128];
    Type ellipsis;
} Letters;

static bool read_term(Site *site, const char *term, const Type *x, Letters *letters) {
    const char *dots = strstr(term, "...");
    int named = (int)strlen(term) - (dots ? 3 : 0), dim = 0;
    if (!site_has_rank(site, x, named, dots ? MAX_RANK : named))
        return false;
    for (const char *letter = term; *letter; letter++) {
        if (letter == dots) {
            Type rest = shape_of_rank(0);
            shape_push_dims(&rest, x, dim, dim + x->rank - named);
            site_broadcast(site, &letters->ellipsis, &rest);
            dim += rest.rank;
            letter += 2;
            continue;
        }
        if (!g_ascii_isalpha(*letter))
            return infer_invalid(site->inference,
                                 "has more than letters and '...' in its equation");
        Sym *size = &letters->sizes[(int)*letter], own = x->sizes[dim++];
        *size = letters->counts[(int)*letter]++ ? site_broadcast_sizes(site, *size, own) : own;
    }
    return true;
}

/* Without `term`, the letters that occur once, in order. */
static Type einsum_result(const char *term, const Letters *letters) {
    Type shape = term ? shape_of_rank(0) : letters->ellipsis;
    for (int letter = 0; !term && letter < 128; letter++)
        if (letters->counts[letter] == 1)
            shape_push(&shape, letters->sizes[letter]);
    for (; term && *term; term++) {
        if (g_str_has_prefix(term, "..."))
            shape_push_dims(&shape, &letters->ellipsis, 0, letters->ellipsis.rank);
        else if (g_ascii_isalpha(*term))
            shape_push(&shape, letters->sizes[(int)*term]);
    }
    return shape;
}

void onnx_infer_einsum(Site *site) {
    const Arg *equation = site_arg(site, "equation");
    if (!equation || equation->kind != ARG_STRING)
        return;
    g_autoptr(GString) text = g_string_new(equation->text);
    g_string_replace(text, " ", "", 0);
    char *arrow = strstr(text->str, "->");
    if (arrow)
        *arrow = '\0';
    g_auto(GStrv) terms = g_strsplit(text->str, ",", -1);
    if (*terms && g_strv_length(terms) != site->inputs->len) {
        infer_invalid(site->inference, "needs a term in its equation for each operand");
        return;
    }
    Letters letters = {.ellipsis = shape_of_rank(0)};
    for (guint i = 0; terms[i]; i++)
        if (!read_term(site, terms[i], site_input(site, i), &letters))
            return;
    site_give(site, einsum_result(arrow ? arrow + 2 : NULL, &letters));
}

void onnx_infer_recurrent(Site *site) {
    const Type *x = site_input(site, 0), *weight = site_input(site, 1),
               *state = site_input(site, 5);
    bool batch_first = site_int(site, "layout", 0), has_x = site_has_rank(site, x, 3, 3);
    Sym steps = has_x ? x->sizes[batch_first] : NULL, batch = has_x ? x->sizes[!batch_first] : NULL;
    Sym directions = sym_int(site_text_is(site, "direction", "bidirectional") ? 2 : 1);
    Sym hidden = site_scalar(site, "hidden_size");
    if (!hidden && site_input(site, 2)->rank == 3)
        hidden = site_input(site, 2)->sizes[2];
    if (has_x && weight->rank == 3)
        infer_equal_sizes(site->inference, x->sizes[2],
                          weight->sizes[site_is(site, "DynamicQuantizeLSTM") ? 1 : 2]);
    if (state->rank == 3)
        infer_equal_sizes(site->inference, batch, state->sizes[!batch_first]);
    site_give(site, batch_first ? SHAPE(batch, steps, directions, hidden)
                                : SHAPE(steps, directions, batch, hidden));
    Type last = batch_first ? SHAPE(batch, directions, hidden) : SHAPE(directions, batch, hidden);
    site_give(site, last);
    site_give(site, last);
}
