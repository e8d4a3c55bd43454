/* Fourier transforms, with the strides that PyTorch's MKL builds give. */
#include "ops/aten/rules/rules.h"

typedef struct {
    int count;
    int items[MAX_RANK];
} Dims;

static void sort_by_falling_stride(int *dims, int count, const Geometry *geometry) {
    for (int i = 1; i < count; i++) {
        int dim = dims[i], j = i;
        for (; j > 0 && geometry->strides[dims[j - 1]] < geometry->strides[dim]; j--)
            dims[j] = dims[j - 1];
        dims[j] = dim;
    }
}

/* The other dims stay outermost, in their order. `fixed` of the last dims are not reordered. */
static Type transformed(const Op *op, Type x, Type result, Dims dims, int fixed) {
    Geometry geometry;
    if (!meta_geometry(op, &x, &geometry))
        return meta_without_strides(result);
    Axes signal = 0;
    int order[MAX_RANK], count = 0;
    for (int i = 0; i < dims.count; i++)
        signal |= AXIS(dims.items[i]);
    for (int d = 0; d < x.rank; d++)
        if (!(signal & AXIS(d)))
            order[count++] = d;
    sort_by_falling_stride(order, count, &geometry);
    sort_by_falling_stride(dims.items, dims.count - fixed, &geometry);
    for (int i = 0; i < dims.count; i++)
        order[count++] = dims.items[i];
    return meta_in_order(result, order);
}

static Sym half_spectrum(Sym length) {
    return sym_add(sym_floor_div(length, sym_int(2)), sym_int(1));
}

/* `length` is the result's size along the last of the dims. */
static Type transform(Op *op, Transform kind, Type x, Dims dims, Sym length) {
    int last = dims.items[dims.count - 1];
    Type result = x;
    result.sizes[last] = length;
    result.dtype = promote_to_complex(x.dtype);
    if (kind != COMPLEX_TO_REAL)
        return transformed(op, x, result, dims, kind == REAL_TO_COMPLEX);
    if (--dims.count > 0)
        x = transformed(op, x, x, dims, 0);
    result.dtype = promote_to_real(result.dtype);
    return transformed(op, x, result, (Dims){1, {last}}, 0);
}

static bool need_dims(Op *op, Type x, Dims dims) {
    if (dims.count == 0)
        op_give_up(op);
    return op_need_rank(op, x, 1, MAX_RANK);
}

void aten_infer_kernel(Op *op) {
    Type x = op_input(op);
    Dims dims;
    dims.count = op_axis_list(op, "dim", x.rank, dims.items);
    if (!need_dims(op, x, dims))
        return;
    Sym length = x.sizes[dims.items[dims.count - 1]];
    if (op->variant == COMPLEX_TO_REAL)
        length = op_size(op, "last_dim_size");
    else if (op_flag(op, "onesided"))
        length = half_spectrum(length);
    op_result(op, transform(op, (Transform)op->variant, x, dims, length));
}

/* The signal is cut, or padded with zeros, to the length asked for. */
static Type resized(Op *op, Type x, int dim, Sym length) {
    int64_t have = 0, want = 0;
    Memory format = meta_suggest(op, x);
    bool known = op_probe(op, x.sizes[dim], &have) && op_probe(op, length, &want);
    x.sizes[dim] = length;
    return known && want <= have ? x : meta_in_format(op, x, known ? format : MEMORY_UNKNOWN);
}

