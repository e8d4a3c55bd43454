/* Sizes as numbers: reading them, Python's arithmetic on them, and assertions. */
#include "ops/aten/rules/rules.h"

static void give_number(Op *op, TypeKind kind, Sym number) {
    infer_result(op->inference, type_scalar(kind, number));
}

void aten_infer_dim_fact(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    if (op_need_rank(op, x, 1, MAX_RANK))
        give_number(op, TYPE_INT, op->variant == SIZE ? x.sizes[dim] : x.strides[dim]);
}

void aten_infer_numel(Op *op) {
    give_number(op, TYPE_INT, meta_count(op_input(op)));
}

void aten_infer_rank(Op *op) {
    give_number(op, TYPE_INT, sym_int(op_input(op).rank));
}

void aten_infer_storage_offset(Op *op) {
    give_number(op, TYPE_INT, op_input(op).offset);
}

void aten_infer_is_contiguous(Op *op) {
    Type x = op_input(op);
    Memory format = meta_format_arg(op, MEMORY_CONTIGUOUS);
    Geometry geometry;
    Sym answer = NULL;
    if (format != MEMORY_UNKNOWN && !op->symbolic && meta_geometry(op, &x, &geometry))
        answer = sym_int(format == MEMORY_CHANNELS_LAST ? layout_is_channels_last(&geometry)
                                                        : layout_is_contiguous(&geometry));
    give_number(op, TYPE_BOOL, answer);
}

/* The variant is the kind of number, or TYPE_UNKNOWN if the dtype decides. */
void aten_infer_from_data(Op *op) {
    static const TypeKind kinds[CATEGORY_COMPLEX + 1] = {
        [CATEGORY_BOOL] = TYPE_BOOL, [CATEGORY_INT] = TYPE_INT, [CATEGORY_FLOAT] = TYPE_FLOAT};
    Type x = op_input(op);
    if (op->schema->n_params == 1)
        infer_require(op->inference, sym_eq(meta_count(x), sym_int(1)), "exactly one element");
    TypeKind kind = op->variant ? (TypeKind)op->variant : kinds[dtype_category(x.dtype)];
    if (kind == TYPE_UNKNOWN)
        op_give_up(op);
    else
        give_number(op, kind, op_stored(op, 0)->scalar);
}

static const Arg *operand(const Op *op, int index) {
    return op_arg(op, op_param(op, index));
}

/* The widest kind among the operands from `first` on, of which each must be a number. */
static TypeKind widest_kind(Op *op, int first, TypeKind least) {
    TypeKind kind = least;
    for (int i = first; i < op->schema->n_params; i++) {
        Dtype dtype = promote_number_dtype(operand(op, i));
        if (dtype == DTYPE_UNKNOWN && arg_as_value(operand(op, i)))
            op_give_up(op);
        else if (dtype == DTYPE_UNKNOWN)
            infer_invalid(op->inference, "needs a number for '%s'", op_param(op, i));
        else if (dtype == DTYPE_FLOAT32)
            kind = TYPE_FLOAT;
        else if (dtype == DTYPE_INT64 && kind == TYPE_BOOL)
            kind = TYPE_INT;
    }
    return kind;
}

static Sym number(const Op *op, int index) {
    return arg_as_sym(operand(op, index));
}

static Sym as_float(Sym a) {
    return a && !a->is_real ? sym_call("ToFloat", 1, &a) : a;
}

void aten_infer_arithmetic(Op *op) {
    Math math = op->record->math;
    TypeKind kind = widest_kind(op, 0, TYPE_INT);
    Sym a = number(op, 0), b = number(op, 1);
    if (math == MATH_POW && op_always(op, sym_lt(b, sym_int(0))))
        kind = TYPE_FLOAT;
    if (kind == TYPE_FLOAT) {
        a = as_float(a);
        b = as_float(b);
    }
    Sym result = math == MATH_POW && kind == TYPE_FLOAT ? sym_call("FloatPow", 2, (Sym[]){a, b})
                                                        : math_on_sizes(math, a, b);
    give_number(op, kind,
                math == MATH_MIN || math == MATH_MAX ? range_simplify(op->ranges, result) : result);
}

