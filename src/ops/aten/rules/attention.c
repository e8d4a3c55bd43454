/* Scaled dot-product attention. The CPU's fused kernel lays its result out like the query; the
 * fallback, which is two matmuls, gives a contiguous one. */
#include "ops/aten/rules/rules.h"

typedef struct {
    Type query, key, value, scores, result;
} Attention;

static Type batch_of(Type x) {
    x.rank -= 2;
    return x;
}

/* With grouped queries, each head of a key or value serves several of the query's. */
static Type shared_batch(Op *op, Type query, Type x, bool grouped) {
    if (grouped && query.rank > 2 && x.rank > 2) {
        Sym heads = query.sizes[query.rank - 3];
        infer_require(op->inference, sym_eq(sym_mod(heads, x.sizes[x.rank - 3]), sym_int(0)),
                      "key and value heads that divide the query's");
        x.sizes[x.rank - 3] = heads;
    }
    return batch_of(x);
}

static bool read_attention(Op *op, bool grouped, Attention *out) {
    Type query = op_input(op), key = op_tensor(op, "key"), value = op_tensor(op, "value");
    if (!op_need_rank(op, query, 2, MAX_RANK) || !op_need_rank(op, key, 2, MAX_RANK) ||
        !op_need_rank(op, value, 2, MAX_RANK))
        return false;
    infer_equal_sizes(op->inference, query.sizes[query.rank - 1], key.sizes[key.rank - 1]);
    Sym keys =
        infer_equal_sizes(op->inference, key.sizes[key.rank - 2], value.sizes[value.rank - 2]);
    Type rows = meta_broadcast(op, batch_of(query), shared_batch(op, query, key, grouped));
    rows = meta_broadcast(op, rows, shared_batch(op, query, value, grouped));
    rows = meta_append_dim(op, rows, query.sizes[query.rank - 2]);
    rows.dtype = op_same_dtype(op, op_same_dtype(op, query.dtype, key.dtype), value.dtype);
    *out = (Attention){query, key, value, meta_append_dim(op, rows, keys),
                       meta_fresh(meta_append_dim(op, rows, value.sizes[value.rank - 1]))};
    if (op_given(op, "attn_mask"))
        meta_broadcast(op, out->scores, op_tensor(op, "attn_mask"));
    return op_ok(op);
}

/* Whether a parameter may be among what a float tensor is computed from, within a short search. */
static bool may_need_gradient(const Value *start) {
    const Value *queue[64] = {start};
    size_t count = 1;
    for (size_t i = 0; i < count; i++) {
        const Value *value = queue[i];
        if (value->type->dtype != DTYPE_UNKNOWN &&
            dtype_category(value->type->dtype) != CATEGORY_FLOAT)
            continue;
        if (value->kind == VALUE_PARAMETER ||
            (value->producer->kind == NODE_PLACEHOLDER && value->producer->graph->parent))
            return true;
        FOR_EACH_OPERAND(use, value->producer) {
            if (count == G_N_ELEMENTS(queue))
                return true;
            queue[count++] = use->value;
        }
    }
    return false;
}

static bool differ(const Op *op, Sym a, Sym b) {
    int64_t left = 0, right = 0;
    return op_probe(op, a, &left) && op_probe(op, b, &right) && left != right;
}

static Truth is_fused(Op *op, const Attention *attention) {
    const Type *query = &attention->query, *all[] = {query, &attention->key, &attention->value};
    double dropout = 0;
    arg_as_double(op_arg(op, "dropout_p"), &dropout);
    bool known = !op->device;
    for (int i = 0; i < 3; i++) {
        if (all[i]->rank != 4 || differ(op, all[i]->sizes[0], query->sizes[0]) ||
            differ(op, all[i]->sizes[3], query->sizes[3]) || sym_is(all[i]->sizes[2], 0) ||
            differ(op, all[i]->strides[3], sym_int(1)) ||
            (!op_flag(op, "enable_gqa") && differ(op, all[i]->sizes[1], query->sizes[1])))
            return TRUTH_NEVER;
        known = known && type_has_shape(all[i]) && all[i]->strides[3];
    }
    const Value *mask = arg_as_value(op_arg(op, "attn_mask"));
    if (!op->device && (dropout != 0 || (mask && mask->type->rank != 2 && mask->type->rank != 4)))
        return TRUTH_NEVER;
    /* A mask that needs a gradient rules it out, and the file does not say if gradients were on. */
    return known && !(mask && may_need_gradient(mask)) ? TRUTH_ALWAYS : TRUTH_MAYBE;
}

static Type like_query(const Op *op, const Attention *attention) {
    Type result = attention->result;
    for (int d = 0; d < result.rank; d++)
        result.strides[d] = attention->query.strides[d];
    return meta_like(op, result);
}

void aten_infer_attention(Op *op) {
    Attention attention;
    if (!read_attention(op, op_flag(op, "enable_gqa"), &attention))
        return;
    Truth fused = is_fused(op, &attention);
    if (fused == TRUTH_NEVER)
        op_result(op, attention.result);
    else if (fused == TRUTH_ALWAYS)
        op_result(op, like_query(op, &attention));
    else
        op_result(op, meta_either(op, 0, like_query(op, &attention), attention.result));
}

void aten_infer_fused_attention(Op *op) {
    Attention attention;
    if (!read_attention(op, true, &attention) || !op_need_rank(op, attention.result, 4, 4))
        return;
    op_result(op, like_query(op, &attention));
    Type sums = meta_remove_dim(attention.result, 3);
    sums.dtype = promote_for_math(sums.dtype);
    op_result(op, meta_in_order(sums, (int[]){0, 2, 1}));
}

void aten_infer_plain_attention(Op *op) {
    Attention attention;
    if (!read_attention(op, op_flag(op, "enable_gqa"), &attention))
        return;
    op_result(op, attention.result);
    op_result(op, meta_fresh(attention.scores));
}
