#include "target/executorch/lowering_state.h"

#include "analysis/layout/strides.h"
#include "base/progress.h"
#include "ops/roles.h"
#include "ops/runtime.h"
#include "target/executorch/support.h"

Release *release_of(const Node *node) {
    return target_of(node->graph->program).runtime->release;
}

static bool exporter_of(const Value *value, ExporterHabit habit) {
    return release_has_habit(release_of(value->producer), habit);
}

Lowered lowering_get(const Lowering *lowering, const Value *value) {
    if (value->id >= lowering->values->len)
        return (Lowered){0};
    return g_array_index(lowering->values, Lowered, value->id);
}

static void put(Lowering *lowering, const Value *value, Lowered lowered) {
    if (value->id >= lowering->values->len) {
        if (!lowered.origin)
            return;
        g_array_set_size(lowering->values, value->id + 1);
    }
    g_array_index(lowering->values, Lowered, value->id) = lowered;
}

static const Type *if_reordered(const Type *type, const Ranges *ranges) {
    int order[MAX_RANK];

    return type && type_dim_order(type, ranges, order) && !order_is_contiguous(type->rank, order)
               ? type
               : NULL;
}

/* An activation explains an order better than the weight beside it. */
static Value *inherited_origin(const Lowering *lowering, const Node *node) {
    Value *origin = NULL;

    FOR_EACH_OPERAND(use, node) {
        Value *theirs = lowering_get(lowering, use->value).origin;

        if (theirs && (!origin || (value_is_weight(origin) && !value_is_weight(theirs))))
            origin = theirs;
    }
    return origin;
}

/* The type, with the order stated where the exporter reads another from its strides. */
static const Type *as_recorded(const Lowering *lowering, const Type *type, const Ranges *ranges) {
    if (!type || type->has_order || target_ties(&lowering->target) == TIES_BY_INDEX)
        return type;
    Type draft = *type;
    draft.has_order = strides_recorded_order(type, ranges, TIES_TO_CHANNELS_LAST, draft.order);
    return type_intern(&draft);
}

void lowering_set(Lowering *lowering, Value *value, const Type *recorded, const Type *traced) {
    Lowered lowered = {if_reordered(recorded, value_ranges(value)), NULL, NULL};

    lowered.traced =
        traced == recorded ? lowered.recorded : if_reordered(traced, value_ranges(value));
    lowered.recorded = as_recorded(lowering, lowered.recorded, value_ranges(value));
    if (lowered.recorded || lowered.traced) {
        lowered.origin = inherited_origin(lowering, value->producer);
        if (!lowered.origin)
            lowered.origin = value;
    }
    put(lowering, value, lowered);
}

void lowering_share(Lowering *lowering, const Value *value, const Value *source) {
    put(lowering, value, lowering_get(lowering, source));
}

bool lowering_misleads_users(const Lowering *lowering, const Value *value) {
    FOR_EACH_USE(use, value)
        if (lowering_goes_wrong(lowering, use->node))
            return true;
    return false;
}

bool lowering_is_reordered(const Lowering *lowering, const Value *value) {
    return lowering_get(lowering, value).origin != NULL;
}

bool lowering_reads_reordered(const Lowering *lowering, const Node *node) {
    FOR_EACH_OPERAND(use, node)
        if (lowering_is_reordered(lowering, use->value))
            return true;
    return false;
}

static Operand operand_of(const Lowering *lowering, Value *value) {
    const Type *recorded = lowering_get(lowering, value).recorded;
    Operand operand = {.value = value, .type = value->type};

    if (!recorded || recorded->rank != value->type->rank ||
        !type_dim_order(recorded, value_ranges(value), operand.order))
        order_contiguous(value->type->rank, operand.order);
    return operand;
}

KernelCall lowering_begin_call(Lowering *lowering, const Node *node, const Kernel *kernel) {
    g_array_set_size(lowering->operands, 0);
    return (KernelCall){node, kernel, kernel ? kernel->reads : READS_AS_CONTIGUOUS,
                        lowering->operands};
}

void lowering_add_operand(const Lowering *lowering, KernelCall *call, const KernelParam *param,
                          Value *value, bool is_result) {
    if (!value || !type_is_tensor(value->type) || value->type->rank == RANK_UNKNOWN)
        return;
    Operand operand = operand_of(lowering, value);

    operand.param = param;
    operand.is_result = is_result;
    g_array_append_val(call->operands, operand);
}

static bool is_dropped_part(const KernelCall *call, const Value *part) {
    return call->reads == READS_OUTER && !call->node->instruction && part &&
           type_is_empty(part->type, value_ranges(part)) == TRUTH_ALWAYS;
}

