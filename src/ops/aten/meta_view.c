/* Views: other sizes, strides and offsets on the same storage. */
#include "ops/aten/meta.h"

#include "ops/aten/promote.h"

Type meta_insert_dim(Op *op, Type tensor, int dim, Sym size, Sym stride) {
    if (tensor.rank == MAX_RANK) {
        op_give_up(op);
        return tensor;
    }
    for (int d = tensor.rank++; d > dim; d--) {
        tensor.sizes[d] = tensor.sizes[d - 1];
        tensor.strides[d] = tensor.strides[d - 1];
    }
    tensor.sizes[dim] = size;
    tensor.strides[dim] = stride;
    return tensor;
}

Type meta_append_dim(Op *op, Type tensor, Sym size) {
    return meta_insert_dim(op, tensor, tensor.rank, size, sym_int(1));
}

Type meta_remove_dim(Type tensor, int dim) {
    if (dim >= tensor.rank)
        return tensor;
    tensor.rank--;
    for (int d = dim; d < tensor.rank; d++) {
        tensor.sizes[d] = tensor.sizes[d + 1];
        tensor.strides[d] = tensor.strides[d + 1];
    }
    return tensor;
}

Type meta_unsqueeze(Op *op, Type tensor, int dim) {
    Sym stride = dim < tensor.rank ? sym_mul(tensor.sizes[dim], tensor.strides[dim]) : sym_int(1);
    return meta_insert_dim(op, tensor, dim, sym_int(1), stride);
}

Type meta_permute(Type tensor, const int *order) {
    Type result = tensor;
    for (int d = 0; d < tensor.rank; d++) {
        result.sizes[d] = tensor.sizes[order[d]];
        result.strides[d] = tensor.strides[order[d]];
    }
    return result;
}

Type meta_transpose(Type tensor, int a, int b) {
    int order[MAX_RANK];
    order_contiguous(MAX_RANK, order);
    order[a] = b;
    order[b] = a;
    return meta_permute(tensor, order);
}

Type meta_narrow(Type tensor, int dim, Sym start, Sym length) {
    if (!sym_is(start, 0))
        tensor.offset = sym_add(tensor.offset, sym_mul(start, tensor.strides[dim]));
    tensor.sizes[dim] = length;
    return tensor;
}

static Sym smaller(const Op *op, Sym a, Sym b) {
    if (op_always(op, sym_le(a, b)))
        return a;
    return op_always(op, sym_le(b, a)) ? b : sym_min(a, b);
}

static Sym larger(const Op *op, Sym a, Sym b) {
    if (op_always(op, sym_le(b, a)))
        return a;
    return op_always(op, sym_le(a, b)) ? b : sym_max(a, b);
}

/* A negative index counts from the end. The sign of a computed one is that of its example. */
static Sym wrap_index(Op *op, Sym index, Sym size) {
    Sym from_start = sym_le(sym_int(0), index);
    if (op_always(op, from_start))
        return index;
    int64_t example = 0;
    if (!op_always(op, sym_not(from_start))) {
        if (!op_probe(op, index, &example))
            return NULL;
        infer_require(op->inference, example < 0 ? sym_not(from_start) : from_start,
                      "an index that keeps its sign");
        if (example >= 0)
            return index;
    }
    return sym_add(index, size);
}

static Sym slice_bound(Op *op, const char *name, Sym size, Sym fallback) {
    if (!op_given(op, name))
        return fallback;
    Sym index = op_size(op, name);
    int64_t number = 0;
    /* Python's open ends, which no size reaches. */
    if (sym_as_int(index, &number) && (number >= INT64_MAX / 2 || number <= INT64_MIN / 2))
        return number > 0 ? size : sym_int(0);
    if (sym_is(index, 0))
        return index;
    Sym wrapped = wrap_index(op, index, size);
    return wrapped == index ? smaller(op, index, size) : larger(op, wrapped, sym_int(0));
}

static Sym choose_by_example(Sym part, void *op) {
    int64_t whole = 0, one = 0;
    if ((part->kind == SYM_MIN || part->kind == SYM_MAX) && op_probe(op, part, &whole))
        for (int i = 0; i < part->n_args; i++)
            if (op_probe(op, part->args[i], &one) && one == whole)
                return part->args[i];
    return part;
}

