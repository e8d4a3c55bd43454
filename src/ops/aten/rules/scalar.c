/* Sizes as numbers: reading them, Python's arithmetic on them, and assertions. */
#include "ops/aten/rules/rules.h"

static void give_number(Op *op, TypeKind kind, Sym number) {
    infer_result(op->inference, type_scalar(kind, number));
}

enum { SIZE, STRIDE };

static void infer_dim_fact(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    if (op_need_rank(op, x, 1, MAX_RANK))
        give_number(op, TYPE_INT, op->variant == SIZE ? x.sizes[dim] : x.strides[dim]);
}

static void infer_numel(Op *op) {
    give_number(op, TYPE_INT, meta_count(op_input(op)));
}

static void infer_storage_offset(Op *op) {
    give_number(op, TYPE_INT, op_input(op).offset);
}

static void infer_is_contiguous(Op *op) {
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
static void infer_from_data(Op *op) {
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

static Sym shift_left(Sym a, Sym b) {
    return sym_mul(a, sym_pow(sym_int(2), b));
}

static Sym shift_right(Sym a, Sym b) {
    return sym_floor_div(a, sym_pow(sym_int(2), b));
}

enum { ADD, SUB, MUL, FLOOR_DIV, MOD, POW, SHIFT_LEFT, SHIFT_RIGHT, LEAST, GREATEST };

static void infer_arithmetic(Op *op) {
    static Sym (*const functions[])(Sym, Sym) = {sym_add, sym_sub, sym_mul,    sym_floor_div,
                                                 sym_mod, sym_pow, shift_left, shift_right,
                                                 sym_min, sym_max};
    TypeKind kind = widest_kind(op, 0, TYPE_INT);
    Sym a = number(op, 0), b = number(op, 1);
    if (op->variant == POW && op_always(op, sym_lt(b, sym_int(0))))
        kind = TYPE_FLOAT;
    if (kind == TYPE_FLOAT) {
        a = as_float(a);
        b = as_float(b);
    }
    Sym result = op->variant == POW && kind == TYPE_FLOAT ? sym_call("FloatPow", 2, (Sym[]){a, b})
                                                          : functions[op->variant](a, b);
    give_number(op, kind, op->variant >= LEAST ? range_simplify(op->ranges, result) : result);
}

static void infer_true_division(Op *op) {
    Sym a = number(op, 0), b = number(op, 1);
    give_number(op, TYPE_FLOAT,
                widest_kind(op, 0, TYPE_INT) == TYPE_INT
                    ? sym_call("IntTrueDiv", 2, (Sym[]){a, b})
                    : sym_call("FloatTrueDiv", 2, (Sym[]){as_float(a), as_float(b)}));
}

enum { EQUAL, UNEQUAL, LESS, AT_MOST, SWAPPED = 4 };

static void infer_comparison(Op *op) {
    static Sym (*const functions[])(Sym, Sym) = {sym_eq, sym_ne, sym_lt, sym_le};
    int first = op->variant & SWAPPED ? 1 : 0;
    give_number(op, TYPE_BOOL,
                functions[op->variant & ~SWAPPED](number(op, first), number(op, 1 - first)));
}

enum { BOTH, EITHER };

static void infer_logic(Op *op) {
    TypeKind kind = widest_kind(op, 0, TYPE_BOOL);
    Sym both[] = {number(op, 0), number(op, 1)};
    if (kind == TYPE_BOOL)
        give_number(op, kind, (op->variant == BOTH ? sym_and : sym_or)(both[0], both[1]));
    else
        give_number(op, kind,
                    sym_call(op->variant == BOTH ? "BitwiseFn_bitwise_and" : "BitwiseFn_bitwise_or",
                             2, both));
}

static void infer_not(Op *op) {
    give_number(op, TYPE_BOOL, sym_not(number(op, 0)));
}

/* The variant is the factor. */
static void infer_sign(Op *op) {
    give_number(op, widest_kind(op, 0, TYPE_INT), sym_mul(number(op, 0), sym_int(op->variant)));
}

enum { TRUNCATE, FLOOR, CEIL, ROUND };

static void infer_rounding(Op *op) {
    static const char *const names[] = {"TruncToInt", "FloorToInt", "CeilToInt", "RoundToInt"};
    Sym a = number(op, 0);
    give_number(op, TYPE_INT, a && a->is_real ? sym_call(names[op->variant], 1, &a) : a);
}

static void infer_to_float(Op *op) {
    give_number(op, TYPE_FLOAT, as_float(number(op, 0)));
}

static void infer_square_root(Op *op) {
    give_number(op, TYPE_FLOAT,
                sym_call("OpaqueUnaryFn_sqrt", 1, (Sym[]){as_float(number(op, 0))}));
}

static void infer_choice(Op *op) {
    Truth truth = range_decide(op->ranges, number(op, 0));
    Sym chosen = truth == TRUTH_MAYBE && number(op, 1) != number(op, 2)
                     ? NULL
                     : number(op, truth == TRUTH_ALWAYS ? 1 : 2);
    give_number(op, widest_kind(op, 1, TYPE_BOOL), chosen);
}

/* Some files give these operators a result, which is none. */
static void infer_nothing(Op *op) {
    for (int i = 0; i < op->node->n_results; i++)
        infer_result(op->inference, type_none());
}

static void infer_assert(Op *op) {
    infer_require(op->inference, number(op, 0), "its condition to hold");
    infer_nothing(op);
}

static void infer_constrain_range(Op *op) {
    infer_require(op->inference, sym_le(number(op, 1), number(op, 0)), "a size of at least min");
    infer_require(op->inference, sym_le(number(op, 0), number(op, 2)), "a size of at most max");
    infer_nothing(op);
}

static void infer_assert_metadata(Op *op) {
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
    infer_nothing(op);
}

#define BOTH_FORMS(name) "operator:" name " executorch_prim:" name

const AtenRule scalar_rules[] = {
    {"sym_size size", infer_dim_fact, SIZE},
    {"sym_stride stride", infer_dim_fact, STRIDE},
    {"sym_numel", infer_numel},
    {"sym_storage_offset", infer_storage_offset},
    {"sym_is_contiguous", infer_is_contiguous},
    {"item _local_scalar_dense", infer_from_data, TYPE_UNKNOWN},
    {"is_nonzero equal allclose", infer_from_data, TYPE_BOOL},
    {BOTH_FORMS("add"), infer_arithmetic, ADD},
    {BOTH_FORMS("sub"), infer_arithmetic, SUB},
    {BOTH_FORMS("mul"), infer_arithmetic, MUL},
    {BOTH_FORMS("floordiv"), infer_arithmetic, FLOOR_DIV},
    {BOTH_FORMS("mod"), infer_arithmetic, MOD},
    {"operator:pow", infer_arithmetic, POW},
    {"operator:lshift", infer_arithmetic, SHIFT_LEFT},
    {"operator:rshift", infer_arithmetic, SHIFT_RIGHT},
    {"torch:sym_min executorch_prim:sym_min", infer_arithmetic, LEAST},
    {"torch:sym_max executorch_prim:sym_max", infer_arithmetic, GREATEST},
    {BOTH_FORMS("truediv"), infer_true_division},
    {BOTH_FORMS("eq"), infer_comparison, EQUAL},
    {"operator:ne", infer_comparison, UNEQUAL},
    {BOTH_FORMS("lt"), infer_comparison, LESS},
    {BOTH_FORMS("le"), infer_comparison, AT_MOST},
    {BOTH_FORMS("gt"), infer_comparison, LESS | SWAPPED},
    {BOTH_FORMS("ge"), infer_comparison, AT_MOST | SWAPPED},
    {"operator:and_", infer_logic, BOTH},
    {"operator:or_", infer_logic, EITHER},
    {"torch:sym_not executorch_prim:sym_not", infer_not},
    {BOTH_FORMS("neg"), infer_sign, -1},
    {"operator:pos", infer_sign, 1},
    {"math:trunc torch:sym_int executorch_prim:trunc executorch_prim:sym_int", infer_rounding,
     TRUNCATE},
    {"math:floor", infer_rounding, FLOOR},
    {"math:ceil executorch_prim:ceil", infer_rounding, CEIL},
    {"builtins:round executorch_prim:round", infer_rounding, ROUND},
    {"torch:sym_float executorch_prim:sym_float", infer_to_float},
    {"torch:sym_sqrt torch:_sym_sqrt", infer_square_root},
    {"torch:sym_ite executorch_prim:sym_ite", infer_choice},
    {"_assert_scalar", infer_assert},
    {"sym_constrain_range sym_constrain_range_for_size", infer_constrain_range},
    {"_assert_tensor_metadata", infer_assert_metadata},
    {"_assert_async _print _linalg_check_errors", infer_nothing},
    {NULL},
};
