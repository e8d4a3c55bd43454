#include "base/error.h"
#include "ops/dialect.h"

static const BuildTable *builders_at(const Node *node) {
    return node->graph->program->graph->dialect->operators->builders;
}

static bool check_rank(const Value *value, GError **error) {
    return (type_is_tensor(value->type) && value->type->rank >= 0) ||
           decline(error, "%s is not a tensor of known rank", value->name);
}

static bool check_axis(const Value *value, int axis, GError **error) {
    return check_rank(value, error) && ((axis >= 0 && axis < value->type->rank) ||
                                        decline(error, "%s has no dim %d", value->name, axis));
}

Value *build_permute(Node *before, Value *value, const int *axes, GError **error) {
    if (!check_rank(value, error))
        return NULL;
    return builders_at(before)->permute(before, value, axes, false, error);
}

Value *build_permute_copy(Node *before, Value *value, const int *axes, GError **error) {
    if (!check_rank(value, error))
        return NULL;
    return builders_at(before)->permute(before, value, axes, true, error);
}

Value *build_reshape(Node *before, Value *value, int rank, const Sym *sizes, GError **error) {
    if (!check_rank(value, error))
        return NULL;
    if (value->type->bounded) {
        decline(error, "only the bounds of the sizes of %s are known", value->name);
        return NULL;
    }
    return builders_at(before)->reshape(before, value, rank, sizes, error);
}

Value *build_slice(Node *before, Value *value, int axis, int64_t start, int64_t end,
                   GError **error) {
    if (!check_axis(value, axis, error))
        return NULL;
    return builders_at(before)->slice(before, value, axis, start, end, error);
}

Value *build_pad(Node *before, Value *value, int axis, int64_t low, int64_t high, GError **error) {
    if (!check_axis(value, axis, error))
        return NULL;
    return builders_at(before)->pad(before, value, axis, low, high, error);
}

Value *build_fill(Node *before, const Type *type, double number, GError **error) {
    if (!type_has_shape(type) || type->bounded || type->dtype == DTYPE_UNKNOWN) {
        decline(error, "its shape or dtype is not fully known");
        return NULL;
    }
    return builders_at(before)->fill(before, type, number, error);
}

Value *build_constant(Node *before, const char *name, Dtype dtype, int rank, const Sym *sizes,
                      Storage *storage, GError **error) {
    Program *program = before->graph->program;
    if (before->graph->parent && !role_bodies_capture(program)) {
        decline(error, "a body of control flow cannot hold a new constant");
        return NULL;
    }
    const Type *type = type_tensor(dtype, rank, sizes);
    if (role_has_strides(program))
        type = type_with_order(type, NULL, program->ranges);
    g_autofree char *fresh = graph_fresh_name(before->graph, name);
    return edit_add_placeholder(program->graph, VALUE_CONSTANT, fresh, type, storage, error);
}

Value *build_copy(Node *before, Value *value, const int *order, GError **error) {
    if (!check_rank(value, error))
        return NULL;
    int contiguous[MAX_RANK];
    order_contiguous(value->type->rank, contiguous);
    return builders_at(before)->copy(before, value, order ? order : contiguous, error);
}

Value *build_restride(Node *before, Value *value, const Type *wanted, GError **error) {
    const BuildTable *builders = builders_at(before);
    if (!builders->restride || !type_has_strides(wanted) ||
        type_same_layout(value->type, wanted, value_ranges(value)))
        return value;
    return check_rank(value, error) ? builders->restride(before, value, wanted, error) : NULL;
}

bool build_repair_view(Node *view, GError **error) {
    const BuildTable *builders = builders_at(view);
    return !builders->repair_view || builders->repair_view(view, error);
}

void build_set_parts(Node *concat, const GPtrArray *parts) {
    builders_at(concat)->set_parts(concat, parts);
}

void build_set_permute(Node *permute, Value *value, const int *axes) {
    builders_at(permute)->set_permute(permute, value, axes);
}

Value *build_drop_body_input(Value *input) {
    const Node *owner = input->producer->graph->owner;
    bool can_drop = owner && builders_at(owner)->drop_body_input && role_is_known(owner);
    return can_drop ? builders_at(owner)->drop_body_input(input) : NULL;
}

bool build_has_shaders(const Program *program) {
    return builders_at(program->graph->output)->shader != NULL;
}

Value *build_shader(Node *before, const GridSampler *sampler, GBytes *attributes, GError **error) {
    return builders_at(before)->shader(before, sampler, attributes, error);
}

bool build_shape(Node *before, int rank, const Sym *sizes, Arg *out, GError **error) {
    return builders_at(before)->shape(before, rank, sizes, out, error);
}