/* Where the ranges leave a bound open, PyTorch goes by the example and adds a guard. A symbolic
 * length that was stored on those terms stands, and the guard is an assumption. */
static Sym guarded_length(Op *op, int dim, Sym length) {
    Sym stored = op_data_size(op, 0, dim);
    if (!sym_is_dynamic(stored) || stored == length ||
        sym_rewrite(length, choose_by_example, op) != stored)
        return length;
    infer_require(op->inference, sym_eq(length, stored), "bounds within the dim");
    return stored;
}

Type meta_slice(Op *op, Type tensor) {
    int dim = op_axis(op, "dim", tensor.rank);
    Sym step = op_size(op, "step");
    if (!op_need_rank(op, tensor, 1, MAX_RANK) || !op_need_positive(op, step, "a positive step"))
        return tensor;
    Sym start = slice_bound(op, "start", tensor.sizes[dim], sym_int(0));
    Sym end = slice_bound(op, "end", tensor.sizes[dim], tensor.sizes[dim]);
    bool ordered = sym_is(start, 0) || end == tensor.sizes[dim];
    Sym length = ordered ? sym_sub(end, start) : larger(op, sym_sub(end, start), sym_int(0));
    tensor = meta_narrow(tensor, dim, start, guarded_length(op, dim, sym_ceil_div(length, step)));
    tensor.strides[dim] = sym_mul(tensor.strides[dim], step);
    return tensor;
}

Type meta_select(Op *op, Type tensor, int dim, Sym index) {
    if (!op_need_rank(op, tensor, 1, MAX_RANK))
        return tensor;
    Sym size = tensor.sizes[dim], wrapped = wrap_index(op, index, size);
    infer_require(op->inference,
                  wrapped == index ? sym_lt(index, size) : sym_le(sym_int(0), wrapped),
                  "an index within the dim");
    return meta_remove_dim(meta_narrow(tensor, dim, wrapped, sym_int(1)), dim);
}

Type meta_diagonal(Op *op, Type tensor, Sym offset, int a, int b) {
    if (a == b) {
        infer_invalid(op->inference, "needs two different dims for a diagonal");
        return tensor;
    }
    Sym zero = sym_int(0), right = larger(op, offset, zero), down = sym_sub(right, offset);
    Sym length = smaller(op, sym_sub(tensor.sizes[a], down), sym_sub(tensor.sizes[b], right));
    length = larger(op, length, zero);
    if (!sym_is(length, 0))
        tensor = meta_narrow(meta_narrow(tensor, a, down, length), b, right, length);
    Sym stride = sym_add(tensor.strides[a], tensor.strides[b]);
    tensor = meta_remove_dim(meta_remove_dim(tensor, MAX(a, b)), MIN(a, b));
    return meta_insert_dim(op, tensor, tensor.rank, length, stride);
}

/* The stride of a new leading dim of size 1, which PyTorch's C++ and Python choose differently. */
static Sym leading_stride(const Op *op, const Type *source, const Type *result, int dim) {
    if (source->rank == 0)
        return sym_int(1);
    return op->symbolic ? sym_mul(source->sizes[0], source->strides[0])
                        : sym_mul(result->sizes[dim + 1], result->strides[dim + 1]);
}

Type meta_expand(Op *op, Type tensor, int rank, const Sym *sizes) {
    if (rank > MAX_RANK)
        op_give_up(op);
    if (!op_need_rank(op, tensor, 0, rank))
        return tensor;
    Type result = tensor;
    result.rank = rank;
    for (int d = rank - 1, own = tensor.rank - 1; d >= 0; d--, own--) {
        Sym size = sizes[d], stride = sym_int(0);
        if (own < 0) {
            if (sym_is(size, 1))
                stride = leading_stride(op, &tensor, &result, d);
        } else if (sym_is(size, -1) || (size && size == tensor.sizes[own])) {
            size = tensor.sizes[own];
            stride = tensor.strides[own];
        } else if (!sym_is(tensor.sizes[own], 1)) {
            Sym known = infer_equal_sizes(op->inference, tensor.sizes[own], size);
            size = size ? size : known;
            stride = tensor.sizes[own] ? tensor.strides[own] : NULL;
        }
        result.sizes[d] = size;
        result.strides[d] = stride;
    }
    return result;
}