void aten_infer_fft(Op *op) {
    Type x = op_input(op);
    Transform kind = (Transform)op->variant;
    Sizes lengths = op_sizes(op, op_param(op, 1));
    Dims dims;
    dims.count = op_axis_list(op, "dim", x.rank, dims.items);
    if (!op_given(op, "dim") && op_need_rank(op, x, lengths.count, MAX_RANK))
        for (int d = lengths.count ? x.rank - lengths.count : 0; d < x.rank; d++)
            dims.items[dims.count++] = d;
    if (lengths.count && lengths.count != dims.count)
        infer_invalid(op->inference, "needs a length for each dim");
    if (!need_dims(op, x, dims))
        return;
    bool one_dim = !schema_param(op->schema, "dim")->is_list;
    bool stays_real = kind == REAL_TO_COMPLEX || (kind == COMPLEX_TO_COMPLEX && one_dim);
    x = meta_to_dtype(op, x, stays_real ? promote_to_float(x.dtype) : promote_to_complex(x.dtype));
    int last = dims.items[dims.count - 1];
    Sym length = kind == COMPLEX_TO_REAL ? sym_mul(sym_sub(x.sizes[last], sym_int(1)), sym_int(2))
                                         : x.sizes[last];
    for (int i = 0; i < lengths.count; i++) {
        if (sym_is(lengths.items[i], -1))
            continue;
        bool halved = kind == COMPLEX_TO_REAL && i == dims.count - 1;
        x = resized(op, x, dims.items[i],
                    halved ? half_spectrum(lengths.items[i]) : lengths.items[i]);
        length = i == dims.count - 1 ? lengths.items[i] : length;
    }
    op_result(
        op, transform(op, kind, x, dims, kind == REAL_TO_COMPLEX ? half_spectrum(length) : length));
}

static Sym hop_length(Op *op, Sym frame) {
    Sym hop =
        op_given(op, "hop_length") ? op_size(op, "hop_length") : sym_floor_div(frame, sym_int(4));
    op_need_positive(op, hop, "a positive hop length");
    return hop;
}

/* The signal as overlapping frames, times the window. */
static Type windowed_frames(Op *op, Type x, Sym frame) {
    int last = x.rank - 1;
    if (op_flag(op, "center")) {
        x.sizes[last] = sym_add(x.sizes[last], sym_sub(frame, sym_mod(frame, sym_int(2))));
        x = meta_fresh(x);
    }
    Sym hop = hop_length(op, frame), travel = sym_sub(x.sizes[last], frame), step = x.strides[last];
    infer_require(op->inference, sym_le(sym_int(0), travel), "a signal as long as n_fft");
    x.sizes[last] = sym_add(sym_floor_div(travel, hop), sym_int(1));
    x.strides[last] = sym_mul(step, hop);
    x = meta_insert_dim(op, x, x.rank, frame, step);
    if (!op_given(op, "window"))
        return x;
    Dtype dtype = promote_pair(x.dtype, op_tensor(op, "window").dtype);
    return META_ELEMENTWISE(op, dtype, x, meta_vector(dtype, frame));
}

void aten_infer_stft(Op *op) {
    Type x = op_input(op);
    Sym frame = op_size(op, "n_fft");
    if (!op_need_rank(op, x, 1, 2))
        return;
    x = windowed_frames(op, x, frame);
    if (x.dtype == DTYPE_UNKNOWN)
        op_give_up(op);
    bool is_complex = dtype_category(x.dtype) == CATEGORY_COMPLEX;
    bool onesided = op_given(op, "onesided") ? op_flag(op, "onesided") : !is_complex;
    int last = x.rank - 1;
    x = transform(op, REAL_TO_COMPLEX, x, (Dims){1, {last}},
                  onesided ? half_spectrum(frame) : frame);
    x = meta_transpose(x, last - 1, last);
    bool as_complex = op_given(op, "return_complex") ? op_flag(op, "return_complex") : is_complex;
    op_result(op, as_complex ? x : meta_view_as_real(op, x));
}

void aten_infer_istft(Op *op) {
    Type x = op_input(op);
    Sym frame = op_size(op, "n_fft"), hop = hop_length(op, frame);
    if (!op_need_rank(op, x, 2, 3))
        return;
    Sym length = sym_mul(hop, sym_sub(x.sizes[x.rank - 1], sym_int(1)));
    length = sym_add(length, op_flag(op, "center") ? sym_mod(frame, sym_int(2)) : frame);
    x = meta_remove_dim(x, x.rank - 1);
    x.sizes[x.rank - 1] = op_given(op, "length") ? op_size(op, "length") : length;
    op_result(op,
              meta_fresh_as(x, op_flag(op, "return_complex") ? x.dtype : promote_to_real(x.dtype)));
}

void aten_infer_shift(Op *op) {
    op_result(op, meta_fresh(op_input(op)));
}
