/* Foresees, node by node, the orders that ExecuTorch's exporter will record. */
#include "analysis/layout/strides.h"
#include "base/intern.h"
#include "ops/infer.h"
#include "ops/roles.h"
#include "ops/schema.h"
#include "target/executorch/lowering_state.h"

enum { BATCHED_RANK = 3, IMAGE_RANK = 4, LONGEST_VIEW_CHAIN = 8 };

static Value *first_tensor(const Node *node) {
    FOR_EACH_OPERAND(use, node)
        if (type_is_tensor(use->value->type))
            return use->value;
    return NULL;
}

static bool has_text(const Node *node, const char *name, const char *text) {
    return arg_text_is(schema_arg(node, name), text);
}

static bool is_contiguous(const Type *type, const Ranges *ranges) {
    return type_layout(type, ranges) == LAYOUT_CONTIGUOUS;
}

/* The decomposition, with what its arguments decide. Without one, the operator has no kernel or
 * traits. */
static Decomposition decomposition_of(const Node *node) {
    const Decomposition *listed = release_decomposition(release_of(node), node->op);

    if (!listed)
        return (Decomposition){0};
    if (!(listed->traits & LOWERS_PADS))
        return *listed;
    if (has_text(node, "mode", "reflect") || has_text(node, "mode", "replicate"))
        return *release_decomposition(release_of(node),
                                      intern_text("aten.reflection_pad2d.default"));
    if (has_text(node, "mode", "circular"))
        return (Decomposition){0};
    /* A window of even size needs more padding on one side, which is then a step of its own. */
    const Value *weight = arg_as_value(node_arg(node, "weight"));
    for (int i = 2; weight && i < weight->type->rank && has_text(node, "padding", "same"); i++)
        if (sym_is(sym_mod(weight->type->sizes[i], sym_int(2)), 0))
            return (Decomposition){NULL, LOWERS_FOLLOWS};
    return *listed;
}

static bool is_number(const Arg *arg) {
    const Value *value = arg_as_value(arg);

    if (value)
        return value->type->kind >= TYPE_INT && value->type->kind <= TYPE_FLOAT;
    return arg->kind == ARG_INT || arg->kind == ARG_FLOAT || arg->kind == ARG_BOOL;
}

/* The first argument that is a number where the operator takes a tensor, or NULL. */
static const NamedArg *number_for_tensor(const Node *node) {
    const Schema *schema = schema_of(node);

    for (int i = 0; schema && i < node->n_args; i++) {
        const Param *param =
            is_number(&node->args[i].arg) ? schema_param(schema, node->args[i].name) : NULL;

        if (param && param->type == PARAM_TENSOR)
            return &node->args[i];
    }
    return NULL;
}

bool lowering_adds_constant(const Node *node) {
    const NamedArg *number = number_for_tensor(node);

    return number && number->arg.kind != ARG_VALUE;
}

/* Whether PyTorch copies for a reshape or `contiguous`, which with other strides it would not. */
static bool lowering_copies_for_strides(const Node *node) {
    Decomposition decomposition = decomposition_of(node);
    const Value *self = first_tensor(node), *result = node_result(node);
    const Ranges *ranges = graph_ranges(node->graph);

    if (!self || !result || !type_has_strides(self->type) || !type_has_strides(result->type))
        return false;
    /* A view can be contiguous only if its base is. */
    if (decomposition.traits & LOWERS_RESHAPE)
        return !is_contiguous(self->type, ranges) && is_contiguous(result->type, ranges);
    return (decomposition.traits & LOWERS_OPTIONAL) && self->type->dtype == result->type->dtype &&
           !strides_agree(self->type, result->type, ranges);
}

/* Whether lowering removes the node, and hands its users the operand. */
static bool is_dropped(const Node *node, Decomposition decomposition) {
    const Value *self = first_tensor(node), *result = node_result(node);
    int64_t copy = 0;

    if (!self || !result ||
        !(decomposition.traits & (LOWERS_IDENTITY | LOWERS_SLICE | LOWERS_OPTIONAL)) ||
        !type_same_shape(self->type, result->type, graph_ranges(node->graph)))
        return false;
    if (decomposition.traits & LOWERS_SLICE)
        return type_is_static(self->type);
    arg_as_int(node_arg(node, "copy"), &copy);
    return !copy && !lowering_copies_for_strides(node);
}

