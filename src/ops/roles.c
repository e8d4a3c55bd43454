#include "ops/role_table.h"
#include "ops/schema.h"

static const RoleTable *table_of(const Program *program) {
    return program->dialect == DIALECT_ONNX ? onnx_role_table() : aten_role_table();
}

bool role_has_strides(const Program *program) {
    return table_of(program)->has_strides;
}

bool role_bodies_capture(const Program *program) {
    return table_of(program)->bodies_capture;
}

bool role_is_known(const Node *node) {
    if (node->kind != NODE_OPERATOR)
        return true;
    const RoleTable *table = table_of(node->graph->program);
    return table->is_known ? table->is_known(node) : schema_of(node) != NULL;
}

/* A table with no entries for what is not a known operator. */
static const RoleTable *roles_of(const Node *node) {
    static const RoleTable no_roles;
    bool is_known_operator = node->kind == NODE_OPERATOR && role_is_known(node);
    return is_known_operator ? table_of(node->graph->program) : &no_roles;
}

/* The same, for roles that take exactly one tensor as the result. */
static const RoleTable *tensor_roles_of(const Node *node) {
    static const RoleTable no_roles;
    bool has_one = node->n_results == 1 && !node->returns_list;
    return has_one && type_is_tensor(node->results[0]->type) ? roles_of(node) : &no_roles;
}

unsigned role_effects(const Node *node) {
    const RoleTable *roles = roles_of(node);
    unsigned effects = roles->effects ? roles->effects(node) : 0;
    if (!role_is_known(node))
        effects |= EFFECT_UNKNOWN;
    for (int i = 0; i < node->n_bodies; i++) {
        FOR_EACH_NODE(inner, node->bodies[i])
            effects |= role_effects(inner);
    }
    return effects;
}

bool role_has_effects(const Node *node) {
    return (role_effects(node) & ~(unsigned)EFFECT_RANDOM) != 0;
}

bool role_is_random(const Node *node) {
    return (role_effects(node) & EFFECT_RANDOM) != 0;
}

bool role_may_write(const Node *node) {
    const Program *program = node->graph->program;
    unsigned writing = program->functional ? EFFECT_WRITE : EFFECT_WRITE | EFFECT_UNKNOWN;
    return role_has_strides(program) && (role_effects(node) & writing) != 0;
}

bool role_writes(const Node *node, const Value *operand) {
    if (!type_is_tensor(operand->type) && operand->type->kind != TYPE_UNKNOWN)
        return false;
    const RoleTable *roles = roles_of(node);
    return roles->writes && node->n_bodies == 0 ? roles->writes(node, operand)
                                                : role_may_write(node);
}

bool role_reshapes_in_place(const Node *node) {
    const RoleTable *roles = roles_of(node);
    return roles->reshapes_in_place && roles->reshapes_in_place(node);
}

Aliasing role_alias(const Value *result, Value **base) {
    const Node *node = result->producer;
    const Program *program = node->graph->program;
    const RoleTable *roles = roles_of(node);
    Value *found = NULL;
    Aliasing aliasing = ALIAS_NONE;
    if (!type_is_tensor(result->type) && result->type->kind != TYPE_UNKNOWN)
        aliasing = ALIAS_NONE;
    else if (roles->alias)
        aliasing = roles->alias(result, &found);
    else if (!role_is_known(node) && role_has_strides(program) && !program->functional)
        aliasing = ALIAS_ANY;
    if (base)
        *base = aliasing == ALIAS_NONE ? NULL : found;
    return aliasing;
}

bool role_is_elementwise(const Node *node) {
    const RoleTable *roles = tensor_roles_of(node);
    return roles->is_elementwise && roles->is_elementwise(node);
}

Value *role_permute(const Node *node, int *axes) {
    const RoleTable *roles = tensor_roles_of(node);
    Value *source = roles->permute ? roles->permute(node, axes) : NULL;
    bool has_rank = source && type_is_tensor(source->type) && source->type->rank >= 0;
    return has_rank && order_is_permutation(source->type->rank, axes) ? source : NULL;
}

void role_invert_axes(int rank, const int *axes, int *inverse) {
    for (int i = 0; i < rank; i++)
        inverse[axes[i]] = i;
}

Value *role_reshape(const Node *node) {
    const RoleTable *roles = tensor_roles_of(node);
    return roles->reshape ? roles->reshape(node) : NULL;
}

bool role_is_strict_view(const Node *node) {
    const RoleTable *roles = roles_of(node);
    return roles->is_strict_view && roles->is_strict_view(node);
}

static Value *only_part(const Node *node) {
    if (!role_concat(node, NULL, NULL))
        return NULL;
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    role_concat(node, parts, NULL);
    return parts->len == 1 ? parts->pdata[0] : NULL;
}

