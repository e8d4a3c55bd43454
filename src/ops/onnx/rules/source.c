/* Operators that make a tensor from attributes, sizes or a few numbers. */
#include "ops/onnx/content.h"
#include "ops/onnx/rules/rules.h"
#include <math.h>

void onnx_infer_constant(Site *site) {
    if (site->node->n_args != 1)
        return;
    const char *name = site->node->args[0].name;
    const Arg *arg = site_arg(site, name);
    Content content;
    if (arg && arg->kind == ARG_TENSOR) {
        Type shape = shape_like(arg->tensor.type);
        shape.dtype = arg->tensor.type->dtype;
        bool known = content_of_literal(arg->tensor.type, arg->tensor.storage, &content);
        site_give_content(site, shape, known ? &content : NULL);
    } else if (arg && arg->kind != ARG_RAW) {
        Type shape = arg->kind == ARG_LIST ? SHAPE(sym_int(arg->list.count)) : shape_of_rank(0);
        shape.dtype = g_str_has_prefix(name, "value_int")     ? DTYPE_INT64
                      : g_str_has_prefix(name, "value_float") ? DTYPE_FLOAT32
                                                              : DTYPE_STRING;
        site_give_content(site, shape, site_list(site, name, &content) ? &content : NULL);
    }
}

static Type shape_from_list(const Site *site, const char *name) {
    Content sizes;
    if (!site_list(site, name, &sizes))
        return shape_of_rank(RANK_UNKNOWN);
    Type shape = shape_of_rank(0);
    for (int i = 0; i < sizes.count; i++)
        shape_push(&shape, sizes.items[i]);
    return shape;
}

void onnx_infer_constant_of_shape(Site *site) {
    Type shape = shape_from_list(site, "input");
    const Arg *value = site_arg(site, "value");
    site_need_vectors(site, "input");
    if (value && value->kind == ARG_TENSOR && value->tensor.type->rank != 1)
        infer_invalid(site->inference, "needs a vector of one element as 'value'");
    Content one = {1, {sym_int(0)}}, content;
    bool is_literal = value && value->kind == ARG_TENSOR;
    shape.dtype = is_literal ? value->tensor.type->dtype : DTYPE_FLOAT32;
    bool known =
        (!is_literal || content_of_literal(value->tensor.type, value->tensor.storage, &one)) &&
        content_pick(&one, (Walk){0}, &shape, &content);
    site_give_content(site, shape, known ? &content : NULL);
}

int onnx_clamp_dim(int64_t dim, int rank) {
    return (int)CLAMP(dim < 0 ? dim + rank : dim, 0, rank);
}

void onnx_infer_shape(Site *site) {
    const Type *x = site_input(site, 0);
    if (x->rank < 0) {
        site_give(site, shape_of_rank(1));
        return;
    }
    Content content = {0};
    int end = onnx_clamp_dim(site_int(site, "end", x->rank), x->rank);
    for (int i = onnx_clamp_dim(site_int(site, "start", 0), x->rank); i < end; i++)
        content.items[content.count++] = x->sizes[i];
    site_give_content(site, SHAPE(sym_int(content.count)), &content);
}

void onnx_infer_size(Site *site) {
    const Type *x = site_input(site, 0);
    site_give_content(site, shape_of_rank(0),
                      &(Content){1, {x->rank < 0 ? NULL : sym_product(x->rank, x->sizes)}});
}

static Sym count_steps(Site *site, Sym start, Sym limit, Sym delta) {
    double from = 0, to = 0, step = 0;
    if (!start || !limit || !delta)
        return NULL;
    if (!start->is_real && !limit->is_real && !delta->is_real) {
        int sign = site_sign(site, delta);
        Sym count = sign > 0   ? sym_ceil_div(sym_sub(limit, start), delta)
                    : sign < 0 ? sym_ceil_div(sym_sub(start, limit), sym_neg(delta))
                               : NULL;
        return site_sign(site, count) > 0 ? count : range_max(site->ranges, count, sym_int(0));
    }
    if (!content_number(start, &from) || !content_number(limit, &to) ||
        !content_number(delta, &step) || step == 0)
        return NULL;
    /* Runtimes differ in precision, which matters just where a step lands on the limit. */
    double count = ceil((to - from) / step);
    bool is_sure = count == ceilf(((float)to - (float)from) / (float)step);
    return is_sure && count < 0x1p62 ? sym_int((int64_t)MAX(count, 0)) : NULL;
}

void onnx_infer_range(Site *site) {
    Sym start = site_scalar(site, "start"), delta = site_scalar(site, "delta");
    Type shape = SHAPE(count_steps(site, start, site_scalar(site, "limit"), delta));
    Content content;
    bool known = content_blank(&shape, &content) && !start->is_real && !delta->is_real;
    for (int i = 0; known && i < content.count; i++)
        content.items[i] = sym_add(start, sym_mul(delta, sym_int(i)));
    site_give_content(site, shape, known ? &content : NULL);
}

void onnx_infer_random(Site *site) {
    site_give_as(site, onnx_dtype(site_int(site, "dtype", 1)), shape_from_list(site, "shape"));
}

void onnx_infer_multinomial(Site *site) {
    const Type *x = site_input(site, 0);
    site_give_as(site, onnx_dtype(site_int(site, "dtype", 0)),
                 SHAPE(x->rank == 2 ? x->sizes[0] : NULL, site_scalar(site, "sample_size")));
}

void onnx_infer_window(Site *site) {
    site_give_as(site, onnx_dtype(site_int(site, "output_datatype", 1)),
                 SHAPE(site_scalar(site, "size")));
}

void onnx_infer_mel_weights(Site *site) {
    Sym bins = sym_add(sym_floor_div(site_scalar(site, "dft_length"), sym_int(2)), sym_int(1));
    site_give_as(site, onnx_dtype(site_int(site, "output_datatype", 1)),
                 SHAPE(bins, site_scalar(site, "num_mel_bins")));
}
