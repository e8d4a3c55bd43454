#include "analysis/memory.h"

#include "ops/runtime.h"

typedef struct {
    Arena *arena;
    guint index;
} Slot;

typedef struct {
    const Program *program;
    Arena **arenas; /* by id */
    Slot *slots;    /* by value id */
} Plan;

static Allocation *allocation_of(const Plan *plan, const Value *value) {
    Slot slot = plan->slots[value->id];

    return slot.arena ? &g_array_index(slot.arena->allocations, Allocation, slot.index) : NULL;
}

static uint64_t size_of(const Allocation *allocation) {
    return allocation->value->placement->size;
}

static void arena_free(void *data) {
    Arena *arena = data;

    g_array_unref(arena->allocations);
    g_array_unref(arena->at_peak);
    g_free(arena);
}

static Arena *arena_new(int id, uint64_t size) {
    Arena *arena = g_new0(Arena, 1);

    arena->id = id;
    arena->size = size;
    arena->allocations = g_array_new(false, false, sizeof(Allocation));
    arena->at_peak = g_array_new(false, false, sizeof(Allocation));
    return arena;
}

/* The operand whose bytes the value takes over, as a view or by being written in place. */
static const Value *shared_operand(const Value *value) {
    FOR_EACH_OPERAND(use, value->producer) {
        const Placement *theirs = use->value->placement, *ours = value->placement;

        if (theirs && theirs->arena == ours->arena && theirs->offset == ours->offset &&
            theirs->size == ours->size)
            return use->value;
    }
    return NULL;
}

static void allocate(Plan *plan, Value *value) {
    const Placement *placement = value->placement;
    Node *node = value->producer;
    Allocation allocation = {value, node, node};

    if (!placement || placement->arena < 0 || placement->arena >= plan->program->n_arenas ||
        (value_is_weight(value) && !value->n_uses))
        return;
    const Value *shared = shared_operand(value);
    if (shared) {
        plan->slots[value->id] = plan->slots[shared->id];
        return;
    }
    /* A buffer keeps its contents from one call to the next. */
    if (value_is_weight(value))
        allocation.last = node->graph->output;
    Arena *arena = plan->arenas[placement->arena];
    plan->slots[value->id] = (Slot){arena, arena->allocations->len};
    g_array_append_val(arena->allocations, allocation);
}

static void keep_until(const Plan *plan, const Value *value, Node *node) {
    Allocation *allocation = allocation_of(plan, value);

    if (allocation && allocation->last->order < node->order)
        allocation->last = node;
}

/* What a loop reads from before its start is needed in each round. */
static void keep_through_loops(const Plan *plan, const Graph *graph) {
    Node *start = NULL, *end = NULL;

    for (Node *node = graph->output; node; node = node->previous) {
        if (start && node->order < start->order)
            start = NULL;
        Node *target = start ? NULL : runtime_jump_target(node);
        if (target && target->order <= node->order) {
            start = target;
            end = node;
        }
        if (!start)
            continue;
        FOR_EACH_OPERAND(use, node) {
            const Allocation *allocation = allocation_of(plan, use->value);

            if (allocation && allocation->first->order < start->order)
                keep_until(plan, use->value, end);
        }
    }
}

static int compare_ends(const void *a, const void *b) {
    uint64_t left = ((const Allocation *)a)->last->order;
    uint64_t right = ((const Allocation *)b)->last->order;

    return (left > right) - (left < right);
}

static int compare_sizes(const void *a, const void *b) {
    return (size_of(a) < size_of(b)) - (size_of(a) > size_of(b));
}

static void find_peak(Arena *arena) {
    g_autoptr(GArray) by_end = g_array_copy(arena->allocations);
    uint64_t alive = 0;
    guint ended = 0;

    g_array_sort(by_end, compare_ends);
    for (guint i = 0; i < arena->allocations->len; i++) {
        const Allocation *next = &g_array_index(arena->allocations, Allocation, i);

        while (g_array_index(by_end, Allocation, ended).last->order < next->first->order)
            alive -= size_of(&g_array_index(by_end, Allocation, ended++));
        alive += size_of(next);
        if (alive > arena->peak || !arena->peak_node) {
            arena->peak = alive;
            arena->peak_node = next->first;
        }
    }
    for (guint i = 0; arena->peak_node && i < arena->allocations->len; i++) {
        Allocation allocation = g_array_index(arena->allocations, Allocation, i);

        if (allocation.first->order <= arena->peak_node->order &&
            arena->peak_node->order <= allocation.last->order)
            g_array_append_val(arena->at_peak, allocation);
    }
    g_array_sort(arena->at_peak, compare_sizes);
}

GPtrArray *memory_arenas(const Program *program) {
    GPtrArray *found = g_ptr_array_new_with_free_func(arena_free);

    if (program->n_arenas <= 0)
        return found;
    g_autofree Arena **arenas = g_new(Arena *, program->n_arenas);
    g_autofree Slot *slots = g_new0(Slot, model_value_limit(program->model));
    Plan plan = {program, arenas, slots};

    for (int id = 0; id < program->n_arenas; id++)
        arenas[id] = arena_new(id, program->arena_sizes[id]);
    FOR_EACH_NODE(node, program->graph) {
        for (int i = 0; i < node->n_results; i++)
            allocate(&plan, node->results[i]);
        FOR_EACH_OPERAND(use, node)
            keep_until(&plan, use->value, node);
    }
    /* The caller sets all inputs before the first instruction runs. */
    FOR_EACH_PLACEHOLDER(value, program->graph)
        keep_until(&plan, value, program->graph->last_placeholder);
    keep_through_loops(&plan, program->graph);
    for (int id = 0; id < program->n_arenas; id++) {
        find_peak(arenas[id]);
        if (arenas[id]->size || arenas[id]->allocations->len)
            g_ptr_array_add(found, arenas[id]);
        else
            arena_free(arenas[id]);
    }
    return found;
}
