#include "analysis/layout/axis_origin.h"

#include "ops/roles.h"

/* As after a slice, a softmax or a product with a matrix. */
static bool changes_one_size_at_most(const Type *operand, const Type *result) {
    int changed = 0;
    for (int i = 0; i < result->rank; i++)
        changed += !result->sizes[i] || operand->sizes[i] != result->sizes[i];
    return changed <= 1;
}

/* An activation explains an order better than a weight, and a whole one than one that is spread. */
static int telling_rank(const Value *operand, const Value *result) {
    if (operand->type->rank != result->type->rank)
        return 0;
    return 1 + 2 * !operand->storage + changes_one_size_at_most(operand->type, result->type);
}

static Value *most_telling_operand(const Value *result) {
    Value *best = NULL;
    int best_rank = 0;
    FOR_EACH_OPERAND(use, result->producer)
        if (telling_rank(use->value, result) > best_rank) {
            best = use->value;
            best_rank = telling_rank(best, result);
        }
    return best;
}

static Value *step_back(const Value *value) {
    const Node *node = value->producer;
    int axes[MAX_RANK];
    ImageRole image;
    if (!node->operands || node->n_bodies || !role_is_known(node) || role_permute(node, axes))
        return NULL;
    if (role_is_elementwise(node) || role_concat(node, NULL, NULL))
        return most_telling_operand(value);
    Value *first = node->operands->value;
    if (first->type->rank != value->type->rank || role_size_query(node, NULL))
        return NULL;
    return role_image(node, &image) || changes_one_size_at_most(first->type, value->type) ? first
                                                                                          : NULL;
}

GPtrArray *axis_origin_trail(Value *value) {
    GPtrArray *trail = g_ptr_array_new();
    for (; value; value = step_back(value))
        g_ptr_array_add(trail, value);
    return trail;
}
