/* Padding. The amounts come in pairs, the last dim's first. */
#include "ops/aten/rules/rules.h"

static Type padded(Op *op, Type x, Sizes amounts, PadMode mode) {
    int dims = amounts.count / 2;
    if (amounts.count % 2)
        infer_invalid(op->inference, "needs two amounts for each padded dim");
    if (!op_need_rank(op, x, mode == CONSTANT ? dims : dims + 1,
                      mode == CONSTANT ? MAX_RANK : dims + 2))
        return x;
    for (int i = 0; i < 2 * dims && mode == REFLECT; i++)
        infer_require(op->inference, sym_lt(amounts.items[i], x.sizes[x.rank - 1 - i / 2]),
                      "less padding than there is to reflect");
    for (int i = 0; i < 2 * dims; i++)
        x.sizes[x.rank - 1 - i / 2] = sym_add(x.sizes[x.rank - 1 - i / 2], amounts.items[i]);
    return x;
}

static bool only_crops(Sizes amounts) {
    int64_t amount = 0;
    for (int i = 0; i < amounts.count; i++)
        if (!sym_as_int(amounts.items[i], &amount) || amount > 0)
            return false;
    return true;
}

static void give_padded(Op *op, PadMode mode) {
    Type x = op_input(op);
    Sizes amounts = op_sizes(op, op_param(op, 1));
    Type result = padded(op, x, amounts, mode);

    if (mode == CONSTANT && only_crops(amounts))
        op_result(op, meta_clone(op, result));
    else if (mode == CONSTANT || (mode != CIRCULAR && x.rank == 4 && amounts.count == 4))
        op_result(op, meta_in_format(op, result, meta_suggest(op, x)));
    else
        op_result(op, meta_fresh(result));
}

void aten_infer_pad_in_mode(Op *op) {
    give_padded(op, (PadMode)op->variant);
}

void aten_infer_pad(Op *op) {
    static const char *const modes[] = {"constant", "reflect", "replicate", "circular"};
    for (PadMode mode = CONSTANT; mode <= CIRCULAR; mode++) {
        if (op_text_is(op, "mode", modes[mode])) {
            give_padded(op, mode);
            return;
        }
    }
    infer_invalid(op->inference, "needs constant, reflect, replicate or circular for 'mode'");
}
