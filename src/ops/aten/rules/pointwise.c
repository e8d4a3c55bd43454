/* Elementwise operators: broadcasting and type promotion. */
#include "ops/aten/rules/rules.h"

enum {
    PROMOTED,
    TO_FLOAT,
    TO_BOOL,
    LOGICAL, /* each operand is compared with 0 first, once broadcast */

    TO_REAL,       /* of a complex operand */
    TO_REAL_FLOAT, /* and of integers too */
    BOOL_TO_LONG,
    TO_DOUBLE,
    TO_COMPLEX,
    DIVIDED, /* a float, unless there is a rounding mode */
    KIND = 0xf,
    REVERSED = 0x10,  /* the second operand comes first */
    NO_OPMATH = 0x20, /* narrow floats are not widened on the way */
    STEPWISE = 0x40,  /* traced as many steps, which need not keep an unusual dim order */
    SHORTCUT = 0x80   /* with symbols, contiguous operands give a plainly contiguous result */
};

/* Other numbers, such as alpha, have no say in the dtype. */
static bool is_operand(const Param *param) {
    static const char *const numbers[] = {"self", "other", "exponent", "min",
                                          "max",  "x",     "n",        NULL};
    if (param->type == PARAM_TENSOR)
        return !(param->written && param->keyword_only);
    return param->type == PARAM_SCALAR && g_strv_contains(numbers, param->name);
}

static Dtype result_dtype(const Op *op, Dtype common) {
    switch (op->variant & KIND) {
    case TO_FLOAT:
        return promote_to_float(common);
    case TO_BOOL:
    case LOGICAL:
        return DTYPE_BOOL;
    case TO_REAL:
        return promote_to_real(common);
    case TO_REAL_FLOAT:
        return promote_to_real(promote_to_float(common));
    case BOOL_TO_LONG:
        return common == DTYPE_BOOL ? DTYPE_INT64 : common;
    case TO_DOUBLE:
        return promote_pair(common, DTYPE_FLOAT64);
    case TO_COMPLEX:
        return promote_to_complex(common);
    case DIVIDED:
        return op_given(op, "rounding_mode") ? common : promote_to_float(common);
    default:
        return common;
    }
}

/* Operands are converted first, which makes a broadcast or gapped one dense. */
static void prepare_operands(Op *op, Dtype common, int count, Type *operands) {
    int kind = op->variant & KIND;
    Dtype math = kind == TO_FLOAT || kind == DIVIDED || kind == TO_DOUBLE ? result_dtype(op, common)
                                                                          : common;
    if (!(op->variant & NO_OPMATH))
        math = promote_for_math(math);
    for (int i = 0; i < count; i++)
        operands[i] = meta_to_dtype(op, operands[i], math);
    if (kind != LOGICAL || common == DTYPE_BOOL || count != 2)
        return;
    Type shape = meta_broadcast(op, operands[0], operands[1]);
    for (int i = 0; i < count; i++)
        operands[i] = meta_like(op, meta_expand(op, operands[i], shape.rank, shape.sizes));
}

/* Any operand's order may win in the end, or none. */
static Type if_undisputed(Op *op, Type result, int count, const Type *operands) {
    Type settled = meta_either(op, 0, result, meta_fresh(result));
    for (int i = 0; i < count; i++) {
        Type rival = meta_like(op, meta_expand(op, operands[i], result.rank, result.sizes));
        rival.dtype = result.dtype;
        settled = meta_either(op, 0, settled, rival);
    }
    return settled;
}

static bool takes_shortcut(const Op *op, int count, const Type *operands) {
    Geometry geometry;
    for (int i = 0; i < count; i++)
        if (!meta_geometry(op, &operands[i], &geometry) || !layout_is_contiguous(&geometry))
            return false;
    return true;
}

static void infer_pointwise(Op *op) {
    Type operands[4];
    int count = 0;
    Promotion promotion = {0};
    for (int i = 0; i < op->schema->n_params && count < (int)G_N_ELEMENTS(operands); i++) {
        const Param *param = &op->schema->params[i];
        const Arg *arg = is_operand(param) ? op_arg(op, param->name) : NULL;
        if (!is_operand(param) || (param->optional && arg_is_none(arg)))
            continue;
        operands[count++] = op_tensor_from(op, arg, param->name);
        promotion_add(&promotion, arg);
    }
    if (count == 0) {
        op_give_up(op);
        return;
    }
    Dtype common = promotion_result(&promotion), dtype = result_dtype(op, common);
    prepare_operands(op, common, count, operands);
    Type result = op->variant & REVERSED && count == 2
                      ? META_ELEMENTWISE(op, dtype, operands[1], operands[0])
                      : meta_elementwise(op, dtype, count, operands);
    bool floors = op_text_is(op, "rounding_mode", "floor");
    if ((op->variant & STEPWISE || floors) && dtype_category(dtype) != CATEGORY_INT)
        result = if_undisputed(op, result, count, operands);
    else if (op->variant & SHORTCUT && op->symbolic && takes_shortcut(op, count, operands))
        result = meta_fresh(result);
    op_result(op, result);
}

/* Their other arguments are settings. */
static void infer_activation(Op *op) {
    Type x = op_input(op);
    op_result(op, meta_like(op, x));
}

static void infer_where(Op *op) {
    Promotion promotion = {0};
    promotion_add(&promotion, op_arg(op, "self"));
    promotion_add(&promotion, op_arg(op, "other"));
    Dtype dtype = promotion_result(&promotion);
    Type condition = op_input(op);
    Type chosen = meta_to_dtype(op, op_tensor(op, "self"), dtype);
    Type other = meta_to_dtype(op, op_tensor(op, "other"), dtype);
    op_result(op, META_ELEMENTWISE(op, dtype, condition, chosen, other));
}

