/* Where ONNX's operators hold sizes, and how to rewrite them. */
#include "ops/sizing.h"

#include "ops/create.h"
#include "ops/onnx/rules/rules.h"

typedef struct {
    void (*rule)(Site *site);
    SizingKind kind;
    const char *arg;
} SizeArg;

/* Older opsets have Slice's and Split's numbers in attributes. */
static bool is_attribute(const Node *node, const char *name) {
    const Arg *arg = node_arg(node, name);
    return arg && arg->kind == ARG_LIST;
}

static const SizeArg *slot_of(const Node *node) {
    static const SizeArg slots[] = {
        {onnx_infer_reshape, SIZING_RESHAPE, "shape"},
        {onnx_infer_expand, SIZING_EXPAND, "shape"},
        {onnx_infer_tile, SIZING_EXPAND, "repeats"},
        {onnx_infer_constant_of_shape, SIZING_FILL, "input"},
        {onnx_infer_slice, SIZING_PREFIX, "ends"},
        {onnx_infer_resize, SIZING_ECHO, "sizes"},
        {onnx_infer_split, SIZING_PARTS, "split"},
        {onnx_infer_unpool, SIZING_ECHO, "output_shape"},
        {onnx_infer_affine_grid, SIZING_FILL, "size"},
    };
    for (const SizeArg *slot = slots; slot < slots + G_N_ELEMENTS(slots); slot++) {
        if (!HAS_RULE(node, slot->rule))
            continue;
        bool takes_attribute = slot->kind == SIZING_PREFIX || slot->kind == SIZING_PARTS;
        return arg_as_value(node_arg(node, slot->arg)) ||
                       (takes_attribute && is_attribute(node, slot->arg))
                   ? slot
                   : NULL;
    }
    return NULL;
}

/* Whether the operand holds exactly `count` known integers. */
static bool read_numbers(const Node *node, const char *name, int count, int64_t *numbers) {
    Sym items[MAX_RANK];
    bool is_known = sizing_read(node_arg(node, name), items, MAX_RANK) == count;
    for (int i = 0; is_known && i < count; i++)
        is_known = sym_as_int(items[i], &numbers[i]);
    return is_known;
}

/* The lowest axis of which a Slice takes a stated number of elements from the start. */
typedef struct {
    int axis; /* -1 if there is none */
    int index, count;
    int64_t ends[MAX_RANK];
} Prefix;

static int64_t count_ends(const Node *node) {
    const Arg *ends = node_arg(node, "ends");
    if (ends->kind == ARG_LIST)
        return ends->list.count;
    const Type *type = arg_as_value(ends)->type;
    int64_t count;
    return type->dtype == DTYPE_INT64 && sym_as_int(type_element_count(type), &count) ? count : 0;
}

static Prefix find_prefix(const Node *node, int rank) {
    Prefix prefix = {.axis = -1};
    int64_t count = count_ends(node), starts[MAX_RANK], axes[MAX_RANK], steps[MAX_RANK];
    if (count < 1 || count > rank)
        return prefix;
    prefix.count = (int)count;
    for (int i = 0; i < prefix.count; i++) {
        axes[i] = i;
        steps[i] = 1;
    }
    if (!read_numbers(node, "starts", prefix.count, starts) ||
        !read_numbers(node, "ends", prefix.count, prefix.ends) ||
        (!arg_is_none(node_arg(node, "axes")) && !read_numbers(node, "axes", prefix.count, axes)) ||
        (!arg_is_none(node_arg(node, "steps")) &&
         !read_numbers(node, "steps", prefix.count, steps)))
        return prefix;
    for (int i = 0; i < prefix.count; i++) {
        int64_t axis = axes[i] < 0 ? axes[i] + rank : axes[i];
        if (starts[i] == 0 && steps[i] == 1 && prefix.ends[i] > 0 && prefix.ends[i] < INT32_MAX &&
            axis >= 0 && axis < (prefix.axis < 0 ? rank : prefix.axis)) {
            prefix.axis = (int)axis;
            prefix.index = i;
        }
    }
    return prefix;
}

static int split_axis(const Node *node, int rank) {
    int64_t axis = 0;
    arg_as_int(node_arg(node, "axis"), &axis);
    return axis < -rank || axis >= rank ? -1 : (int)(axis < 0 ? axis + rank : axis);
}

static bool set_list(Node *node, const SizeArg *slot, int count, const Sym *sizes, GError **error) {
    Arg list;
    if (!build_shape(node, count, sizes, &list, error))
        return false;
    edit_set_arg(node, slot->arg, list);
    return true;
}

/* An attribute holds no symbol, but can reach to the end. */
static bool open_end(Node *node, const Prefix *prefix, Sym wanted, GError **error) {
    const Ranges *ranges = graph_ranges(node->graph);
    int64_t whole, taken;
    if (!range_example(ranges, node->operands->value->type->sizes[prefix->axis], &whole) ||
        !range_example(ranges, wanted, &taken) || taken != whole)
        return decline(error, "in this opset its ends can only be numbers");
    Arg ends[MAX_RANK];
    for (int i = 0; i < prefix->count; i++)
        ends[i] = arg_int(i == prefix->index ? INT64_MAX : prefix->ends[i]);
    edit_set_arg(node, "ends", arg_list(prefix->count, ends));
    return true;
}