bool lowering_is_ordering_copy(const Node *node) {
    Decomposition decomposition = decomposition_of(node);
    const Schema *schema = decomposition.traits & LOWERS_COPY ? schema_of(node) : NULL;

    return schema && !is_dropped(node, decomposition) &&
           (schema_param(schema, "memory_format") || schema_param(schema, "dim_order"));
}

static void visit_placeholder(Lowering *lowering, Value *value) {
    Release *release = lowering->target.runtime->release;
    bool early =
        release_has_habit(release, EXPORTER_NORMALIZES_WEIGHTS) && !lowering->target.is_decomposed;
    if (strides_need_repacking(value)) {
        /* The emitter repacks what is left, but only after all later orders have been inferred. */
        bool late =
            value->kind == VALUE_PARAMETER || value->transient || lowering->target.is_decomposed;
        lowering_set(lowering, value, NULL, late && !early ? value->type : NULL);
        return;
    }
    const Type *type = value->type;
    int order[MAX_RANK];
    bool is_copied = type_dim_order(type, value_ranges(value), order)
                         ? early && value_is_weight(value) && lowering_is_mislabelled(value)
                         : release_has_habit(release, EXPORTER_DROPS_ZERO_STRIDES);
    if (is_copied && type_layout(type, value_ranges(value)) == LAYOUT_CHANNELS_LAST &&
        order_channels_last(type->rank, order))
        type = type_with_order(type, order, value_ranges(value));
    else if (is_copied)
        type = NULL;
    lowering_set(lowering, value, type, type);
}

/* A body's inputs stand for the last operands of its owner. */
static bool bind_body(Lowering *lowering, const Node *owner, Graph *body) {
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    guint n_inputs = 0, n_bound = 0, n_reordered = 0;

    FOR_EACH_OPERAND(use, owner) {
        g_ptr_array_add(operands, use->value);
        n_reordered += lowering_is_reordered(lowering, use->value);
    }
    for (Node *node = body->first; node->kind == NODE_PLACEHOLDER; node = node->next)
        n_inputs++;
    guint position = operands->len - MIN(n_inputs, operands->len);
    for (Node *node = body->first; node->kind == NODE_PLACEHOLDER; node = node->next, position++) {
        Value *input = node_result(node);
        const Value *operand = position < operands->len ? operands->pdata[position] : NULL;

        if (input && operand && input->type->rank == operand->type->rank) {
            lowering_share(lowering, input, operand);
            n_bound += lowering_is_reordered(lowering, operand);
        } else if (input) {
            lowering_set(lowering, input, NULL, NULL);
        }
    }
    return n_bound == n_reordered;
}

/* Returns whether every operand that is not contiguous was followed into the bodies. */
static bool visit_bodies(Lowering *lowering, Node *node) {
    bool followed = true;

    for (int i = 0; i < node->n_results; i++)
        lowering_set(lowering, node->results[i], NULL, NULL);
    for (int b = 0; b < node->n_bodies; b++) {
        const Node *output = node->bodies[b]->output;
        int position = 0;

        followed = bind_body(lowering, node, node->bodies[b]) && followed;
        FOR_EACH_NODE(inner, node->bodies[b])
            if (inner->kind == NODE_OPERATOR)
                lowering_visit(lowering, inner);
        for (const Use *use = output->operands; use && position < node->n_results;
             use = use->next_operand) {
            Value *result = node->results[position++];

            if (lowering_is_reordered(lowering, use->value) &&
                result->type->rank == use->value->type->rank)
                lowering_share(lowering, result, use->value);
        }
    }
    return followed;
}

static const Type *traced_type(const Use *use, const void *lowering) {
    const Value *value = use->value;
    const Type *traced = lowering_get(lowering, value).traced;

    if (traced || !type_has_shape(value->type))
        return traced ? traced : value->type;
    return type_with_order(value->type, NULL, value_ranges(value));
}

static bool reads_as_in_pytorch(Lowering *lowering, const Node *node) {
    FOR_EACH_OPERAND(use, node)
        if (!strides_agree(use->value->type, traced_type(use, lowering), graph_ranges(node->graph)))
            return false;
    return true;
}

