#include "analysis/lifetimes.h"

#include "ops/roles.h"
#include "ops/runtime.h"

typedef struct {
    int64_t number;
    guint position;
} Mark;

static int compare_marks(const void *a, const void *b) {
    int64_t left = ((const Mark *)a)->number, right = ((const Mark *)b)->number;

    return (left > right) - (left < right);
}

static void land_jumps(Timeline *timeline) {
    g_autoptr(GArray) marks = g_array_new(false, false, sizeof(Mark));

    for (guint position = 1; position < timeline->nodes->len; position++) {
        Mark mark = {runtime_number(timeline->nodes->pdata[position]), position};

        if (mark.number >= 0)
            g_array_append_val(marks, mark);
    }
    g_array_sort(marks, compare_marks);
    Mark *sorted = (Mark *)(void *)marks->data;
    for (guint i = 1; i < marks->len; i++)
        sorted[i].position = MAX(sorted[i].position, sorted[i - 1].position);
    for (guint i = 0; i < timeline->jumps->len; i++) {
        Jump *jump = &g_array_index(timeline->jumps, Jump, i);
        int64_t destination = runtime_destination(timeline->nodes->pdata[jump->from]);
        guint below = 0;

        for (guint above = marks->len; below < above;) {
            guint middle = (below + above) / 2;

            if (sorted[middle].number < destination)
                below = middle + 1;
            else
                above = middle;
        }
        jump->to = MIN(below ? sorted[below - 1].position + 1 : 1, timeline->nodes->len - 1);
    }
}

Timeline *timeline_new(const Graph *graph) {
    Timeline *timeline = g_new(Timeline, 1);

    *timeline = (Timeline){g_ptr_array_new(), g_array_new(false, false, sizeof(Jump))};
    g_ptr_array_add(timeline->nodes, graph->last_placeholder);
    FOR_EACH_NODE(node, graph) {
        if (!node->n_results && runtime_destination(node) >= 0)
            g_array_append_val(timeline->jumps, ((Jump){timeline->nodes->len, 0}));
        if (node->kind != NODE_PLACEHOLDER)
            g_ptr_array_add(timeline->nodes, node);
    }
    if (timeline->jumps->len)
        land_jumps(timeline);
    return timeline;
}

void timeline_free(Timeline *timeline) {
    g_ptr_array_unref(timeline->nodes);
    g_array_unref(timeline->jumps);
    g_free(timeline);
}

Allocation *lifetimes_of(const Lifetimes *lifetimes, const Value *value) {
    guint number = value ? lifetimes->numbers[value->id] : 0;

    return number ? &g_array_index(lifetimes->allocations, Allocation, number - 1) : NULL;
}

bool allocation_is_state(const Allocation *allocation) {
    const Value *value = allocation->value;

    return value_is_weight(value) &&
           (value->n_uses || value->target || (value->storage && !value->storage->unreadable));
}

/* The exporter takes delegates to leave their inputs alone, but for a buffer. */
bool lifetimes_may_write(const Lifetimes *lifetimes, const Node *node, const Value *operand) {
    const Allocation *allocation = lifetimes_of(lifetimes, operand);

    if (!allocation || allocation->value->kind == VALUE_CONSTANT || node->kind != NODE_OPERATOR)
        return false;
    for (int i = 0; i < node->n_results; i++)
        if (runtime_overwritten(node->results[i]) == operand)
            return true;
    if (runtime_is_delegate(node))
        return allocation->value->kind == VALUE_BUFFER;
    return !runtime_call_signature(node) && !runtime_is_control(node) && !runtime_is_planned(node);
}

static const Value *base_of(const Value *value, bool has_plan) {
    const Node *node = value->producer;
    Value *base = NULL;

    if (has_plan)
        return runtime_viewed(node) ? runtime_viewed(node) : runtime_overwritten(value);
    Aliasing aliasing = role_alias(value, &base);
    /* Such a reshape copies only what is not contiguous. */
    bool copies = aliasing == ALIAS_BY_STRIDES &&
                  (type_layout(base->type, value_ranges(base)) != LAYOUT_CONTIGUOUS ||
                   type_layout(value->type, value_ranges(value)) != LAYOUT_CONTIGUOUS);
    return copies ? NULL : base;
}

static Sym at_least(Sym symbol, void *data) {
    Allocation *allocation = data;
    const Range *range = ranges_find(value_ranges(allocation->value), symbol);

    if (symbol->kind != SYM_SYMBOL || (range && range->has_example))
        return symbol;
    allocation->size_is_known = false;
    return sym_int(range ? CLAMP(1, range->min, range->max) : 1);
}

static void measure(Allocation *allocation) {
    const Type *type = type_shown(allocation->value->type);

    allocation->size_is_known = true;
    if (type_is_dynamic(type) && !type->bounded)
        type = type_rewrite(type, at_least, allocation);
    if (!type_bytes(type, value_ranges(allocation->value), &allocation->size)) {
        allocation->size_is_known = false;
        allocation->size = 0;
    }
}