static bool set_prefix(Node *node, const SizeArg *slot, const Sym *wanted, GError **error) {
    Prefix prefix = find_prefix(node, node_result(node)->type->rank);
    if (is_attribute(node, slot->arg))
        return open_end(node, &prefix, wanted[prefix.axis], error);
    Sym ends[MAX_RANK] = {NULL};
    for (int i = 0; i < prefix.count; i++)
        ends[i] = i == prefix.index ? wanted[prefix.axis] : sym_int(prefix.ends[i]);
    return set_list(node, slot, prefix.count, ends, error);
}

static bool set_parts(Node *node, const SizeArg *slot, const Sym *wanted, GError **error) {
    /* Without the attribute, the parts are equal. */
    for (int i = 0; i < node->n_args; i++) {
        if (node->args[i].arg.kind == ARG_LIST && g_str_equal(node->args[i].name, slot->arg)) {
            edit_remove_arg(node, i);
            return true;
        }
    }
    Sym sizes[MAX_RANK] = {NULL};
    if (node->n_results > MAX_RANK)
        return decline(error, "it has more than %d parts", MAX_RANK);
    for (int i = 0; i < node->n_results; i++)
        sizes[i] = wanted[split_axis(node, node_result(node)->type->rank)];
    return set_list(node, slot, node->n_results, sizes, error);
}

/* A Resize may state only some of its dims. */
static bool set_listed_axes(Node *node, const SizeArg *slot, const Sym *wanted, GError **error) {
    int64_t axes[MAX_RANK];
    Sym sizes[MAX_RANK] = {NULL};
    int rank = node_result(node)->type->rank,
        count = arg_as_ints(node_arg(node, "axes"), axes, MAX_RANK);
    for (int i = 0; i < count; i++) {
        if (axes[i] < -rank || axes[i] >= rank)
            return decline(error, "its axes do not fit its result");
        sizes[i] = wanted[axes[i] < 0 ? axes[i] + rank : axes[i]];
    }
    return count > 0 ? set_list(node, slot, count, sizes, error)
                     : decline(error, "its axes are not known");
}

/* It states the image's sizes. The grid has no channels, and coordinates in its last dim. */
static bool set_affine_grid(Node *node, const SizeArg *slot, const Sym *wanted, GError **error) {
    int rank = node_result(node)->type->rank;
    Sym sizes[MAX_RANK] = {wanted[0], sym_int(1)};
    for (int i = 2; i < rank; i++)
        sizes[i] = wanted[i - 1];
    return set_list(node, slot, rank, sizes, error);
}

/* Such a Resize is left to inference: its result's sizes are not the ones that it states. */
static bool keeps_aspect_ratio(const Node *node) {
    const Arg *policy = node_arg(node, "keep_aspect_ratio_policy");
    return policy && policy->kind == ARG_STRING && !g_str_equal(policy->text, "stretch");
}

static Sizing classify(const Node *node) {
    const SizeArg *slot = slot_of(node);
    if (!slot || !node->operands || keeps_aspect_ratio(node))
        return (Sizing){SIZING_NONE};
    Value *operand = slot->kind == SIZING_FILL ? NULL : node->operands->value;
    int axis = slot->kind == SIZING_PREFIX  ? find_prefix(node, operand->type->rank).axis
               : slot->kind == SIZING_PARTS ? split_axis(node, operand->type->rank)
                                            : 0;
    return axis < 0 ? (Sizing){SIZING_NONE} : (Sizing){slot->kind, operand, axis};
}

static bool set(Node *node, const Sym *wanted, const Sym *had, GError **error) {
    const SizeArg *slot = slot_of(node);
    if (slot->kind == SIZING_PREFIX)
        return set_prefix(node, slot, wanted, error);
    if (slot->kind == SIZING_PARTS)
        return set_parts(node, slot, wanted, error);
    if (slot->kind == SIZING_ECHO && node_arg(node, "axes"))
        return set_listed_axes(node, slot, wanted, error);
    if (slot->rule == onnx_infer_affine_grid)
        return set_affine_grid(node, slot, wanted, error);
    int rank = node_result(node)->type->rank;
    if (rank < 0)
        return decline(error, "its result's rank is only assumed");
    int open = slot->kind == SIZING_RESHAPE ? sizing_dim_to_leave_open(node, wanted) : -1;
    bool tiles = g_str_equal(slot->arg, "repeats");
    int64_t repeats[MAX_RANK];
    if (tiles && !read_numbers(node, slot->arg, rank, repeats))
        return decline(error, "its repeats are not known");
    Sym sizes[MAX_RANK];
    for (int i = 0; i < rank; i++)
        sizes[i] = tiles ? sym_int(repeats[i]) : wanted[i];
    if (open >= 0)
        sizes[open] = sym_int(-1);
    if (tiles && !sizing_scale_counts(rank, sizes, wanted, had))
        return decline(error, "its repeats do not fit its result");
    return set_list(node, slot, rank, sizes, error);
}

static Value *expand(Node *before, Value *value, Arg shape, GError **error) {
    return CREATE(before, error, "onnx.Expand", {"input", arg_value(value)}, {"shape", shape});
}

const SizingTable onnx_sizing = {classify, set, expand};