static void keep_stored_orders(Lowering *lowering, const Node *node) {
    for (int i = 0; i < node->n_results; i++)
        lowering_set(lowering, node->results[i], node->results[i]->type, node->results[i]->type);
}

static void follow_operands(Lowering *lowering, const Node *node) {
    if (reads_as_in_pytorch(lowering, node)) {
        keep_stored_orders(lowering, node);
        return;
    }
    g_autoptr(Inference) inference = infer_retyped(node, traced_type, lowering);

    for (int i = 0; i < node->n_results; i++) {
        const Type *type = inference->status == INFER_OK && (guint)i < inference->types->len
                               ? inference->types->pdata[i]
                               : node->results[i]->type;

        lowering_set(lowering, node->results[i], type, type);
    }
}

static void set_order(Lowering *lowering, Value *value, const int *order) {
    const Type *type = type_has_shape(value->type)
                           ? type_with_order(value->type, order, value_ranges(value))
                           : NULL;

    lowering_set(lowering, value, type, type);
}

/* Empty parts, which make PyTorch's result contiguous, are dropped first. */
static void follow_parts(Lowering *lowering, const Node *node) {
    Value *result = node_result(node);
    int order[MAX_RANK];

    if (!result)
        return;
    FOR_EACH_OPERAND(use, node) {
        const Type *type = traced_type(use, lowering);

        if (type_is_empty(type, value_ranges(result)) != TRUTH_ALWAYS &&
            !(strides_recorded_order(type, value_ranges(result), target_ties(&lowering->target),
                                     order) &&
              order_is_channels_last(type->rank, order)))
            return;
    }
    if (order_channels_last(result->type->rank, order))
        set_order(lowering, result, order);
}

/* As Tensor.dim_order has it, by which the exporter decides. */
static bool pytorch_calls_contiguous(const Type *type, const Ranges *ranges) {
    Geometry geometry;

    return !type_geometry(type, ranges, &geometry) ||
           (layout_is_contiguous(&geometry) && !layout_is_channels_last(&geometry));
}

static bool pytorch_calls_channels_last(const Type *type, const Ranges *ranges) {
    int order[MAX_RANK];
    Geometry geometry;

    return type_geometry(type, ranges, &geometry) &&
           (layout_is_channels_last(&geometry) ||
            (layout_dim_order(&geometry, order) && order_is_channels_last(type->rank, order)));
}

typedef enum { FORMAT_CONTIGUOUS, FORMAT_CHANNELS_LAST, FORMAT_NONE } Format;

static Format format_of_copy(const Lowering *lowering, const Node *node, const Value *self) {
    const Ranges *ranges = graph_ranges(node->graph);
    int64_t order[MAX_RANK];
    int count = arg_as_ints(node_arg(node, "dim_order"), order, MAX_RANK);

    if (count >= 0)
        return count == IMAGE_RANK && order[1] != 1 ? FORMAT_CHANNELS_LAST : FORMAT_CONTIGUOUS;
    if (has_text(node, "memory_format", "contiguous_format"))
        return FORMAT_CONTIGUOUS;
    if (has_text(node, "memory_format", "channels_last"))
        return FORMAT_CHANNELS_LAST;
    if (has_text(node, "memory_format", "channels_last_3d"))
        return FORMAT_NONE;
    /* The order is written into the copy before constants are repacked. */
    const Type *type = value_is_weight(self) ? self->type : lowering_get(lowering, self).traced;
    int recorded[MAX_RANK];
    if (!type || pytorch_calls_contiguous(type, ranges) ||
        (type_dim_order(type, ranges, recorded) && order_is_contiguous(type->rank, recorded)))
        return FORMAT_CONTIGUOUS;
    return type->rank == IMAGE_RANK && pytorch_calls_channels_last(type, ranges)
               ? FORMAT_CHANNELS_LAST
               : FORMAT_NONE;
}

static void judge(Lowering *lowering, KernelCall *call, Decomposition decomposition) {
    const char *op = call->node->op;
    g_autofree char *subject =
        decomposition.kernel
            ? g_strdup_printf("%s will run as %s, which", op, decomposition.kernel->op)
        : decomposition.traits & LOWERS_VIEW ? g_strdup_printf("%s will move no bytes, and so", op)
                                             : g_strdup(op);

    lowering_add_results(lowering, call);
    lowering_judge(lowering, call, subject);
}

