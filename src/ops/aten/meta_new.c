/* How PyTorch lays out the tensors that it allocates. */
#include "ops/aten/meta.h"

#include <string.h>

Type meta_in_order(Type tensor, const int *order) {
    Sym stride = sym_int(1);
    for (int i = tensor.rank - 1; i >= 0; i--) {
        tensor.strides[order[i]] = stride;
        if (i > 0 && !sym_is(tensor.sizes[order[i]], 0))
            stride = sym_mul(stride, tensor.sizes[order[i]]);
    }
    tensor.offset = sym_int(0);
    return tensor;
}

Type meta_fresh(Type tensor) {
    int order[MAX_RANK];
    order_contiguous(tensor.rank, order);
    return meta_in_order(tensor, order);
}

Type meta_fresh_as(Type tensor, Dtype dtype) {
    tensor.dtype = dtype;
    return meta_fresh(tensor);
}

Type meta_scalar(Dtype dtype) {
    return (Type){.kind = TYPE_TENSOR, .dtype = dtype, .offset = sym_int(0)};
}

Type meta_vector(Dtype dtype, Sym size) {
    return meta_fresh((Type){.kind = TYPE_TENSOR, .dtype = dtype, .rank = 1, .sizes = {size}});
}

Type meta_new(Op *op, Dtype dtype, int rank, const Sym *sizes) {
    Type tensor = meta_scalar(dtype);
    if (rank > MAX_RANK)
        op_give_up(op);
    for (; tensor.rank < MIN(rank, MAX_RANK); tensor.rank++)
        tensor.sizes[tensor.rank] = sizes[tensor.rank];
    return meta_fresh(tensor);
}

Type meta_without_strides(Type tensor) {
    memset((void *)tensor.strides, 0, sizeof tensor.strides);
    tensor.offset = NULL;
    return tensor;
}

Type meta_in_format(Op *op, Type tensor, Memory format) {
    int order[MAX_RANK];
    if (format == MEMORY_CONTIGUOUS)
        return meta_fresh(tensor);
    if (format == MEMORY_PRESERVE)
        return meta_like(op, tensor);
    if (format == MEMORY_CHANNELS_LAST && op_need_rank(op, tensor, 4, 5) &&
        order_channels_last(tensor.rank, order))
        return meta_in_order(tensor, order);
    return meta_without_strides(tensor);
}

Sym meta_count(Type tensor) {
    return sym_product(tensor.rank, tensor.sizes);
}

bool meta_geometry(const Op *op, const Type *tensor, Geometry *geometry) {
    double count = 1, largest_stride = 1;
    geometry->rank = tensor->rank;
    for (int d = 0; d < tensor->rank; d++) {
        int64_t *size = &geometry->sizes[d], *stride = &geometry->strides[d];
        if (!op_probe(op, tensor->sizes[d], size) || !op_probe(op, tensor->strides[d], stride) ||
            *size < 0 || *stride < 0)
            return false;
        count *= (double)MAX(*size, 1);
        largest_stride = MAX(largest_stride, (double)*stride * (double)MAX(*size, 1));
    }
    return count < 0x1p62 && largest_stride < 0x1p62;
}

Memory meta_suggest(const Op *op, Type tensor) {
    int order[MAX_RANK];
    Geometry geometry;
    if (!order_channels_last(tensor.rank, order))
        return MEMORY_CONTIGUOUS;
    if (!meta_geometry(op, &tensor, &geometry))
        return MEMORY_UNKNOWN;
    int64_t lowest = 1;
    for (int i = tensor.rank - 1; i >= 0; i--) {
        int d = order[i];
        /* With only the batch above size 1 the strides tell nothing, and contiguous wins. */
        if (geometry.sizes[d] == 0 || geometry.strides[d] < lowest ||
            (d == 0 && lowest == geometry.strides[1]))
            return MEMORY_CONTIGUOUS;
        lowest = geometry.strides[d] * geometry.sizes[d];
    }
    return MEMORY_CHANNELS_LAST;
}

Memory meta_format_arg(Op *op, Memory fallback) {
    if (!op_given(op, "memory_format"))
        return fallback;
    if (op_text_is(op, "memory_format", "contiguous_format"))
        return MEMORY_CONTIGUOUS;
    if (op_text_is(op, "memory_format", "preserve_format"))
        return MEMORY_PRESERVE;
    bool channels_last = op_text_is(op, "memory_format", "channels_last") ||
                         op_text_is(op, "memory_format", "channels_last_3d");
    return channels_last ? MEMORY_CHANNELS_LAST : MEMORY_UNKNOWN;
}

/* Above 0 if dim `a` belongs outside dim `b`. The first operand that can tell decides. */
static int compare_dims(int count, const Geometry *operands, int a, int b) {
    for (int i = 0; i < count; i++) {
        const int64_t *strides = operands[i].strides;
        if (strides[a] == 0 || strides[b] == 0)
            continue;
        if (strides[a] != strides[b])
            return strides[a] > strides[b] ? 1 : -1;
        if (operands[0].sizes[a] > operands[0].sizes[b])
            return 1;
    }
    return 0;
}