void lowering_add_arguments(const Lowering *lowering, KernelCall *call) {
    for (int i = 0; i < call->node->n_args; i++) {
        const NamedArg *named = &call->node->args[i];
        const KernelParam *param = call->kernel ? kernel_param(call->kernel, named->name) : NULL;

        /* A decomposition hands all of its tensors to the kernel. */
        if (call->kernel && !param)
            param = &call->kernel->params[0];
        if (named->arg.kind != ARG_LIST)
            lowering_add_operand(lowering, call, param, arg_as_value(&named->arg), false);
        for (int j = 0; named->arg.kind == ARG_LIST && j < named->arg.list.count; j++) {
            Value *item = arg_as_value(&named->arg.list.items[j]);

            if (!is_dropped_part(call, item))
                lowering_add_operand(lowering, call, param, item, false);
        }
    }
}

void lowering_add_results(const Lowering *lowering, KernelCall *call) {
    for (int i = 0; i < call->node->n_results; i++)
        lowering_add_operand(lowering, call,
                             call->kernel ? kernel_result_param(call->kernel, i) : NULL,
                             call->node->results[i], true);
}

static void hazard_free(void *data) {
    g_free(((Hazard *)data)->cause);
    g_free(data);
}

static void add_hazard(Lowering *lowering, const Node *node, HazardKind kind, Value *tensor,
                       const char *cause) {
    Hazard *hazard = g_new(Hazard, 1);
    Value *origin = lowering_get(lowering, tensor).origin;

    *hazard = (Hazard){kind, tensor, origin ? origin : tensor, g_strdup(cause)};
    g_hash_table_insert(lowering->hazards, (Node *)node, hazard);
}

void lowering_report(Lowering *lowering, const Node *node, HazardKind kind, Value *tensor,
                     const char *format, ...) {
    g_autoptr(GString) cause = g_string_new(NULL);
    Operand operand = operand_of(lowering, tensor);
    va_list arguments;

    va_start(arguments, format);
    g_string_append_vprintf(cause, format, arguments);
    va_end(arguments);
    operand.is_result = tensor->producer == node;
    operand_append(cause, &operand);
    add_hazard(lowering, node, kind, tensor, cause->str);
}

void lowering_judge(Lowering *lowering, const KernelCall *call, const char *subject) {
    g_autoptr(GString) cause = g_string_new(subject);
    const Operand *culprit = kernel_call_refused(call, g_string_append_c(cause, ' '));
    HazardKind kind = culprit ? HAZARD_REFUSED : HAZARD_MISREAD;

    if (!culprit)
        culprit = kernel_call_misread(call, cause);
    if (culprit && culprit->value)
        add_hazard(lowering, call->node, kind, culprit->value, cause->str);
}

/* A call whose arguments have no names does not fit the kernel that is known by its name. */
static const Kernel *kernel_of(const Node *node) {
    return node->n_args && node->args[0].role == ROLE_UNNAMED
               ? NULL
               : release_kernel(release_of(node), node->op);
}

/* XNNPACK works along the last dim in memory, which in channels-last is another. */
static bool holds_softmax(const Node *delegate) {
    if (delegate->n_bodies)
        FOR_EACH_NODE(inner, delegate->bodies[0])
            if (g_str_equal(inner->op, "xnnpack.Softmax"))
                return true;
    return false;
}

static void visit_instruction(Lowering *lowering, Node *node) {
    bool reordered = lowering_reads_reordered(lowering, node);

    for (int i = 0; i < node->n_results; i++) {
        lowering_set(lowering, node->results[i], node->results[i]->type, node->results[i]->type);
        reordered = reordered || lowering_is_reordered(lowering, node->results[i]);
    }
    if (!reordered || node->kind != NODE_OPERATOR || g_str_equal(node->op, OP_SCRATCH) ||
        (runtime_is_control(node) && !node->n_results))
        return;

    KernelCall call = lowering_begin_call(lowering, node, kernel_of(node));
    bool is_view = g_str_equal(node->op, OP_PLANNED_VIEW);

    if (runtime_is_control(node))
        call.reads = READS_FLAT;
    const Backend *backend = target_backend_of(node);
    /* A back end's own kernels get their tensors from a lowering that was written for them. */
    if (backend && backend->takes_channels_last && !holds_softmax(node))
        call.reads = runtime_is_delegate(node) ? READS_STANDARD : READS_ANY;
    lowering_add_arguments(lowering, &call);
    lowering_add_results(lowering, &call);
    lowering_judge(lowering, &call, is_view ? "A view moves no bytes, and so" : node->op);
}

/* No portable kernel will see the node, so only what enters the back end is judged. */
static void judge_for_backend(Lowering *lowering, const Node *node) {
    const Backend *backend = lowering->target.backend;
    const Hazard *hazard = lowering_hazard(lowering, node);
    if (hazard && hazard->kind == HAZARD_RAISES)
        return;
    g_hash_table_remove(lowering->hazards, node);
    if (!lowering_reads_reordered(lowering, node))
        return;
    KernelCall call = lowering_begin_call(lowering, node, NULL);
    call.reads = backend->takes_channels_last ? READS_STANDARD : READS_AS_CONTIGUOUS;
    FOR_EACH_OPERAND(use, node)
        if (!value_is_weight(use->value) &&
            !support_backend_takes(&lowering->target, use->value->producer))
            lowering_add_operand(lowering, &call, NULL, use->value, false);
    g_autofree char *subject =
        g_strdup_printf("%s will run in %s, which", node->op, backend->title);
    lowering_judge(lowering, &call, subject);
}