static void visit_copy(Lowering *lowering, Node *node, Decomposition decomposition) {
    Value *self = first_tensor(node), *result = node_result(node);
    int order[MAX_RANK];

    if (!self || !result || result->type->rank == RANK_UNKNOWN)
        return;
    Format format = format_of_copy(lowering, node, self);
    if (format == FORMAT_NONE) {
        lowering_set(lowering, result, result->type, result->type);
        lowering_report(
            lowering, node, HAZARD_RAISES, result,
            "%s can be lowered only if it makes a contiguous tensor, or a channels-last "
            "one of rank 4, but ",
            node->op);
    } else if (format == FORMAT_CHANNELS_LAST && order_channels_last(result->type->rank, order)) {
        KernelCall call = lowering_begin_call(lowering, node, decomposition.kernel);

        set_order(lowering, result, order);
        judge(lowering, &call, decomposition);
    }
}

static void restore_orders(Lowering *lowering, const Node *node) {
    int order[MAX_RANK];

    for (int i = 0; i < node->n_results; i++) {
        Value *result = node->results[i];

        if (type_dim_order(result->type, value_ranges(result), order) &&
            !order_is_contiguous(result->type->rank, order) &&
            pytorch_calls_channels_last(result->type, value_ranges(result)) &&
            order_channels_last(result->type->rank, order))
            set_order(lowering, result, order);
    }
}

/* The copy that restores an order refuses one that it cannot name. */
static void judge_restored(Lowering *lowering, const Node *node) {
    const Kernel *copy = release_kernel(release_of(node), "dim_order_ops._clone_dim_order.out");
    KernelCall call = lowering_begin_call(lowering, node, copy);

    judge(lowering, &call, (Decomposition){copy, 0});
}

static bool is_repaired(const Lowering *lowering, const Value *value, Decomposition decomposition) {
    const Type *traced = lowering_get(lowering, value).traced;
    int order[MAX_RANK];
    if (!traced || !type_dim_order(traced, value_ranges(value), order) ||
        pytorch_calls_contiguous(traced, value_ranges(value)))
        return false;
    if (decomposition.traits & LOWERS_REDUCES)
        return order_is_channels_last(traced->rank, order);
    /* With the last dim outermost, the others can be folded into one by a view. */
    if (decomposition.traits & LOWERS_BATCHED)
        return traced->rank >= BATCHED_RANK && order[0] != traced->rank - 1;
    return decomposition.traits & LOWERS_REPAIRED;
}

static void add_hidden_operand(KernelCall *call, const Type *type) {
    Operand operand = {.param = &call->kernel->params[0], .type = type};

    order_contiguous(type->rank, operand.order);
    g_array_append_val(call->operands, operand);
}

static void judge_operator(Lowering *lowering, Node *node, Decomposition decomposition) {
    KernelCall call = lowering_begin_call(lowering, node, decomposition.kernel);
    Value *repaired = NULL;

    lowering_add_arguments(lowering, &call);
    for (guint i = 0; i < call.operands->len; i++) {
        Operand *operand = &g_array_index(call.operands, Operand, i);

        if (is_repaired(lowering, operand->value, decomposition)) {
            repaired = repaired ? repaired : operand->value;
            order_contiguous(operand->type->rank, operand->order);
        }
    }
    if (decomposition.kernel && ((decomposition.traits & LOWERS_SCALAR) || number_for_tensor(node)))
        add_hidden_operand(&call, type_tensor(DTYPE_UNKNOWN, 0, NULL));
    if (decomposition.kernel && (decomposition.traits & LOWERS_MIXES) && call.operands->len)
        add_hidden_operand(&call, g_array_index(call.operands, Operand, 0).type);
    judge(lowering, &call, decomposition);
    if (repaired && !lowering_hazard(lowering, node))
        lowering_report(lowering, node, HAZARD_REPAIRED, repaired,
                        "The exporter will put a contiguous copy before %s, as ", node->op);
}

