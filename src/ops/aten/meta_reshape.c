/* The strides of a reshape. Sizes at the probe steer the walk; the strides that it gives are
 * symbolic. */
#include "ops/aten/meta.h"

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