/* With sizes that are not known, only an operator that has no say in them can be trusted. */
static bool keeps_type(const Node *node, const Value *source, bool keeps_shape) {
    const Type *from = source->type, *to = node->results[0]->type;
    if (!type_is_tensor(from) || from->dtype != to->dtype || from->dtype == DTYPE_UNKNOWN ||
        g_strcmp0(from->device, to->device) != 0)
        return false;
    return keeps_shape || (type_has_shape(to) && type_same_shape(from, to, value_ranges(source)));
}

/* Dropout has a mask too, which exporters leave unused. */
static bool only_first_result_counts(const Node *node) {
    for (int i = 1; i < node->n_results; i++) {
        if (node->results[i]->n_uses > 0)
            return false;
    }
    return node->n_results > 0 && type_is_tensor(node->results[0]->type);
}

Value *role_noop(const Node *node) {
    if (!only_first_result_counts(node))
        return NULL;
    const RoleTable *roles = roles_of(node);
    int axes[MAX_RANK];
    Value *source = role_permute(node, axes);
    if (source)
        return order_is_contiguous(source->type->rank, axes) ? source : NULL;
    source = roles->noop ? roles->noop(node) : NULL;
    if (source) {
        bool is_unary = node->operands && !node->operands->next_operand;
        return keeps_type(node, source, is_unary && role_is_elementwise(node)) ? source : NULL;
    }
    source = role_reshape(node);
    if (source)
        return keeps_type(node, source, false) ? source : NULL;
    source = only_part(node);
    return source && keeps_type(node, source, true) ? source : NULL;
}

Value *role_size_query(const Node *node, int *axis) {
    const RoleTable *roles = roles_of(node);
    int found = -1;
    Value *tensor = roles->size_query ? roles->size_query(node, &found) : NULL;
    if (axis)
        *axis = found;
    return tensor;
}

Value *role_dtype_assert(const Node *node) {
    const RoleTable *roles = roles_of(node);
    return roles->dtype_assert ? roles->dtype_assert(node) : NULL;
}

bool role_concat(const Node *node, GPtrArray *parts, int *axis) {
    const RoleTable *roles = tensor_roles_of(node);
    if (!roles->concat)
        return false;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    int64_t along = 0;
    if (!roles->concat(node, found, &along))
        return false;
    int rank = node->results[0]->type->rank;
    if (along < -rank || along >= rank)
        return false;
    if (parts)
        g_ptr_array_extend(parts, found, NULL, NULL);
    if (axis)
        *axis = (int)(along < 0 ? along + rank : along);
    return true;
}

bool role_is_fill(const Node *node) {
    const RoleTable *roles = tensor_roles_of(node);
    return roles->is_fill && roles->is_fill(node);
}

bool role_is_literal(const Node *node) {
    return node->kind == NODE_OPERATOR && !node->operands && node->n_results == 1 &&
           node->results[0]->storage;
}

bool role_reads_storage(const Node *node) {
    const RoleTable *roles = roles_of(node);
    if (!roles->reads_storage)
        return false;
    for (int i = 0; i < node->n_bodies; i++) {
        FOR_EACH_NODE(inner, node->bodies[i]) {
            if (role_reads_storage(inner))
                return true;
        }
    }
    return roles->reads_storage(node);
}

bool role_image(const Node *node, ImageRole *role) {
    const RoleTable *roles = roles_of(node);
    return roles->image && node->n_results > 0 && roles->image(node, role);
}

bool role_grid_sampler(const Node *node, GridSampler *sampler) {
    const RoleTable *roles = roles_of(node);
    *sampler = (GridSampler){0};
    return roles->grid_sampler && node->n_results == 1 && roles->grid_sampler(node, sampler);
}

static bool has_sizes(const Value *value, const Sym *sizes) {
    for (int i = 0; i < value->type->rank; i++) {
        if (!range_same(value_ranges(value), value->type->sizes[i], sizes[i]))
            return false;
    }
    return true;
}

static bool is_4d(const Value *value) {
    return type_has_shape(value->type) && value->type->rank == 4;
}

Truth role_shader_is_fed_nchw(const Node *node) {
    GridSampler sampler;
    if (!role_grid_sampler(node, &sampler) || !sampler.is_shader)
        return TRUTH_NEVER;
    const Value *result = node->results[0];
    if (!is_4d(sampler.image) || !is_4d(sampler.grid) || !is_4d(result))
        return TRUTH_MAYBE;
    const Sym *image = sampler.image->type->sizes, *grid = sampler.grid->type->sizes;
    if (!has_sizes(result, (Sym[]){image[0], image[1], grid[1], grid[2]}))
        return TRUTH_NEVER;
    if (!has_sizes(result, (Sym[]){image[0], grid[1], grid[2], image[3]}))
        return TRUTH_ALWAYS;
    int axes[MAX_RANK];
    bool was_permuted =
        role_permute(sampler.image->producer, axes) && order_is_channels_last(4, axes);
    return was_permuted ? TRUTH_NEVER : TRUTH_MAYBE;
}
