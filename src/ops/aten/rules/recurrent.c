/* RNNs, GRUs and LSTMs, whole and by the cell. */
#include "ops/aten/rules/rules.h"

/* An LSTM has two states, in a list. Returns how many were read. */
static int read_states(Op *op, int rank, Type *states) {
    int count = 1;
    const Arg *items = op_arg(op, "hx");
    bool paired = schema_param(op->schema, "hx")->is_list;
    if (paired)
        items = op_list(op, "hx", &count);
    if (paired && count != 2)
        infer_invalid(op->inference, "needs two hidden states");
    for (int i = 0; i < count && op_ok(op); i++) {
        states[i] = op_tensor_from(op, paired ? &items[i] : items, "hx");
        op_need_rank(op, states[i], rank, rank);
    }
    return op_ok(op) ? count : 0;
}

static void need_input_weight(Op *op, Type weight, Sym features) {
    if (op_need_rank(op, weight, 2, 2))
        infer_equal_sizes(op->inference, features, weight.sizes[1]);
}

void aten_infer_layers(Op *op) {
    Type x = op_input(op), states[2];
    int n_weights, count = read_states(op, 3, states);
    const Arg *weights = op_list(op, "params", &n_weights);
    if (count == 0 || !op_need_rank(op, x, 3, 3))
        return;
    need_input_weight(op, op_tensor_from(op, n_weights ? weights : NULL, "params"), x.sizes[2]);
    bool batch_first = op_flag(op, "batch_first");
    Sym directions = sym_int(op_flag(op, "bidirectional") ? 2 : 1);
    for (int i = 0; i < count; i++) {
        infer_equal_sizes(op->inference, states[i].sizes[0],
                          sym_mul(op_size(op, "num_layers"), directions));
        infer_equal_sizes(op->inference, x.sizes[batch_first ? 0 : 1], states[i].sizes[1]);
    }
    x.sizes[2] = sym_mul(states[0].sizes[2], directions);
    op_result(op, batch_first ? meta_in_order(x, (int[]){1, 0, 2}) : meta_fresh(x));
    for (int i = 0; i < count; i++)
        op_result(op, meta_fresh(states[i]));
}

void aten_infer_cell(Op *op) {
    Type x = op_input(op), states[2];
    int count = read_states(op, 2, states);
    if (count == 0 || !op_need_rank(op, x, 2, 2))
        return;
    need_input_weight(op, op_tensor(op, "w_ih"), x.sizes[1]);
    for (int i = 0; i < count; i++) {
        infer_equal_sizes(op->inference, x.sizes[0], states[i].sizes[0]);
        /* A GRU's last steps start from the old state, and so keep its order. */
        op_result(op, op->variant ? meta_like(op, states[i]) : meta_fresh(states[i]));
    }
}
