/* Where ATen's operators hold sizes, and how to rewrite them. */
#include "ops/sizing.h"

#include "ops/aten/rules/rules.h"
#include "ops/create.h"

typedef struct SizeArg SizeArg;
typedef bool (*Setter)(Node *node, const SizeArg *slot, const Sym *wanted, const Sym *had,
                       GError **error);

struct SizeArg {
    void (*rule)(Op *op);
    SizingKind kind;
    const char *arg;
    Setter set;
};

static Value *operand_of(const Node *node) {
    return node->operands ? node->operands->value : NULL;
}

static int axis_of(const Node *node) {
    int64_t axis = 0;
    int rank = operand_of(node) ? operand_of(node)->type->rank : 0;
    arg_as_int(schema_arg(node, "dim"), &axis);
    return axis < -rank || axis >= rank ? -1 : (int)(axis < 0 ? axis + rank : axis);
}

static bool set_size(Node *node, const char *name, Sym size, GError **error) {
    Arg arg;
    if (!build_size(node, size, &arg, error))
        return false;
    edit_set_arg(node, name, arg);
    return true;
}

/* Items whose size is NULL stay as they are. */
static bool set_items(Node *node, const char *name, int count, const Sym *sizes, GError **error) {
    const Arg *list = node_arg(node, name);
    Arg items[MAX_RANK];
    if (!list || list->kind != ARG_LIST || list->list.count != count || count > MAX_RANK)
        return decline(error, "its argument %s does not fit its result", name);
    for (int i = 0; i < count; i++) {
        items[i] = list->list.items[i];
        if (sizes[i] && arg_as_sym(&items[i]) != sizes[i] &&
            !build_size(node, sizes[i], &items[i], error))
            return false;
    }
    edit_set_arg(node, name, arg_list(count, items));
    return true;
}

/* unflatten states only the dims that it makes. */
static bool set_reshape(Node *node, const SizeArg *slot, const Sym *wanted,
                        G_GNUC_UNUSED const Sym *had, GError **error) {
    Sym sizes[MAX_RANK];
    int first = node_arg(node, "dim") ? axis_of(node) : 0;
    int count = arg_as_syms(node_arg(node, slot->arg), sizes, MAX_RANK);
    if (first < 0 || count < 0 || first + count > node_result(node)->type->rank)
        return decline(error, "its argument %s does not fit its result", slot->arg);
    int open = sizing_dim_to_leave_open(node, wanted) - first;
    if (open >= 0 && open < count && sizes[open] == wanted[first + open])
        open = -1;
    for (int i = 0; i < count; i++)
        open = sym_is(sizes[i], -1) ? i : open;
    for (int i = 0; i < count; i++)
        sizes[i] = i == open ? sym_int(-1) : wanted[first + i];
    return set_items(node, slot->arg, count, sizes, error);
}

static bool set_changed(Node *node, const SizeArg *slot, const Sym *wanted, const Sym *had,
                        GError **error) {
    Sym sizes[MAX_RANK];
    int rank = node_result(node)->type->rank,
        count = arg_as_syms(node_arg(node, slot->arg), sizes, MAX_RANK);
    for (int i = 0; i < rank; i++)
        sizes[i] = wanted[i] == had[i] || (i < count && sym_is(sizes[i], -1)) ? NULL : wanted[i];
    return set_items(node, slot->arg, rank, sizes, error);
}

/* Each count grows as its dim does. */
static bool set_counts(Node *node, const SizeArg *slot, const Sym *wanted, const Sym *had,
                       GError **error) {
    Sym counts[MAX_RANK];
    int count = arg_as_syms(node_arg(node, slot->arg), counts, MAX_RANK);
    if (count != node_result(node)->type->rank || !sizing_scale_counts(count, counts, wanted, had))
        return decline(error, "its argument %s does not fit its result", slot->arg);
    return set_items(node, slot->arg, count, counts, error);
}

static bool set_length(Node *node, const SizeArg *slot, const Sym *wanted,
                       G_GNUC_UNUSED const Sym *had, GError **error) {
    return set_size(node, slot->arg, wanted[slot->kind == SIZING_PREFIX ? axis_of(node) : 0],
                    error);
}

