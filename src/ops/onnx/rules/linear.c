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
        dtype = site_input(site, site->record->variant == OF_INTEGERS ? 2 : 0)->dtype;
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
    bool is_quantized = has_fact(site->node, QUANTIZED);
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

void onnx_infer_einsum(Site *site) {
    Equation equation = {(int)site->inputs->len};
    for (int i = 0; i < equation.n_operands; i++) {
        if (i == MAX_TERMS || site_input(site, (guint)i)->rank < 0)
            return;
        equation.operands[i] = shape_like(site_input(site, (guint)i));
    }
    if (!equation_parse(&equation, site_arg(site, "equation"))) {
        infer_invalid(site->inference, "needs an equation that fits its operands");
        return;
    }
    Sym sizes[N_LABELS];
    for (int i = 0; i < equation.n_dims; i++)
        sizes[i] = sym_int(1);
    for (int i = 0; i < equation.n_operands; i++) {
        for (int d = 0; d < equation.operands[i].rank; d++) {
            Sym *size = &sizes[equation_dim(&equation, i, d)];
            *size = site_broadcast_sizes(site, *size, equation.operands[i].sizes[d]);
        }
    }
    Type shape = shape_of_rank(0);
    for (int i = 0; i < equation.n_outputs; i++)
        shape_push(&shape, sizes[i]);
    site_give(site, shape);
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
    if (site_has_rank(site, weight, 3, 3) && has_x)
        infer_equal_sizes(site->inference, x->sizes[2],
                          weight->sizes[site->record->variant == OF_INTEGERS ? 1 : 2]);
    if (state->rank == 3)
        infer_equal_sizes(site->inference, batch, state->sizes[!batch_first]);
    site_give(site, batch_first ? SHAPE(batch, steps, directions, hidden)
                                : SHAPE(steps, directions, batch, hidden));
    Type last = batch_first ? SHAPE(batch, directions, hidden) : SHAPE(directions, batch, hidden);
    site_give(site, last);
    site_give(site, last);
}
