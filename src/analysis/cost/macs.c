#include "analysis/cost/macs.h"

#include "ops/axis_map.h"
#include "ops/record.h"
#include "ops/runtime.h"

static const Type *shown(const Value *value) {
    return value ? type_shown(value->type) : type_unknown();
}

/* The first of these arguments that it has. */
static const Value *operand(const Node *node, const char *const *names) {
    for (; *names; names++)
        if (arg_as_value(node_arg(node, *names)))
            return arg_as_value(node_arg(node, *names));
    return NULL;
}
#define OPERAND(node, ...) operand(node, (const char *const[]){__VA_ARGS__, NULL})

static Sym size_of(const Value *value, int axis) {
    const Type *type = shown(value);
    axis += axis < 0 ? type->rank : 0;
    return type->rank > 0 && axis >= 0 && axis < type->rank ? type->sizes[axis] : NULL;
}

static Sym count_of(const Value *value) {
    return type_is_tensor(shown(value)) ? type_element_count(shown(value)) : NULL;
}

static Sym count_without(const Value *value, int axis) {
    Type draft = *shown(value);
    axis += axis < 0 ? draft.rank : 0;
    if (axis < 0 || axis >= draft.rank)
        return NULL;
    draft.sizes[axis] = sym_int(1);
    return sym_product(draft.rank, draft.sizes);
}

static bool is_set(const Node *node, const char *flag) {
    int64_t number;
    return arg_as_int(node_arg(node, flag), &number) && number != 0;
}

/* Every element of the weight is used once at each place of the result; or of the operand, if it
 * is transposed. So the weight's own layout does not matter. */
static Sym of_convolution(const Node *node) {
    const Value *weight = OPERAND(node, "weight", "filter", "W", "w", "weights");
    bool is_transposed =
        family_of(node) == FAMILY_TRANSPOSED_CONVOLUTION || is_set(node, "transposed");
    const Value *image = is_transposed ? node->operands->value : node_result(node);
    int spatial = record_of(node)->spatial;
    bool is_last = has_fact(node, CHANNELS_LAST) || is_set(node, "channels_last");
    int channels = is_last ? -1 : spatial && shown(image)->rank == spatial + 1 ? 0 : 1;
    return sym_mul(count_without(image, channels), count_of(weight));
}

static Sym of_product(const Node *node) {
    const Value *left = OPERAND(node, "mat1", "batch1", "mat");
    left = left ? left : node->operands->value;
    return sym_mul(count_of(node_result(node)), size_of(left, is_set(node, "transA") ? -2 : -1));
}

/* With more than two operands it depends on the order that the runtime picks. */
static Sym of_einsum(const Node *node) {
    g_autoptr(AxisMap) map = axis_map_new(node);
    if (!map || map->n_operands > 2)
        return NULL;
    Sym summed = sym_int(1);
    bool contracts = false;
    for (int axis = 0; map->n_operands == 2 && axis < map->n_axes; axis++) {
        int dim = axis_side_dim(&map->operands[0], axis);
        if (dim < 0 || axis_side_dim(&map->operands[1], axis) < 0 ||
            axis_side_dim(&map->results[0], axis) >= 0)
            continue;
        summed = sym_mul(summed, size_of(map->operands[0].value, dim));
        contracts = true;
    }
    return contracts ? sym_mul(count_of(node_result(node)), summed) : sym_int(0);
}

/* Queries times keys, and scores times values; first the projections, where it has their weight. */
static Sym of_attention(const Node *node) {
    const Value *query = node->operands->value, *result = node_result(node);
    const Value *key = OPERAND(node, "key", "K", "k"), *past = OPERAND(node, "past_key", "past");
    const Value *weight = OPERAND(node, "weights", "weight");
    Sym length = size_of(key ? key : query, shown(key ? key : query)->rank == 5 ? 1 : -2);
    length = past ? sym_add(length, size_of(past, -2)) : length;
    Sym macs = sym_mul(sym_add(count_of(key ? query : result), count_of(result)), length);
    return weight ? sym_add(macs, sym_mul(count_of(query), size_of(weight, 1))) : macs;
}

/* Each weight matrix is used once for each step of each sequence. */
static Sym of_recurrent(const Node *node) {
    Sym weights = sym_int(0);
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *named = &node->args[i];
        bool is_list = named->arg.kind == ARG_LIST;
        if (!g_strv_contains((const char *const[]){"params", "w_ih", "w_hh", "W", "R", NULL},
                             named->name))
            continue;
        for (int j = 0; j < (is_list ? named->arg.list.count : 1); j++) {
            const Value *weight = arg_as_value(is_list ? &named->arg.list.items[j] : &named->arg);
            if (shown(weight)->rank != 1)
                weights = sym_add(weights, count_of(weight));
        }
    }
    return sym_mul(count_without(node->operands->value, -1), weights);
}

static Sym (*formula_of(const Node *node))(const Node *node) {
    switch (family_of(node)) {
    case FAMILY_CONVOLUTION:
    case FAMILY_TRANSPOSED_CONVOLUTION:
        return of_convolution;
    case FAMILY_MATMUL:
    case FAMILY_LINEAR:
        return of_product;
    case FAMILY_EINSUM:
        return of_einsum;
    case FAMILY_ATTENTION:
        return of_attention;
    case FAMILY_RECURRENT:
        return of_recurrent;
    default:
        return NULL;
    }
}

bool macs_apply_to(const Node *node) {
    return formula_of(node) != NULL;
}

Sym macs_of(const Node *node) {
    if (macs_apply_to(node))
        return node->operands && node->n_results ? formula_of(node)(node) : NULL;
    bool is_known = node->kind != NODE_OPERATOR || family_of(node) != FAMILY_NONE ||
                    node->n_bodies > 0 || runtime_is_control(node) || runtime_is_planned(node) ||
                    (!runtime_backend(node) && role_is_known(node));
    return is_known ? sym_int(0) : NULL;
}