Type meta_view_as_real(Op *op, Type tensor) {
    for (int d = 0; d < tensor.rank; d++)
        tensor.strides[d] = sym_mul(tensor.strides[d], sym_int(2));
    tensor.offset = sym_mul(tensor.offset, sym_int(2));
    tensor.dtype = promote_to_real(tensor.dtype);
    return meta_append_dim(op, tensor, sym_int(2));
}

/* The strides of a reshape. Sizes at the probe steer the walk; the strides that it gives are
 * symbolic. */
typedef struct {
    const Op *op;
    Type from, to;
    Geometry old, new;
} Reshape;

/* A symbol that only happens to equal a number at the example sizes is not that number. */
static bool same_size(const Op *op, Sym a, Sym b) {
    int64_t left = 0, right = 0;
    return a == b || (sym_is_dynamic(a) && sym_is_dynamic(b) && op_probe(op, a, &left) &&
                      op_probe(op, b, &right) && left == right);
}

/* Splits the old dims into runs that step evenly through memory, and covers each run with new
 * dims. False if a new dim would straddle two runs. */
static bool stride_runs(Reshape *r) {
    int next = r->to.rank - 1;
    for (int d = r->from.rank - 1; d >= 0;) {
        if (r->old.sizes[d] == 1) {
            d--;
            continue;
        }
        Sym step = r->from.strides[d], run = sym_int(1), covered = run;
        int64_t run_length = 1, covered_length = 1;
        do {
            run = sym_mul(run, r->from.sizes[d]);
            run_length *= r->old.sizes[d--];
        } while (d >= 0 && (r->old.sizes[d] == 1 ||
                            same_size(r->op, r->from.strides[d], sym_mul(run, step))));
        for (; next >= 0 && covered_length < run_length; next--) {
            r->to.strides[next] = sym_mul(covered, step);
            covered = sym_mul(covered, r->to.sizes[next]);
            covered_length *= r->new.sizes[next];
        }
        if (covered_length != run_length || sym_is_dynamic(covered) != sym_is_dynamic(run))
            return false;
    }
    return true;
}

/* Fake tensors reshape from the left, by splitting and merging dims. So a new dim of size 1 takes
 * the stride of an old one at the same place, or is split off the dim that follows it. */
static void stride_ones(Reshape *r) {
    int64_t old_before = 1, new_before = 1;
    for (int d = 0, next = 0; next < r->to.rank; new_before *= r->new.sizes[next++]) {
        while (d < r->from.rank && old_before < new_before)
            old_before *= r->old.sizes[d++];
        if (r->new.sizes[next] != 1)
            continue;
        if (d < r->from.rank && old_before == new_before) {
            r->to.strides[next] = sym_mul(r->from.strides[d], r->from.sizes[d]);
            d += r->old.sizes[d] == 1;
        } else {
            r->to.strides[next] = next > 0 ? r->to.strides[next - 1] : sym_int(1);
        }
    }
}

static int64_t count_of(const Geometry *geometry) {
    int64_t count = 1;
    for (int d = 0; d < geometry->rank; d++)
        count *= geometry->sizes[d];
    return count;
}

Type meta_reshape(Op *op, Type tensor, int rank, const Sym *sizes, bool *copied) {
    Type copy = meta_new(op, tensor.dtype, rank, sizes);
    Reshape r = {.op = op, .from = tensor, .to = copy};
    r.to.offset = tensor.offset;
    if (!meta_geometry(op, &tensor, &r.old))
        return meta_without_strides(copy);
    bool contiguous = layout_is_contiguous(&r.old);
    if (!meta_geometry(op, &copy, &r.new) || count_of(&r.old) != count_of(&r.new))
        return contiguous ? r.to : meta_without_strides(copy);
    bool plain = (rank == 1 && tensor.rank > 1) || (rank == 2 && tensor.rank == 1);
    if (count_of(&r.old) == 0 || (contiguous && plain))
        return r.to;
    /* Contiguous strides fit any sizes, however they are spelled. */
    if (!contiguous && !stride_runs(&r)) {
        if (copied)
            *copied = true;
        return copy;
    }
    stride_ones(&r);
    return r.to;
}
