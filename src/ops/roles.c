#include "ops/dialect.h"
#include "ops/runtime.h"

static const RoleTable no_roles;

bool role_has_strides(const Program *program) {
    return program->graph->dialect->has_strides;
}

bool role_bodies_capture(const Program *program) {
    return program->graph->dialect->bodies_capture;
}

bool role_is_known(const Node *node) {
    if (node->kind != NODE_OPERATOR)
        return true;
    const RoleTable *roles = operators_of(node)->roles;
    return roles && roles->is_known ? roles->is_known(node) : schema_of(node) != NULL;
}

/* A table with no entries for what is not a known operator. */
static const RoleTable *roles_of(const Node *node) {
    const RoleTable *roles = operators_of(node)->roles;
    return roles && node->kind == NODE_OPERATOR && role_is_known(node) ? roles : &no_roles;
}

static bool is_of(const Node *node, Family family) {
    return family_of(node) == family && role_is_known(node);
}

static bool gives_one_tensor(const Node *node) {
    return node->n_results == 1 && !node->returns_list && type_is_tensor(node->results[0]->type);
}

unsigned role_effects(const Node *node) {
    const RoleTable *roles = roles_of(node);
    unsigned effects = roles->effects ? roles->effects(node) : 0;
    if (!role_is_known(node))
        effects |= EFFECT_UNKNOWN;
    /* A loop may read it at an earlier instruction, which the graph does not show. */
    for (int i = 0; node->instruction && i < node->n_results; i++)
        effects |= runtime_overwritten(node->results[i]) ? EFFECT_WRITE | EFFECT_ASSERT : 0;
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
    Family family = family_of(node);
    if (family < FAMILY_ELEMENTWISE || family > FAMILY_DROPOUT || !gives_one_tensor(node) ||
        !role_is_known(node))
        return false;
    const RoleTable *roles = roles_of(node);
    return !roles->is_elementwise || roles->is_elementwise(node);
}

static bool read_perm(const Node *node, int rank, int *axes) {
    int64_t listed[MAX_RANK];
    const Arg *list = NULL;
    for (int i = 0; i < node->n_args; i++)
        list = node->args[i].arg.kind == ARG_LIST ? &node->args[i].arg : list;
    if (arg_as_ints(list, listed, MAX_RANK) != rank)
        return false;
    for (int i = 0; i < rank; i++)
        axes[i] = (int)CLAMP(listed[i], -1, MAX_RANK);
    return true;
}

Value *role_permute(const Node *node, int *axes) {
    if (!is_of(node, FAMILY_PERMUTE) || !gives_one_tensor(node))
        return NULL;
    const RoleTable *roles = roles_of(node);
    Value *source = first_tensor(node);
    int rank = source ? source->type->rank : RANK_UNKNOWN;
    bool is_read = rank >= 0 && (roles->permute ? roles->permute : read_perm)(node, rank, axes);
    return is_read && order_is_permutation(rank, axes) ? source : NULL;
}

void role_invert_axes(int rank, const int *axes, int *inverse) {
    for (int i = 0; i < rank; i++)
        inverse[axes[i]] = i;
}

Value *role_reshape(const Node *node) {
    if (!is_of(node, FAMILY_VIEW) && !is_of(node, FAMILY_RESHAPE) && !is_of(node, FAMILY_REGROUP))
        return NULL;
    const RoleTable *roles = roles_of(node);
    bool reshapes = gives_one_tensor(node) && (!roles->reshapes || roles->reshapes(node));
    return reshapes ? first_tensor(node) : NULL;
}

bool role_is_strict_view(const Node *node) {
    const RoleTable *roles = roles_of(node);
    return family_of(node) == FAMILY_VIEW && roles->is_strict_view && roles->is_strict_view(node);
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
    return keeps_shape || (type_has_shape(to) && !from->bounded && !to->bounded &&
                           type_same_shape(from, to, value_ranges(source)));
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
    Value *tensor = is_of(node, FAMILY_SIZE) ? first_tensor(node) : NULL;
    const RoleTable *roles = tensor ? roles_of(node) : &no_roles;
    if (axis)
        *axis = roles->queried_axis ? roles->queried_axis(node, tensor->type->rank) : -1;
    return tensor;
}

Value *role_dtype_assert(const Node *node) {
    const RoleTable *roles = roles_of(node);
    return roles->dtype_assert ? roles->dtype_assert(node) : NULL;
}

bool role_concat(const Node *node, GPtrArray *parts, int *axis) {
    if (!is_of(node, FAMILY_CONCAT) || !gives_one_tensor(node) || role_may_write(node))
        return false;
    const Arg *dim = schema_arg(node, "dim");
    int64_t along = 0;
    int rank = node->results[0]->type->rank;
    if (!arg_as_int(dim ? dim : schema_arg(node, "axis"), &along) || along < -rank || along >= rank)
        return false;
    FOR_EACH_OPERAND(use, node)
        if (parts && use->value->type->kind != TYPE_INT)
            g_ptr_array_add(parts, use->value);
    if (axis)
        *axis = (int)(along < 0 ? along + rank : along);
    return true;
}

bool role_is_fill(const Node *node) {
    return is_of(node, FAMILY_FILL) && gives_one_tensor(node);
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

bool role_draws_by_layout(const Node *node) {
    return node->graph->dialect->has_strides && node->operands && role_is_random(node);
}

static bool works_on_images(const Record *record) {
    switch (record->family) {
    case FAMILY_BATCH_NORM:
    case FAMILY_GROUP_NORM:
    case FAMILY_CONVOLUTION:
    case FAMILY_TRANSPOSED_CONVOLUTION:
    case FAMILY_POOL:
    case FAMILY_ADAPTIVE_POOL:
    case FAMILY_RESIZE:
    case FAMILY_SHUFFLE:
    case FAMILY_SAMPLER:
        return true;
    default:
        return (record->facts & ON_IMAGE) != 0;
    }
}

bool role_image(const Node *node, ImageRole *role) {
    const Record *record = record_of(node);
    if (!works_on_images(record) || record->facts & CHANNELS_LAST || node->n_results == 0 ||
        !role_is_known(node))
        return false;
    const RoleTable *roles = roles_of(node);
    role->image = first_tensor(node);
    if (!role->image || (roles->is_channels_first && !roles->is_channels_first(node)))
        return false;
    int rank = role->image->type->rank < 0 ? node->results[0]->type->rank : role->image->type->rank;
    role->n_spatial = record->spatial ? record->spatial : rank - 2;
    role->batched = rank == role->n_spatial + 2;
    return role->n_spatial > 0 && (role->batched || rank == role->n_spatial + 1);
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
