/* Operators that cut one dim into a list of views. */
#include "ops/aten/rules/rules.h"

/* More pieces than this are left unknown, rather than fill the memory. A node that has its results
 * needs few beyond those. */
enum { MAX_PIECES = 1 << 18, MAX_SPARE_PIECES = 1 << 10 };

/* The graph fixes the number of results, so a symbolic count must stay what it is. */
static int64_t count_pieces(Op *op, Sym count) {
    int64_t number = op->node->n_results;
    if (!sym_as_int(count, &number)) {
        if (number == 0 && !op_probe(op, count, &number))
            op_give_up(op);
        infer_require(op->inference, sym_eq(count, sym_int(number)), "a fixed number of pieces");
    }
    if (number > (op->node->linked ? op->node->n_results + MAX_SPARE_PIECES : MAX_PIECES))
        op_give_up(op);
    return op_ok(op) ? number : 0;
}

static bool read_operand(Op *op, Type *x, int *dim) {
    *x = op_input(op);
    *dim = op_axis(op, "dim", x->rank);
    return op_need_rank(op, *x, 1, MAX_RANK);
}

static void give_equal_pieces(Op *op, Type x, int dim, Sym length, Sym pieces) {
    int64_t count = count_pieces(op, pieces);
    for (int64_t i = 0; i < count; i++) {
        Sym start = sym_mul(length, sym_int(i));
        op_result(
            op, meta_narrow(x, dim, start, i + 1 < count ? length : sym_sub(x.sizes[dim], start)));
    }
}

static void split_by_sizes(Op *op, Type x, int dim) {
    int count;
    const Arg *items = op_list(op, op_param(op, 1), &count);
    Sym start = sym_int(0);
    for (int i = 0; i < count; i++) {
        Sym length = op_size_from(op, &items[i], op_param(op, 1));
        op_result(op, meta_narrow(x, dim, start, length));
        start = sym_add(start, length);
    }
    infer_require(op->inference, sym_eq(start, x.sizes[dim]), "sizes that add up to the dim");
}

void aten_infer_split(Op *op) {
    Type x;
    int dim;
    if (!read_operand(op, &x, &dim))
        return;
    if (op->schema->params[1].is_list) {
        split_by_sizes(op, x, dim);
        return;
    }
    Sym length = op_size(op, "split_size");
    if (sym_is(x.sizes[dim], 0))
        op_result(op, x);
    else if (op_need_positive(op, length, "a positive split size"))
        give_equal_pieces(op, x, dim, length, sym_ceil_div(x.sizes[dim], length));
}

void aten_infer_chunk(Op *op) {
    Type x;
    int dim;
    Sym chunks = op_size(op, "chunks");
    if (!read_operand(op, &x, &dim) || !op_need_positive(op, chunks, "at least one chunk"))
        return;
    Sym length = sym_ceil_div(x.sizes[dim], chunks);
    bool even = sym_mul(length, chunks) == x.sizes[dim] && length;
    give_equal_pieces(op, x, dim, length, even ? chunks : sym_ceil_div(x.sizes[dim], length));
}

void aten_infer_unbind(Op *op) {
    Type x;
    int dim;
    if (!read_operand(op, &x, &dim))
        return;
    int64_t count = count_pieces(op, x.sizes[dim]);
    for (int64_t i = 0; i < count; i++)
        op_result(op, meta_remove_dim(meta_narrow(x, dim, sym_int(i), sym_int(1)), dim));
}

void aten_infer_split_sections(Op *op) {
    Type x;
    int dim;
    Sym sections = op_size(op, "sections"), start = sym_int(0);
    if (!read_operand(op, &x, &dim) || !op_need_positive(op, sections, "at least one section"))
        return;
    int64_t count = count_pieces(op, sections);
    for (int64_t i = 0; i < count; i++) {
        Sym length = sym_ceil_div(sym_sub(x.sizes[dim], sym_int(i)), sections);
        op_result(op, meta_narrow(x, dim, start, length));
        start = sym_add(start, length);
    }
}

void aten_infer_split_indices(Op *op) {
    Type x;
    int dim, count;
    const Arg *items = op_list(op, "indices", &count);
    if (!read_operand(op, &x, &dim))
        return;
    Sym zero = sym_int(0), size = x.sizes[dim], start = zero;
    for (int i = 0; i <= count; i++) {
        Sym end = i < count ? op_size_from(op, &items[i], "indices") : size;
        end = op_always(op, sym_lt(end, zero)) ? range_max(op->ranges, sym_add(end, size), zero)
                                               : range_min(op->ranges, end, size);
        op_result(op, meta_narrow(x, dim, start, range_max(op->ranges, sym_sub(end, start), zero)));
        start = end;
    }
}
