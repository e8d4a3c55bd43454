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

/* The one axis of which it takes a stated number of elements from the start, or -1. */
static int prefix_axis(const Node *node, int rank) {
    int64_t start, end, axis = 0, step = 1;
    if (!read_numbers(node, "starts", 1, &start) || !read_numbers(node, "ends", 1, &end) ||
        (!arg_is_none(node_arg(node, "axes")) && !read_numbers(node, "axes", 1, &axis)) ||
        (!arg_is_none(node_arg(node, "steps")) && !read_numbers(node, "steps", 1, &step)))
        return -1;
    bool is_prefix = start == 0 && step == 1 && end > 0 && end < INT32_MAX && axis >= -rank &&
                     axis < rank &&
                     arg_as_value(node_arg(node, "ends"))->type->dtype == DTYPE_INT64;
    return is_prefix ? (int)(axis < 0 ? axis + rank : axis) : -1;
}

static Sizing classify(const Node *node) {
    const Slot *slot = slot_of(node);
    if (!slot || (slot->kind == SIZING_ECHO && node_arg(node, "axes")))
        return (Sizing){SIZING_NONE};
    Value *operand = slot->kind == SIZING_FILL ? NULL : node->operands->value;
    int axis = slot->kind == SIZING_PREFIX ? prefix_axis(node, operand->type->rank) : 0;
    return axis < 0 ? (Sizing){SIZING_NONE} : (Sizing){slot->kind, operand, axis};
}

static bool set(Node *node, const Sym *wanted, const Sym *had, GError **error) {
    const Slot *slot = slot_of(node);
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
    Arg shape;
    if (slot->kind == SIZING_PREFIX ? !build_size(node, wanted[classify(node).axis], &shape, error)
                                    : !build_shape(node, rank, sizes, &shape, error))
        return false;
    edit_set_arg(node, slot->arg, shape);
    return true;
}

static Value *expand(Node *before, Value *value, Arg shape, GError **error) {
    return CREATE(before, error, "onnx.Expand", {"input", arg_value(value)}, {"shape", shape});
}

const SizingTable onnx_sizing = {classify, set, expand};