/* PyTorch's own insertion sort: the comparison is no total order, so no other would agree. */
static void sort_dims(int count, const Geometry *operands, int *order) {
    int rank = operands[0].rank;
    order_contiguous(rank, order);
    for (int i = rank - 2; i >= 0; i--) {
        int moving = i;
        for (int inner = i + 1; inner < rank; inner++) {
            int comparison = compare_dims(count, operands, order[inner], order[moving]);
            if (comparison < 0)
                break;
            if (comparison > 0) {
                int dim = order[inner];
                order[inner] = order[moving];
                order[moving] = dim;
                moving = inner;
            }
        }
    }
}

static void elementwise_order(int count, const Geometry *operands, int *order) {
    int rank = operands[0].rank;
    bool contiguous = true, channels_last = rank == 4;
    for (int i = 0; i < count; i++) {
        contiguous = contiguous && layout_is_contiguous(&operands[i]);
        channels_last = channels_last && layout_is_channels_last(&operands[i]);
    }
    if (contiguous == channels_last)
        sort_dims(count, operands, order);
    else if (contiguous)
        order_contiguous(rank, order);
    else
        order_channels_last(rank, order);
}

Type meta_like(const Op *op, Type tensor) {
    Geometry geometry;
    int order[MAX_RANK];
    if (tensor.rank <= 1)
        return meta_fresh(tensor);
    if (!meta_geometry(op, &tensor, &geometry))
        return meta_without_strides(tensor);
    elementwise_order(1, &geometry, order);
    return meta_in_order(tensor, order);
}

Type meta_clone(const Op *op, Type tensor) {
    Geometry geometry;
    if (!meta_geometry(op, &tensor, &geometry) || !layout_is_dense(&geometry))
        return meta_like(op, tensor);
    tensor.offset = sym_int(0);
    return tensor;
}

Type meta_contiguous(Op *op, Type tensor, Memory format) {
    Geometry geometry;
    if (format == MEMORY_PRESERVE)
        return tensor;
    Type copy = meta_in_format(op, tensor, format);
    if (!meta_geometry(op, &tensor, &geometry)) {
        copy.offset = NULL;
        return copy;
    }
    bool already = format == MEMORY_CONTIGUOUS
                       ? layout_is_contiguous(&geometry)
                       : format == MEMORY_CHANNELS_LAST && layout_is_channels_last(&geometry);
    return already ? tensor : copy;
}

Type meta_to_dtype(const Op *op, Type tensor, Dtype dtype) {
    if (tensor.dtype == dtype)
        return tensor;
    tensor.dtype = dtype;
    return meta_clone(op, tensor);
}

Type meta_broadcast(Op *op, Type a, Type b) {
    Type result = a.rank >= b.rank ? a : b;
    for (int back = 1; back <= MIN(a.rank, b.rank); back++)
        result.sizes[result.rank - back] =
            infer_broadcast_sizes(op->inference, a.sizes[a.rank - back], b.sizes[b.rank - back]);
    return meta_without_strides(result);
}

/* The operand as it is read once broadcast to `shape`. */
static bool broadcast_geometry(const Op *op, const Type *operand, const Type *shape,
                               Geometry *out) {
    Geometry own;
    if (!meta_geometry(op, operand, &own))
        return false;
    int added = shape->rank - own.rank;
    out->rank = shape->rank;
    for (int d = shape->rank - 1; d >= 0; d--) {
        if (!op_probe(op, shape->sizes[d], &out->sizes[d]))
            return false;
        if (d >= added && (own.sizes[d - added] != 1 || out->sizes[d] == 1)) {
            out->sizes[d] = own.sizes[d - added];
            out->strides[d] = own.strides[d - added];
        } else if (out->sizes[d] != 1) {
            out->strides[d] = 0;
        } else {
            out->strides[d] = op->symbolic ? own.sizes[0] * own.strides[0]
                                           : out->sizes[d + 1] * out->strides[d + 1];
        }
    }
    return true;
}

Type meta_elementwise(Op *op, Dtype dtype, int count, const Type *operands) {
    Type result = operands[0];
    for (int i = 1; i < count; i++)
        result = meta_broadcast(op, result, operands[i]);
    result.dtype = dtype;
    if (result.rank <= 1)
        return meta_fresh(result);
    Geometry geometries[4];
    int n_geometries = 0;
    for (int i = 0; i < count && n_geometries < (int)G_N_ELEMENTS(geometries); i++)
        if (operands[i].rank > 0 &&
            !broadcast_geometry(op, &operands[i], &result, &geometries[n_geometries++]))
            return meta_without_strides(result);
    if (n_geometries == 0)
        return meta_fresh(result);
    int order[MAX_RANK];
    elementwise_order(n_geometries, geometries, order);
    return meta_in_order(result, order);
}

/* Whether the dims above size 1 lie in the same order. */
static bool same_order(const Op *op, const Type *a, const Type *b) {
    Geometry left, right;
    if (!type_is_tensor(b) || a->rank != b->rank || !meta_geometry(op, a, &left) ||
        !meta_geometry(op, b, &right))
        return false;
    for (int i = 0; i < a->rank; i++)
        for (int j = 0; j < i; j++)
            if (left.sizes[i] > 1 && left.sizes[j] > 1 &&
                (left.strides[i] < left.strides[j]) != (right.strides[i] < right.strides[j]))
                return false;
    return true;
}

Type meta_either(const Op *op, int result, Type a, Type b) {
    if (same_order(op, &a, &b) || same_order(op, &a, op_stored(op, result)))
        return a;
    return same_order(op, &b, op_stored(op, result)) ? b : meta_without_strides(a);
}