/* Dims of size 1 keep their strides, which are what such a call is there to set. */
static bool set_strided(Node *node, const SizeArg *slot, const Sym *wanted,
                        G_GNUC_UNUSED const Sym *had, GError **error) {
    const Type *old = node_result(node)->type;
    const Ranges *ranges = graph_ranges(node->graph);
    int order[MAX_RANK];
    if (!type_dim_order(old, ranges, order))
        return decline(error, "its strides leave no dim order");
    Type dense = *type_with_order(type_tensor(old->dtype, old->rank, wanted), order, ranges);
    for (int i = 0; i < old->rank; i++)
        dense.strides[i] = sym_is(wanted[i], 1) ? NULL : dense.strides[i];
    return set_items(node, "size", old->rank, wanted, error) &&
           set_items(node, slot->arg, old->rank, dense.strides, error);
}

static bool set_group_norm(Node *node, G_GNUC_UNUSED const SizeArg *slot, const Sym *wanted,
                           G_GNUC_UNUSED const Sym *had, GError **error) {
    int rank = node_result(node)->type->rank;
    return rank >= 2 && set_size(node, "N", wanted[0], error) &&
           set_size(node, "HxW", sym_product(rank - 2, wanted + 2), error);
}

static bool drop_asserted_sizes(Node *node, const SizeArg *slot, G_GNUC_UNUSED const Sym *wanted,
                                G_GNUC_UNUSED const Sym *had, G_GNUC_UNUSED GError **error) {
    edit_set_arg(node, slot->arg, arg_none());
    if (node_arg(node, "stride"))
        edit_set_arg(node, "stride", arg_none());
    return true;
}

static bool drop_output_size(Node *node, G_GNUC_UNUSED const SizeArg *slot,
                             G_GNUC_UNUSED const Sym *wanted, G_GNUC_UNUSED const Sym *had,
                             G_GNUC_UNUSED GError **error) {
    edit_set_arg(node, "output_size", arg_none());
    return true;
}

static bool set_parts(Node *node, const SizeArg *slot, const Sym *wanted,
                      G_GNUC_UNUSED const Sym *had, GError **error) {
    Arg size;
    if (!build_size(node, wanted[axis_of(node)], &size, error))
        return false;
    g_autofree Arg *items = g_new(Arg, node->n_results);
    for (int i = 0; i < node->n_results; i++)
        items[i] = size;
    bool is_list = node_arg(node, slot->arg)->kind == ARG_LIST;
    edit_set_arg(node, slot->arg, is_list ? arg_list(node->n_results, items) : size);
    return true;
}

static bool set_eye(Node *node, const SizeArg *slot, const Sym *wanted,
                    G_GNUC_UNUSED const Sym *had, GError **error) {
    bool has_columns = node_arg(node, "m") != NULL;
    if (node_result(node)->type->rank != 2 || (!has_columns && wanted[0] != wanted[1]))
        return decline(error, "it is square");
    return set_size(node, slot->arg, wanted[0], error) &&
           (!has_columns || set_size(node, "m", wanted[1], error));
}

/* It states the image's sizes. The grid has no channels, and coordinates in its last dim. */
static bool set_affine_grid(Node *node, const SizeArg *slot, const Sym *wanted,
                            G_GNUC_UNUSED const Sym *had, GError **error) {
    int rank = node_result(node)->type->rank;
    Sym sizes[MAX_RANK] = {wanted[0]};
    for (int i = 2; i < rank; i++)
        sizes[i] = wanted[i - 1];
    return set_items(node, slot->arg, rank, sizes, error);
}

