/* What bodies only read comes last, both among their inputs and among their owner's arguments:
 * as one list for control flow, and one by one for a wrapper. */
#include "ops/aten/aten.h"

static Node *input_from_end(const Graph *body, int place) {
    Node *input = body->last_placeholder;
    for (; input && place > 0; place--)
        input = input->previous;
    return input;
}

static bool is_unused_in_all(const Node *owner, int place) {
    for (int i = 0; i < owner->n_bodies; i++) {
        const Node *input = input_from_end(owner->bodies[i], place);
        if (!input || node_has_users(input))
            return false;
    }
    return true;
}

/* One operand stays, as PyTorch does not save an empty list of them. */
static Value *drop_from_list(Node *owner, int place) {
    const NamedArg *last = &owner->args[owner->n_args - 1];
    int count = last->arg.kind == ARG_LIST ? last->arg.list.count : 0, index = count - 1 - place;
    Value *operand = index >= 0 && count > 1 ? arg_as_value(&last->arg.list.items[index]) : NULL;
    if (!operand)
        return NULL;
    g_autofree Arg *items = g_new(Arg, count - 1);
    for (int i = 0; i < count - 1; i++)
        items[i] = last->arg.list.items[i < index ? i : i + 1];
    edit_set_arg(owner, last->name, arg_list(count - 1, items));
    return operand;
}

static Value *drop_argument(Node *owner, int place) {
    int index = owner->n_args - 1 - place;
    Value *operand = index >= 0 ? arg_as_value(&owner->args[index].arg) : NULL;
    if (operand)
        edit_remove_arg(owner, index);
    return operand;
}

Value *aten_drop_body_input(Value *input) {
    Node *owner = input->producer->graph->owner;
    int place = 0;
    for (const Node *node = input->producer->next; node->kind == NODE_PLACEHOLDER;
         node = node->next)
        place++;
    if (!is_unused_in_all(owner, place))
        return NULL;
    const Record *record = record_of(owner);
    Value *operand = NULL;
    if (record->family == FAMILY_CONTROL)
        operand = drop_from_list(owner, place);
    else if (record->family == FAMILY_WRAPPER && record->variant >= GRAD_REGION)
        operand = drop_argument(owner, place);
    for (int i = 0; operand && i < owner->n_bodies; i++)
        edit_erase(input_from_end(owner->bodies[i], place));
    return operand;
}