/* Lowering makes such an operand contiguous, and keeps the strides that were meant for it. */
static void judge_storage_reader(Lowering *lowering, Node *node) {
    Value *self = first_tensor(node);
    Layout layout = self ? type_layout(self->type, value_ranges(self)) : LAYOUT_UNKNOWN;

    if (layout != LAYOUT_UNKNOWN && layout != LAYOUT_CONTIGUOUS)
        lowering_report(
            lowering, node, HAZARD_MISREAD, self,
            "%s reads its operand's storage, which is %s in PyTorch, but on the device ", node->op,
            layout_name(layout));
}

/* Each new state is copied into its buffer or input at the end. */
static void visit_output(Lowering *lowering, Node *output) {
    const Kernel *copy = release_kernel(release_of(output), "aten.copy_.default");

    for (int i = 0; i < output->n_args && !lowering_hazard(lowering, output); i++) {
        if (output->args[i].role != ROLE_WRITE_BACK)
            continue;
        KernelCall call = lowering_begin_call(lowering, output, copy);

        lowering_add_operand(lowering, &call, &copy->params[0], output->args[i].target, true);
        lowering_add_operand(lowering, &call, &copy->params[1], arg_as_value(&output->args[i].arg),
                             false);
        lowering_judge(lowering, &call, "The write-back will run as aten.copy_.default, which");
    }
}

/* A view that the graph returns stays a copy. Views of views are first pointed at their base. */
static bool is_returned(const Node *view, int depth) {
    for (const Use *use = view->n_results ? view->results[0]->first_use : NULL; use;
         use = use->next) {
        Decomposition decomposition = decomposition_of(use->node);
        if (use->node->kind == NODE_OUTPUT)
            return true;
        if (depth < LONGEST_VIEW_CHAIN &&
            ((decomposition.traits & LOWERS_VIEW) || is_dropped(use->node, decomposition)) &&
            is_returned(use->node, depth + 1))
            return true;
    }
    return false;
}

static void visit_operator(Lowering *lowering, Node *node, Decomposition decomposition) {
    bool reordered = lowering_reads_reordered(lowering, node);

    if (reordered && (decomposition.traits & LOWERS_VIEW) &&
        !(decomposition.traits & LOWERS_RESTORES) && is_returned(node, 0))
        decomposition.kernel = release_kernel(release_of(node), "aten.view_copy.out");

    if (decomposition.traits & LOWERS_RESTORES)
        restore_orders(lowering, node);
    else if (reordered && (decomposition.traits & LOWERS_FOLLOWS) && role_concat(node, NULL, NULL))
        follow_parts(lowering, node);
    else if (reordered && (decomposition.traits & LOWERS_FOLLOWS))
        follow_operands(lowering, node);
    else if ((decomposition.traits & LOWERS_OWN) ||
             (!decomposition.kernel && lowering_is_opaque(node) &&
              reads_as_in_pytorch(lowering, node)))
        keep_stored_orders(lowering, node);

    if ((reordered || (decomposition.traits & LOWERS_OWN)) && !role_size_query(node, NULL) &&
        node->n_results &&
        !((decomposition.traits & LOWERS_RESHAPE) && lowering_copies_for_strides(node)))
        judge_operator(lowering, node, decomposition);
    else if (decomposition.traits & LOWERS_RESTORES)
        judge_restored(lowering, node);
    else if (!reordered && decomposition.kernel &&
             kernel_param(decomposition.kernel, "storage_offset"))
        judge_storage_reader(lowering, node);
}

void prediction_visit(Lowering *lowering, Node *node) {
    if (node->kind == NODE_OUTPUT) {
        visit_output(lowering, node);
    } else if (node->kind == NODE_PLACEHOLDER) {
        if (!node->graph->owner && node_result(node))
            visit_placeholder(lowering, node_result(node));
    } else if (node->n_bodies) {
        if (!visit_bodies(lowering, node))
            judge_operator(lowering, node, (Decomposition){0});
    } else {
        Decomposition decomposition = decomposition_of(node);

        for (int i = 0; i < node->n_results; i++)
            lowering_set(lowering, node->results[i], NULL, NULL);
        if (is_dropped(node, decomposition))
            lowering_share(lowering, node_result(node), first_tensor(node));
        else if (decomposition.traits & LOWERS_COPY)
            visit_copy(lowering, node, decomposition);
        else
            visit_operator(lowering, node, decomposition);
    }
}