/* Operators that share a rule state their sizes alike. The first whose argument is given holds. */
static const SizeArg slots[] = {
    {aten_infer_reshape, SIZING_RESHAPE, "size", set_reshape},
    {aten_infer_reshape, SIZING_RESHAPE, "shape", set_reshape},
    {aten_infer_unflatten, SIZING_RESHAPE, "sizes", set_reshape},
    {aten_infer_expand, SIZING_EXPAND, "size", set_changed},
    {aten_infer_repeat, SIZING_EXPAND, "repeats", set_counts},
    {aten_infer_repeat, SIZING_EXPAND, "dims", set_counts},
    {aten_infer_arange, SIZING_FILL, "end", set_length},
    {aten_infer_eye, SIZING_FILL, "n", set_eye},
    {aten_infer_affine_grid, SIZING_FILL, "size", set_affine_grid},
    {aten_infer_sized, SIZING_FILL, "stride", set_strided},
    {aten_infer_sized, SIZING_FILL, "size", set_changed},
    {aten_infer_new, SIZING_FILL, "stride", set_strided},
    {aten_infer_new, SIZING_FILL, "size", set_changed},
    {aten_infer_full, SIZING_FILL, "size", set_changed},
    {aten_infer_split, SIZING_PARTS, "split_size", set_parts},
    {aten_infer_split, SIZING_PARTS, "split_sizes", set_parts},
    {aten_infer_repeat_interleave, SIZING_INTERLEAVE, "repeats", drop_output_size},
    {aten_infer_slice, SIZING_PREFIX, "end", set_length},
    {aten_infer_narrow, SIZING_PREFIX, "length", set_length},
    {aten_infer_as_strided, SIZING_ECHO, "stride", set_strided},
    {aten_infer_group_norm, SIZING_ECHO, "N", set_group_norm},
    {aten_infer_assert_metadata, SIZING_ECHO, "size", drop_asserted_sizes},
};

static const SizeArg *slot_of(const Node *node) {
    AnyRule rule = record_of(node)->rule;
    for (const SizeArg *slot = slots; slot < slots + G_N_ELEMENTS(slots); slot++)
        if (rule == (AnyRule)slot->rule && !arg_is_none(node_arg(node, slot->arg)))
            return slot;
    return NULL;
}

static bool is_absent_or(const Node *node, const char *name, int64_t number) {
    return arg_is_none(node_arg(node, name)) || sym_is(arg_as_sym(node_arg(node, name)), number);
}

/* A stated count of elements from 0, one apart; `x[:]` and `x[:-1]` state none. */
static bool states_length(const Node *node, const SizeArg *slot) {
    const Arg *length = node_arg(node, slot->arg);
    return length->kind == ARG_INT && length->integer > 0 && length->integer < INT32_MAX &&
           is_absent_or(node, "start", 0) && is_absent_or(node, "step", 1) &&
           (slot->kind == SIZING_FILL || axis_of(node) >= 0);
}

/* Core ATen spells an instance norm as a batch norm in training, on a batch of 1. */
static bool feeds_instance_norm(const Node *node) {
    const Value *result = node_result(node);
    if (!result || result->n_uses != 1 || result->type->rank < 3 ||
        !sym_is(result->type->sizes[0], 1))
        return false;
    FOR_EACH_USE(use, result)
        if (family_of(use->node) == FAMILY_BATCH_NORM &&
            !schema_param(schema_of(use->node), "running_mean"))
            return true;
    return false;
}

static Sizing classify(const Node *node) {
    const SizeArg *slot = slot_of(node);
    if (!slot || (slot->set == set_length && !states_length(node, slot)))
        return (Sizing){SIZING_NONE};
    /* Counts in a tensor leave the size to the data, unless it is stated. */
    if (slot->kind == SIZING_INTERLEAVE &&
        schema_param(schema_of(node), slot->arg)->type != PARAM_INT)
        return (Sizing){SIZING_NONE};
    Value *operand = slot->kind == SIZING_FILL ? NULL : operand_of(node);
    return (Sizing){slot->kind,
                    operand,
                    axis_of(node),
                    .has_hint = slot->kind == SIZING_INTERLEAVE &&
                                !arg_is_none(node_arg(node, "output_size")),
                    .folds_batch = slot->kind == SIZING_RESHAPE && feeds_instance_norm(node),
                    .tiles_vector = slot->set == set_counts && operand && operand->type->rank == 1};
}

static bool set(Node *node, const Sym *wanted, const Sym *had, GError **error) {
    const SizeArg *slot = slot_of(node);
    return slot->set(node, slot, wanted, had, error);
}

static Value *expand(Node *before, Value *value, Arg shape, GError **error) {
    bool is_edge = before->graph->dialect == &edge_dialect;
    return CREATE(before, error,
                  is_edge ? EDGE_PREFIX "aten.expand_copy.default" : "aten.expand.default",
                  {"self", arg_value(value)}, {"size", shape});
}

const SizingTable aten_sizing = {classify, set, expand};
