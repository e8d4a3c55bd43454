#include "analysis/layout/waste.h"

#include "analysis/layout/strides.h"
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

/* The one operand that is more than a number; NULL if there are several. */
static const Value *only_tensor(const Node *node) {
    const Value *found = NULL;
    FOR_EACH_OPERAND(use, node) {
        const Type *type = use->value->type;
        if (!type_is_tensor(type) || sym_is(type_element_count(type), 1) || use->value == found)
            continue;
        if (found)
            return NULL;
        found = use->value;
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
    for (int i = 0; value && i < MAX_BETWEEN && role_is_elementwise(value->producer); i++)
        value = only_tensor(value->producer);
    if (!value || value->type->rank != rank || !role_permute(value->producer, earlier))
        return NULL;
    for (int i = 0; i < rank; i++) {
        if (earlier[axes[i]] != i)
            return NULL;
    }
    return value->producer;
}