void aten_infer_true_division(Op *op) {
    Sym a = number(op, 0), b = number(op, 1);
    give_number(op, TYPE_FLOAT,
                widest_kind(op, 0, TYPE_INT) == TYPE_INT
                    ? sym_call("IntTrueDiv", 2, (Sym[]){a, b})
                    : sym_call("FloatTrueDiv", 2, (Sym[]){as_float(a), as_float(b)}));
}

void aten_infer_comparison(Op *op) {
    give_number(op, TYPE_BOOL, math_on_sizes(op->record->math, number(op, 0), number(op, 1)));
}

void aten_infer_logic(Op *op) {
    TypeKind kind = widest_kind(op, 0, TYPE_BOOL);
    Sym both[] = {number(op, 0), number(op, 1)};
    if (kind == TYPE_BOOL)
        give_number(op, kind, (op->record->math == MATH_AND ? sym_and : sym_or)(both[0], both[1]));
    else
        give_number(op, kind,
                    sym_call(op->record->math == MATH_AND ? "BitwiseFn_bitwise_and"
                                                          : "BitwiseFn_bitwise_or",
                             2, both));
}

void aten_infer_not(Op *op) {
    give_number(op, TYPE_BOOL, sym_not(number(op, 0)));
}

void aten_infer_sign(Op *op) {
    give_number(op, widest_kind(op, 0, TYPE_INT),
                sym_mul(number(op, 0), sym_int(op->record->math == MATH_NEG ? -1 : 1)));
}

void aten_infer_rounding(Op *op) {
    static const char *const names[] = {[MATH_TRUNC] = "TruncToInt",
                                        [MATH_FLOOR] = "FloorToInt",
                                        [MATH_CEIL] = "CeilToInt",
                                        [MATH_ROUND] = "RoundToInt"};
    Sym a = number(op, 0);
    give_number(op, TYPE_INT, a && a->is_real ? sym_call(names[op->record->math], 1, &a) : a);
}

void aten_infer_to_float(Op *op) {
    give_number(op, TYPE_FLOAT, as_float(number(op, 0)));
}

void aten_infer_square_root(Op *op) {
    give_number(op, TYPE_FLOAT,
                sym_call("OpaqueUnaryFn_sqrt", 1, (Sym[]){as_float(number(op, 0))}));
}

void aten_infer_choice(Op *op) {
    Truth truth = range_decide(op->ranges, number(op, 0));
    Sym chosen = truth == TRUTH_MAYBE && number(op, 1) != number(op, 2)
                     ? NULL
                     : number(op, truth == TRUTH_ALWAYS ? 1 : 2);
    give_number(op, widest_kind(op, 1, TYPE_BOOL), chosen);
}

/* Some files give these operators a result, which is none. */
void aten_infer_nothing(Op *op) {
    for (int i = 0; i < op->node->n_results; i++)
        infer_result(op->inference, type_none());
}

void aten_infer_assert(Op *op) {
    infer_require(op->inference, number(op, 0), "its condition to hold");
    aten_infer_nothing(op);
}

void aten_infer_constrain_range(Op *op) {
    infer_require(op->inference, sym_le(number(op, 1), number(op, 0)), "a size of at least min");
    infer_require(op->inference, sym_le(number(op, 0), number(op, 2)), "a size of at most max");
    aten_infer_nothing(op);
}

void aten_infer_assert_metadata(Op *op) {
    Type x = op_input(op);
    Sizes sizes = op_sizes(op, "size"), strides = op_sizes(op, "stride");
    Dtype dtype = op_dtype(op, "dtype", x.dtype);
    if (dtype != x.dtype && dtype != DTYPE_UNKNOWN && x.dtype != DTYPE_UNKNOWN)
        infer_invalid(op->inference, "needs a tensor of %s, not %s", dtype_name(dtype),
                      dtype_name(x.dtype));
    if (op_given(op, "size"))
        op_need_shape(op, x, sizes.count, sizes.items);
    for (int d = 0; d < MIN(strides.count, x.rank); d++)
        infer_require(op->inference, sym_eq(x.strides[d], strides.items[d]),
                      "the strides that it asserts");
    aten_infer_nothing(op);
}
