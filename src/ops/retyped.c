#include "ops/retyped.h"

typedef struct {
    Node node;
    Use **last_operand;
    GPtrArray *memory;
    Retyper retype;
    void *data;
} StandIn;

static void *duplicate(StandIn *stand_in, const void *original, size_t size) {
    void *copy = g_memdup2(original, size);

    g_ptr_array_add(stand_in->memory, copy);
    return copy;
}

static void retype_arg(StandIn *stand_in, Arg *arg) {
    if (arg->kind == ARG_LIST) {
        arg->list.items =
            duplicate(stand_in, arg->list.items, sizeof(Arg) * (size_t)arg->list.count);
        for (int i = 0; i < arg->list.count; i++)
            retype_arg(stand_in, &arg->list.items[i]);
    } else if (arg->kind == ARG_VALUE) {
        Value *value = duplicate(stand_in, arg->use.value, sizeof(Value));

        value->type = stand_in->retype(arg->use.value, stand_in->data);
        arg->use = (Use){.value = value, .node = &stand_in->node};
        *stand_in->last_operand = &arg->use;
        stand_in->last_operand = &arg->use.next_operand;
    }
}

Inference *infer_retyped(const Node *node, Retyper retype, void *data) {
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    StandIn stand_in = {*node, NULL, memory, retype, data};

    stand_in.node.operands = NULL;
    stand_in.last_operand = &stand_in.node.operands;
    stand_in.node.args = duplicate(&stand_in, node->args, sizeof(NamedArg) * (size_t)node->n_args);
    for (int i = 0; i < node->n_args; i++)
        retype_arg(&stand_in, &stand_in.node.args[i].arg);

    Inference *inference = infer_node(&stand_in.node);
    inference->node = node;
    return inference;
}
