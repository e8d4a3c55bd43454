#include "analysis/layout/origin.h"

#include <string.h>

static bool has_order(const Value *value, int rank, const int *wanted) {
    int order[MAX_RANK];

    return value->type->rank == rank && type_dim_order(value->type, value_ranges(value), order) &&
           memcmp(order, wanted, sizeof(int) * (size_t)rank) == 0;
}

/* An activation explains an order better than the weight beside it. */
static Value *prefer(Value *best, Value *candidate) {
    return !best || (value_is_weight(best) && !value_is_weight(candidate)) ? candidate : best;
}

/* The operand from which the value takes its order; NULL if the order begins with the value itself,
 * or is not known. */
static Value *origin_step(const Value *value) {
    int order[MAX_RANK];
    bool ordered = type_dim_order(value->type, value_ranges(value), order);
    bool unusual = value_has_odd_layout(value);
    Value *same = NULL, *related = NULL;

    FOR_EACH_OPERAND(use, value->producer) {
        Value *operand = use->value;

        if (ordered && has_order(operand, value->type->rank, order))
            same = prefer(same, operand);
        /* A select or an unsqueeze hands an order on under other numbers. */
        else if (unusual && operand->type->rank != value->type->rank &&
                 value_has_odd_layout(operand))
            related = prefer(related, operand);
    }
    /* Nearly every weight is contiguous, and passes that on to nothing. */
    if (same && !unusual && value_is_weight(same) && order_is_contiguous(value->type->rank, order))
        return NULL;
    return same ? same : related;
}

GPtrArray *origin_trail(Value *value) {
    GPtrArray *trail = g_ptr_array_new();

    for (; value; value = origin_step(value))
        g_ptr_array_add(trail, value);
    return trail;
}

char *origin_describe(const Value *origin) {
    const Node *node = origin->producer;

    if (node->kind == NODE_PLACEHOLDER)
        return g_strdup_printf("%s %s", value_kind_name(origin->kind), origin->name);
    if (node->instruction)
        return g_strdup_printf("%s, the result of %s at %s", origin->name, node->op,
                               node->instruction);
    return g_strdup_printf("%s, the result of %s", origin->name, node->op);
}
