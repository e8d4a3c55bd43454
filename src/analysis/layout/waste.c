#include "analysis/layout/waste.h"

#include "analysis/layout/strides.h"
#include "ops/axis_map.h"
#include "ops/roles.h"

bool waste_is_always_empty(const Value *value) {
    return type_is_tensor(value->type) &&
           type_is_empty(value->type, value_ranges(value)) == TRUTH_ALWAYS;
}

bool waste_is_computed_empty(const Value *value) {
    const Node *node = value->producer;
    return node->kind == NODE_OPERATOR && value->n_uses > 0 && waste_is_always_empty(value) &&
           !role_is_fill(node) && !role_is_literal(node);
}

Value *waste_idle_source(const Node *node) {
    Value *source = role_noop(node);
    if (!source || !role_has_strides(node->graph->program))
        return source;
    const Type *type = node_result(node)->type;
    return type_has_strides(type) && strides_agree(type, source->type, value_ranges(source))
               ? source
               : NULL;
}

/* The one operand whose order the value has, if it would have any other as well; else NULL. */
static const Value *only_source(const Value *value) {
    g_autoptr(AxisMap) map = axis_map_new(value->producer);
    const Value *found = NULL;
    /* With strides, a back end may need a softmax or a mean where it is. */
    bool turns = value->producer->graph->dialect->has_strides
                     ? map && role_is_elementwise(value->producer)
                     : turn_rank(value->producer, map) > 0;
    for (int i = 0; turns && i < map->n_operands; i++) {
        if (!axis_map_has_order(map, &map->operands[i]))
            continue;
        if (found && found != map->operands[i].value)
            return NULL;
        found = map->operands[i].value;
    }
    return found;
}

Node *waste_cancelled_permute(const Node *permute) {
    enum { MAX_BETWEEN = 64 };
    int axes[MAX_RANK], earlier[MAX_RANK];
    const Value *value = role_permute(permute, axes);
    int rank = value ? value->type->rank : 0;
    if (!value || order_is_contiguous(rank, axes))
        return NULL;
    for (int i = 0; !role_permute(value->producer, earlier); i++)
        if (i == MAX_BETWEEN || !(value = only_source(value)) || value->type->rank != rank)
            return NULL;
    for (int i = 0; i < rank; i++) {
        if (earlier[axes[i]] != i)
            return NULL;
    }
    return value->producer;
}
