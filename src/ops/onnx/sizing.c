/* Where ONNX's operators hold sizes, and how to rewrite them. */
#include "ops/sizing.h"

#include "ir/tensor.h"
#include "ops/build.h"
#include "ops/create.h"

typedef struct {
    const char *op;
    SizingKind kind;
    const char *arg;
} Slot;

static const Slot *slot_of(const Node *node) {
    static const Slot slots[] = {
        {"onnx.Reshape", SIZING_RESHAPE, "shape"}, {"onnx.Expand", SIZING_EXPAND, "shape"},
        {"onnx.Tile", SIZING_EXPAND, "repeats"},   {"onnx.ConstantOfShape", SIZING_FILL, "input"},
        {"onnx.Slice", SIZING_PREFIX, "ends"},     {"onnx.Resize", SIZING_ECHO, "sizes"},
        {"onnx.Split", SIZING_PARTS, "split"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++)
        if (g_str_equal(node->op, slots[i].op))
            return arg_as_value(node_arg(node, slots[i].arg)) ? &slots[i] : NULL;
    return NULL;
}

/* Whether the operand holds exactly `count` known integers. */
static bool read_numbers(const Node *node, const char *name, int count, int64_t *numbers) {
    const Value *value = arg_as_value(node_arg(node, name));
    if (!value || !sym_is(type_element_count(value->type), count))
        return false;
    return arg_as_ints(node_arg(node, name), numbers, count) == count ||
           tensor_read_ints(value->type, value->storage, 0, (uint64_t)count, numbers, NULL);
}

/* The lowest axis of which a Slice takes a stated number of elements from the start. */
typedef struct {
    int axis; /* -1 if there is none */
    int index, count;
    int64_t ends[MAX_RANK];
} Prefix;

static Prefix find_prefix(const Node *node, int rank) {
    Prefix prefix = {.axis = -1};
    const Type *type = arg_as_value(node_arg(node, "ends"))->type;
    int64_t count, starts[MAX_RANK], axes[MAX_RANK], steps[MAX_RANK];
    if (type->dtype != DTYPE_INT64 || !sym_as_int(type_element_count(type), &count) || count < 1 ||
        count > rank)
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

static bool set_list(Node *node, const Slot *slot, int count, const Sym *sizes, GError **error) {
    Arg list;
    if (!build_shape(node, count, sizes, &list, error))
        return false;
    edit_set_arg(node, slot->arg, list);
    return true;
}

static bool set_prefix(Node *node, const Slot *slot, const Sym *wanted, GError **error) {
    Prefix prefix = find_prefix(node, node_result(node)->type->rank);
    Sym ends[MAX_RANK] = {NULL};
    for (int i = 0; i < prefix.count; i++)
        ends[i] = i == prefix.index ? wanted[prefix.axis] : sym_int(prefix.ends[i]);
    return set_list(node, slot, prefix.count, ends, error);
}

static bool set_parts(Node *node, const Slot *slot, const Sym *wanted, GError **error) {
    Sym sizes[MAX_RANK] = {NULL};
    if (node->n_results > MAX_RANK)
        return decline(error, "it has more than %d parts", MAX_RANK);
    for (int i = 0; i < node->n_results; i++)
        sizes[i] = wanted[split_axis(node, node_result(node)->type->rank)];
    return set_list(node, slot, node->n_results, sizes, error);
}

static Sizing classify(const Node *node) {
    const Slot *slot = slot_of(node);
    if (!slot || (slot->kind == SIZING_ECHO && node_arg(node, "axes")))
        return (Sizing){SIZING_NONE};
    Value *operand = slot->kind == SIZING_FILL ? NULL : node->operands->value;
    int axis = slot->kind == SIZING_PREFIX  ? find_prefix(node, operand->type->rank).axis
               : slot->kind == SIZING_PARTS ? split_axis(node, operand->type->rank)
                                            : 0;
    return axis < 0 ? (Sizing){SIZING_NONE} : (Sizing){slot->kind, operand, axis};
}

static bool set(Node *node, const Sym *wanted, const Sym *had, GError **error) {
    const Slot *slot = slot_of(node);
    if (slot->kind == SIZING_PREFIX)
        return set_prefix(node, slot, wanted, error);
    if (slot->kind == SIZING_PARTS)
        return set_parts(node, slot, wanted, error);
    int rank = node_result(node)->type->rank;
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
