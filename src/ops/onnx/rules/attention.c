/* The fused operators of transformers. */
#include "ops/onnx/rules/rules.h"

/* Keys or values as [batch, heads, steps, width], which may come as [batch, steps, heads*width]. */
static Type by_heads(const Type *x, Sym heads) {
    if (x->rank == 3)
        return SHAPE(x->sizes[0], heads, x->sizes[1], sym_floor_div(x->sizes[2], heads));
    return x->rank == 4 ? shape_like(x) : shape_of_rank(4);
}

/* With the steps of the cache at this position before them, if there is one. */
static Type after_past(const Site *site, Type fresh, guint position) {
    const Type *past = site_input(site, position);
    if (site_value(site, position))
        fresh.sizes[2] = past->rank == 4 ? sym_add(past->sizes[2], fresh.sizes[2]) : NULL;
    return fresh;
}

static void give_attention(Site *site, Sym query_heads, Sym heads, guint past) {
    const Type *x = site_input(site, 0);
    Type query = by_heads(x, query_heads);
    Type key = after_past(site, by_heads(site_input(site, 1), heads), past);
    Type value = after_past(site, by_heads(site_input(site, 2), heads), past + 1);
    Sym *sizes = query.sizes;
    infer_equal_sizes(site->inference, sizes[0], key.sizes[0]);
    site_give_as(site, x->dtype,
                 x->rank == 3 ? SHAPE(sizes[0], sizes[2], sym_mul(sizes[1], value.sizes[3]))
                              : SHAPE(sizes[0], sizes[1], sizes[2], value.sizes[3]));
    site_give_as(site, x->dtype, key);
    site_give_as(site, site_input(site, 2)->dtype, value);
    site_give_as(site, x->dtype, SHAPE(sizes[0], sizes[1], sizes[2], key.sizes[2]));
}

void onnx_infer_attention(Site *site) {
    for (guint i = 1; i < 6; i++)
        site_has_rank(site, site_input(site, i), i < 3 ? 3 : i == 3 ? 0 : 4, 4);
    if (site_input(site, 0)->rank == 3 &&
        !(site_arg(site, "q_num_heads") && site_arg(site, "kv_num_heads")))
        infer_invalid(site->inference, "needs q_num_heads and kv_num_heads for operands of rank 3");
    if (site_has_rank(site, site_input(site, 0), 3, 4))
        give_attention(site, site_scalar(site, "q_num_heads"), site_scalar(site, "kv_num_heads"),
                       4);
}

void onnx_infer_multi_head(Site *site) {
    const Type *query = site_input(site, 0);
    Sym heads = site_scalar(site, "num_heads");
    bool shares_buffer = site_value(site, 8);
    if (query->rank == 5) /* packed with the keys and values */
        site_give_as(
            site, query->dtype,
            SHAPE(query->sizes[0], query->sizes[1], sym_mul(query->sizes[2], query->sizes[4])));
    else if (query->rank == 3 && !site_value(site, 2))
        site_give_as(site, query->dtype, shape_like(query));
    else if (query->rank == 3 && !shares_buffer)
        give_attention(site, heads, heads, 6);
}

/* How long the cache gets depends on whether the caller shares its buffer. */
void onnx_infer_group_query(Site *site) {
    const Type *query = site_input(site, 0);
    if (!site_has_rank(site, query, 3, 3))
        return;
    Sym heads = site_scalar(site, "num_heads"), shared = site_scalar(site, "kv_num_heads");
    Sym packed = site_value(site, 1) ? heads : sym_add(heads, sym_mul(shared, sym_int(2)));
    Sym width = sym_floor_div(query->sizes[2], packed);
    site_give_as(site, query->dtype,
                 SHAPE(query->sizes[0], query->sizes[1], sym_mul(heads, width)));
    for (int i = 1; i <= 2; i++)
        site_give_as(site, site_value(site, 3) ? site_input(site, 3)->dtype : query->dtype,
                     SHAPE(query->sizes[0], shared, site_data_size(site, i, 2), width));
}

/* It projects to queries, keys and values by itself. */
void onnx_infer_self_attention(Site *site) {
    const Type *x = site_input(site, 0), *weight = site_input(site, 1);
    bool is_quantized = site->record->variant == OF_INTEGERS;
    Dtype dtype = site_input(site, is_quantized ? 2 : 0)->dtype;
    if (!site_has_rank(site, x, 3, 3))
        return;
    Content widths;
    Sym width = weight->rank == 2 ? sym_floor_div(weight->sizes[1], sym_int(3)) : NULL;
    if (site_list(site, "qkv_hidden_sizes", &widths) && widths.count == 3)
        width = widths.items[2];
    site_give_as(site, dtype, SHAPE(x->sizes[0], x->sizes[1], width));
    Type cache = shape_like(site_input(site, is_quantized ? 8 : 4));
    if (cache.rank == 5 && !site_int(site, "past_present_share_buffer", 0))
        cache.sizes[3] = sym_add(cache.sizes[3], x->sizes[1]);
    site_give_as(site, dtype, cache);
}

void onnx_infer_embed_layer_norm(Site *site) {
    const Type *ids = site_input(site, 0), *words = site_input(site, 2);
    if (!site_has_rank(site, ids, 2, 2) || !site_has_rank(site, words, 2, 2))
        return;
    Type shape = SHAPE(ids->sizes[0], ids->sizes[1], words->sizes[1]);
    site_give_as(site, words->dtype, shape);
    site_give(site, SHAPE(ids->sizes[0]));
    site_give_as(site, words->dtype, shape);
}

void onnx_infer_split_gelu(Site *site) {
    const Type *x = site_input(site, 0);
    if (site_has_rank(site, x, 3, 3))
        site_give_as(site, x->dtype,
                     SHAPE(x->sizes[0], x->sizes[1], sym_floor_div(x->sizes[2], sym_int(2))));
}
