/* Elementwise operators: broadcasting and type promotion. */
#include "ops/aten/rules/rules.h"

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

void aten_infer_pointwise(Op *op) {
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
void aten_infer_activation(Op *op) {
    Type x = op_input(op);
    op_result(op, meta_like(op, x));
}

void aten_infer_where(Op *op) {
    Promotion promotion = {0};
    promotion_add(&promotion, op_arg(op, "self"));
    promotion_add(&promotion, op_arg(op, "other"));
    Dtype dtype = promotion_result(&promotion);
    Type condition = op_input(op);
    Type chosen = meta_to_dtype(op, op_tensor(op, "self"), dtype);
    Type other = meta_to_dtype(op, op_tensor(op, "other"), dtype);
    op_result(op, META_ELEMENTWISE(op, dtype, condition, chosen, other));
}

void aten_infer_masked_fill(Op *op) {
    Type x = op_input(op), mask = op_tensor(op, "mask");
    op_result(op, meta_contiguous(op, META_ELEMENTWISE(op, x.dtype, mask, x), MEMORY_CONTIGUOUS));
}

void aten_infer_prelu(Op *op) {
    Type x = op_input(op), weight = op_tensor(op, "weight");
    if (weight.rank == 1 && !sym_is(weight.sizes[0], 1))
        infer_equal_sizes(op->inference, x.rank > 1 ? x.sizes[1] : sym_int(1), weight.sizes[0]);
    op_result(op, meta_like(op, x));
}

void aten_infer_glu(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    if (!op_need_rank(op, x, 1, MAX_RANK))
        return;
    infer_require(op->inference, sym_eq(sym_mod(x.sizes[dim], sym_int(2)), sym_int(0)),
                  "an even size to halve");
    x.sizes[dim] = sym_floor_div(x.sizes[dim], sym_int(2));
    op_result(op, meta_like(op, x));
}

void aten_infer_dropout(Op *op) {
    Type x = op_input(op);
    double chance = 1;
    arg_as_double(op_arg(op, "p"), &chance);
    bool active = op_flag(op, "train") && chance != 0;
    Type like = meta_like(op, x);
    op_result(op, active ? like : x);
    like.dtype = DTYPE_BOOL;
    if (op->schema->n_returns == 2)
        op_result(op, like);
}

void aten_infer_frexp(Op *op) {
    Type like = meta_like(op, op_input(op));
    op_result(op, like);
    like.dtype = DTYPE_INT32;
    op_result(op, like);
}

void aten_infer_log_sigmoid(Op *op) {
    Type like = meta_like(op, op_input(op));
    op_result(op, like);
    op_result(op, op->device ? meta_vector(like.dtype, sym_int(0)) : like);
}