void lowering_visit(Lowering *lowering, Node *node) {
    g_hash_table_remove(lowering->hazards, node);
    lowering->target = target_of(node->graph->program);
    if (lowering->target.is_lowered)
        visit_instruction(lowering, node);
    else
        prediction_visit(lowering, node);
    if (support_backend_takes(&lowering->target, node))
        judge_for_backend(lowering, node);
}

Lowering *lowering_new(Model *model, GError **error) {
    g_autoptr(Lowering) lowering = g_new(Lowering, 1);

    lowering->values = g_array_new(false, true, sizeof(Lowered));
    lowering->hazards = g_hash_table_new_full(NULL, NULL, NULL, hazard_free);
    lowering->operands = g_array_sized_new(false, false, sizeof(Operand), 4);
    for (guint i = 0; i < model->programs->len; i++) {
        const Program *program = model_program(model, i);
        guint done = 0;

        if (!target_of(program).runtime->release)
            continue;
        FOR_EACH_NODE(node, program->graph) {
            if (!progress_report("Following dim orders", done++, program->graph->n_nodes, error))
                return NULL;
            lowering_visit(lowering, node);
        }
    }
    return g_steal_pointer(&lowering);
}

void lowering_free(Lowering *lowering) {
    if (!lowering)
        return;
    g_array_unref(lowering->values);
    g_hash_table_unref(lowering->hazards);
    g_array_unref(lowering->operands);
    g_free(lowering);
}

bool lowering_has_hazards(const Lowering *lowering) {
    return g_hash_table_size(lowering->hazards) > 0;
}

const Hazard *lowering_hazard(const Lowering *lowering, const Node *node) {
    return g_hash_table_lookup(lowering->hazards, node);
}

bool lowering_goes_wrong(const Lowering *lowering, const Node *node) {
    const Hazard *hazard = lowering_hazard(lowering, node);

    return hazard && hazard->kind != HAZARD_REPAIRED;
}

bool lowering_is_opaque(const Node *node) {
    Target target = target_of(node->graph->program);

    if (node->kind != NODE_OPERATOR || runtime_is_delegated(node->graph))
        return false;
    if (target.is_lowered)
        return !kernel_of(node) && !runtime_is_control(node) && !runtime_is_planned(node);
    if (target.will_lower && release_decomposition(target.runtime->release, node->op))
        return false;
    GridSampler sampler;
    return !role_is_known(node) || (role_grid_sampler(node, &sampler) && sampler.is_shader);
}

bool lowering_meets_zero_stride(const Value *placeholder) {
    Geometry geometry;
    int order[MAX_RANK];
    if (exporter_of(placeholder, EXPORTER_DROPS_ZERO_STRIDES) ||
        !type_geometry(placeholder->type, value_ranges(placeholder), &geometry) ||
        layout_dim_order(&geometry, order))
        return false;
    if (placeholder->kind == VALUE_PARAMETER)
        return placeholder->n_uses > 0;
    return !strides_need_repacking(placeholder);
}

bool lowering_is_mislabelled(const Value *placeholder) {
    const Type *type = placeholder->type;
    Layout layout = type_layout(type, value_ranges(placeholder));
    Target target = target_of(placeholder->producer->graph->program);
    int order[MAX_RANK];
    return (layout == LAYOUT_CONTIGUOUS || layout == LAYOUT_CHANNELS_LAST) &&
           strides_recorded_order(type, value_ranges(placeholder), target_ties(&target), order) &&
           !order_is_contiguous(type->rank, order) && !order_is_channels_last(type->rank, order);
}

bool lowering_cannot_repack(const Value *weight) {
    Target target = target_of(weight->producer->graph->program);
    return weight->transient && strides_need_repacking(weight) && target.will_lower &&
           !target.is_decomposed && !exporter_of(weight, EXPORTER_NORMALIZES_WEIGHTS);
}

const Type *lowering_canonical_type(const Value *placeholder) {
    Target target = target_of(placeholder->producer->graph->program);
    return strides_canonical(placeholder->type, value_ranges(placeholder), target_ties(&target));
}

bool lowering_backend_refuses(const Value *weight) {
    Target target = target_of(weight->producer->graph->program);
    if (!target.backend || !target.backend->wants_contiguous_weights || !value_is_weight(weight) ||
        type_layout(weight->type, value_ranges(weight)) != LAYOUT_CHANNELS_LAST ||
        strides_need_repacking(weight))
        return false;
    FOR_EACH_USE(use, weight)
        if (support_backend_takes(&target, use->node))
            return true;
    return false;
}

bool lowering_needs_its_order(const Node *node) {
    Target target = target_of(node->graph->program);
    ImageRole image;
    return target.backend && target.backend->wants_channels_last && role_image(node, &image) &&
           support_backend_takes(&target, node);
}