static void define(Lifetimes *lifetimes, Value *value, guint position, bool has_plan) {
    const Value *base = base_of(value, has_plan);
    Allocation allocation = {value, .alive = {position, position}};

    if (!type_is_tensor(value->type) && (has_plan || value->type->kind != TYPE_UNKNOWN))
        return;
    if (lifetimes_of(lifetimes, base)) {
        lifetimes->numbers[value->id] = lifetimes->numbers[base->id];
        return;
    }
    measure(&allocation);
    g_array_append_val(lifetimes->allocations, allocation);
    lifetimes->numbers[value->id] = lifetimes->allocations->len;
}

static void use_operands(Lifetimes *lifetimes, const Node *node, guint position, bool has_plan) {
    FOR_EACH_OPERAND(use, node) {
        Allocation *allocation = lifetimes_of(lifetimes, use->value);

        if (!allocation)
            continue;
        /* Scratch memory is not needed before its first use. */
        if (use->value == allocation->value && use->value->n_uses == 1 &&
            g_str_equal(use->value->producer->op, OP_SCRATCH))
            allocation->alive.start = position;
        allocation->alive.end = position;
        allocation->is_output |= node == node->graph->program->graph->output;
        if (has_plan && lifetimes_may_write(lifetimes, node, use->value))
            allocation->last_write = position;
    }
    for (int i = 0; !has_plan && i < node->n_bodies; i++)
        FOR_EACH_NODE(inner, node->bodies[i])
            use_operands(lifetimes, inner, position, false);
}

/* What enters or leaves a loop is needed all through it, and so is memory that it fills bit by bit.
 */
static void cover_loops(const Timeline *timeline, const Allocation *allocation, Period *period) {
    const Node *producer = allocation->value->producer;
    bool gathers = allocation->last_write && g_str_equal(producer->op, OP_SCRATCH);

    for (guint i = 0; i < timeline->jumps->len; i++) {
        Jump jump = g_array_index(timeline->jumps, Jump, i);

        if (jump.to > jump.from || period->end < jump.to || period->start > jump.from ||
            (period->start >= jump.to && period->end <= jump.from && !gathers))
            continue;
        *period = (Period){MIN(period->start, jump.to), MAX(period->end, jump.from)};
        gathers = false; /* the innermost loop ends first */
    }
}

/* A move copies no bytes: its target then points to its source's. */
static void follow_moves(Lifetimes *lifetimes) {
    const GPtrArray *nodes = lifetimes->timeline->nodes;

    for (guint position = nodes->len - 1; position > 0; position--) {
        const Node *node = nodes->pdata[position];
        if (!g_str_equal(node->op, OP_MOVE))
            continue;
        Allocation *from = lifetimes_of(lifetimes, arg_as_value(node_arg(node, "from")));
        Allocation *to = lifetimes_of(lifetimes, node_result(node));
        if (!from || !to)
            continue;
        from->is_moved = to->is_moved = true;
        from->reserved.start = MIN(from->reserved.start, to->reserved.start);
        from->reserved.end = MAX(from->reserved.end, to->reserved.end);
        /* The next call finds it still pointing there. */
        if (!g_str_equal(to->value->producer->op, OP_MOVE))
            from->reserved = (Period){0, nodes->len - 1};
        cover_loops(lifetimes->timeline, from, &from->reserved);
    }
}

Lifetimes *lifetimes_new(const Graph *graph) {
    Lifetimes *lifetimes = g_new(Lifetimes, 1);
    bool has_plan = graph->program->n_arenas > 0;

    *lifetimes = (Lifetimes){timeline_new(graph), g_array_new(false, false, sizeof(Allocation)),
                             g_new0(guint, model_value_limit(graph->model) + 1)};
    const GPtrArray *nodes = lifetimes->timeline->nodes;
    FOR_EACH_PLACEHOLDER(value, graph)
        define(lifetimes, value, 0, has_plan);
    for (guint position = 1; position < nodes->len; position++) {
        const Node *node = nodes->pdata[position];

        use_operands(lifetimes, node, position, has_plan);
        for (int i = 0; i < node->n_results; i++)
            define(lifetimes, node->results[i], position, has_plan);
    }
    for (guint i = 0; i < lifetimes->allocations->len; i++) {
        Allocation *allocation = &g_array_index(lifetimes->allocations, Allocation, i);

        if (allocation_is_state(allocation))
            allocation->alive.end = nodes->len - 1;
        cover_loops(lifetimes->timeline, allocation, &allocation->alive);
        allocation->reserved = allocation->alive;
        /* The caller may look at an input that was written to. */
        if (allocation->value->kind == VALUE_INPUT && allocation->last_write)
            allocation->reserved.end = nodes->len - 1;
    }
    follow_moves(lifetimes);
    return lifetimes;
}

void lifetimes_free(Lifetimes *lifetimes) {
    timeline_free(lifetimes->timeline);
    g_array_unref(lifetimes->allocations);
    g_free(lifetimes->numbers);
    g_free(lifetimes);
}