static void infer_masked_fill(Op *op) {
    Type x = op_input(op), mask = op_tensor(op, "mask");
    op_result(op, meta_contiguous(op, META_ELEMENTWISE(op, x.dtype, mask, x), MEMORY_CONTIGUOUS));
}

static void infer_prelu(Op *op) {
    Type x = op_input(op), weight = op_tensor(op, "weight");
    if (weight.rank == 1 && !sym_is(weight.sizes[0], 1))
        infer_equal_sizes(op->inference, x.rank > 1 ? x.sizes[1] : sym_int(1), weight.sizes[0]);
    op_result(op, meta_like(op, x));
}

static void infer_glu(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    if (!op_need_rank(op, x, 1, MAX_RANK))
        return;
    infer_require(op->inference, sym_eq(sym_mod(x.sizes[dim], sym_int(2)), sym_int(0)),
                  "an even size to halve");
    x.sizes[dim] = sym_floor_div(x.sizes[dim], sym_int(2));
    op_result(op, meta_like(op, x));
}

/* What it does with its operand when it drops nothing. */
enum { RETURNS, CLONES };

static void infer_dropout(Op *op) {
    Type x = op_input(op);
    double chance = 1;
    arg_as_double(op_arg(op, "p"), &chance);
    bool active = op_flag(op, "train") && chance != 0;
    Type like = meta_like(op, x);
    op_result(op, active ? like : op->variant == CLONES ? meta_clone(op, x) : x);
    like.dtype = DTYPE_BOOL;
    if (op->schema->n_returns == 2)
        op_result(op, like);
}

static void infer_frexp(Op *op) {
    Type like = meta_like(op, op_input(op));
    op_result(op, like);
    like.dtype = DTYPE_INT32;
    op_result(op, like);
}

static void infer_log_sigmoid(Op *op) {
    Type like = meta_like(op, op_input(op));
    op_result(op, like);
    op_result(op, op->device ? meta_vector(like.dtype, sym_int(0)) : like);
}

const AtenRule pointwise_rules[] = {
    {"add sub subtract mul multiply remainder fmod maximum minimum max.other max.out "
     "min.other min.out fmax fmin clamp clamp_min clamp_max clip addcmul lerp hypot nextafter gcd "
     "lcm heaviside bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_left_shift "
     "bitwise_right_shift __and__ __or__ __xor__ __lshift__ __rshift__ neg "
     "negative ceil floor round trunc fix frac sign sgn igamma igammac",
     infer_pointwise, PROMOTED},
    {"floor_divide logaddexp logaddexp2", infer_pointwise, PROMOTED | STEPWISE},
    {"copysign xlogy special_xlogy special_xlog1py ldexp", infer_pointwise, TO_FLOAT | STEPWISE},
    {"logical_and logical_or logical_xor logical_not", infer_pointwise, LOGICAL},
    {"add.Tensor sub.Tensor mul.Tensor", infer_pointwise, PROMOTED | SHORTCUT},
    {"div.Tensor", infer_pointwise, DIVIDED | SHORTCUT},
    {"rsub", infer_pointwise, PROMOTED | REVERSED},
    {"acos acosh asin asinh atan atan2 atanh arccos arccosh arcsin arcsinh arctan arctan2 arctanh "
     "cos cosh sin sinh sinc tan tanh exp exp2 expm1 log log10 log1p log2 logit sqrt rsqrt "
     "reciprocal sigmoid erf erfc erfinv lgamma digamma i0 deg2rad rad2deg true_divide "
     "addcdiv special_erf special_erfc special_erfinv special_erfcx special_expit "
     "special_expm1 special_exp2 special_log1p special_logit special_sinc special_entr special_i0 "
     "special_i0e special_i1 special_i1e special_ndtr special_ndtri special_log_ndtr "
     "special_gammaln special_digamma special_zeta",
     infer_pointwise, TO_FLOAT},
    {"eq ne lt le gt ge not_equal less less_equal greater greater_equal "
     "isnan isinf isfinite isposinf isneginf signbit isclose",
     infer_pointwise, TO_BOOL | NO_OPMATH},
    {"abs absolute", infer_pointwise, TO_REAL},
    {"angle", infer_pointwise, TO_REAL_FLOAT},
    {"pow square", infer_pointwise, BOOL_TO_LONG},
    {"float_power", infer_pointwise, TO_DOUBLE},
    {"complex polar", infer_pointwise, TO_COMPLEX | NO_OPMATH | STEPWISE},
    {"div divide", infer_pointwise, DIVIDED},
    {"relu relu6 leaky_relu elu selu celu gelu silu mish hardtanh hardsigmoid hardswish hardshrink "
     "softshrink softplus threshold log_sigmoid nan_to_num fill rrelu zero",
     infer_activation},
    {"where.self where.ScalarSelf where.ScalarOther where.Scalar where.self_out", infer_where},
    {"masked_fill", infer_masked_fill},
    {"prelu _prelu_kernel", infer_prelu},
    {"glu", infer_glu},
    {"dropout", infer_dropout, CLONES},
    {"native_dropout feature_dropout alpha_dropout feature_alpha_dropout", infer_dropout, RETURNS},
    {"log_sigmoid_forward", infer_log_sigmoid},
    {"frexp", infer_frexp},
    {NULL},
};
