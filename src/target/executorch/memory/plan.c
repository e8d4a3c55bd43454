#include "target/executorch/memory/plan.h"

#include "ir/edit.h"
#include "ops/record.h"
#include "ops/runtime.h"
#include "target/executorch/memory/in_place.h"
#include "target/executorch/memory/overlap.h"
#include "target/executorch/memory/pack.h"

/* XNNPACK reads a little past a tensor. This is what ExecuTorch allows for that. */
enum { XNNPACK_PADDING = 64, USUAL_ALIGNMENT = 16, MOST_ALIGNMENT = 128 };

static uint64_t align(uint64_t size, uint64_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static uint64_t element_alignment(const Value *value) {
    return (uint64_t)CLAMP(dtype_bits(value->type->dtype) / 8, 1, 8);
}

static Allocation *allocation_at(const Lifetimes *lifetimes, guint index) {
    return &g_array_index(lifetimes->allocations, Allocation, index);
}

static guint index_of(const Lifetimes *lifetimes, const Allocation *allocation) {
    return (guint)(allocation - allocation_at(lifetimes, 0));
}

/* The file does not state its alignment, so what its offsets have in common stands for it. */
PlanRules plan_rules(const Program *program) {
    PlanRules rules = {0, 0, SHARE_AS_NOW, true};
    uint64_t offsets = 0;

    FOR_EACH_NODE(node, program->graph) {
        if (g_str_equal(node->op, OP_DELEGATE_PREFIX "XnnpackBackend"))
            rules.padding = XNNPACK_PADDING;
        for (int i = 0; i < node->n_results; i++)
            offsets |= node->results[i]->placement ? node->results[i]->placement->offset : 0;
    }
    for (int id = 1; id < program->n_arenas; id++)
        if (program->arena_sizes[id] > rules.padding)
            offsets |= program->arena_sizes[id] - (id == 1 ? rules.padding : 0);
    offsets |= offsets ? MOST_ALIGNMENT : USUAL_ALIGNMENT;
    rules.alignment = offsets & -offsets;
    return rules;
}

bool plan_holds(const Allocation *allocation) {
    const Value *value = allocation->value;
    const Program *program = value->producer->graph->program;

    if (value_is_weight(value))
        return value->placement && allocation_is_state(allocation);
    if (value->kind == VALUE_INPUT)
        return value->placement || (value->producer->created && !program->lends_inputs);
    return !program->lends_outputs || !allocation->is_output ||
           (value->placement && !value->producer->graph->output->edits);
}

static bool lie_together(const Placement *a, const Placement *b) {
    return a && b && a->arena == b->arena && a->offset == b->offset;
}

bool plan_may_share(const Lifetimes *lifetimes, const Node *node, const Allocation *operand,
                    Sharing sharing) {
    const Allocation *result = lifetimes_of(lifetimes, node_result(node));
    const Placement *from = operand->value->placement,
                    *to = result ? result->value->placement : NULL;

    if (sharing == SHARE_NOTHING || !from || !to || from->arena != to->arena ||
        result->value->producer != node || operand->size != result->size ||
        value_is_weight(operand->value) || operand->is_moved || !plan_holds(operand) ||
        !plan_holds(result) || (sharing == SHARE_AS_NOW && !lie_together(from, to)))
        return false;
    FOR_EACH_OPERAND(use, node) {
        /* Of two tensors with equal bounds, one may turn out smaller, and be broadcast. */
        if (lifetimes_of(lifetimes, use->value) == operand ? !in_place_works(node, use)
                                                           : use->value->type->bounded)
            return false;
    }
    return true;
}

/* A new tensor goes where the first of its node's operands on that device is. */
static int arena_of(const Lifetimes *lifetimes, const int *arenas, const Value *value) {
    if (value->placement)
        return value->placement->arena;
    FOR_EACH_OPERAND(use, value->producer) {
        const Allocation *operand = lifetimes_of(lifetimes, use->value);

        if (operand && !value_is_weight(operand->value) &&
            arenas[index_of(lifetimes, operand)] > 0 &&
            g_strcmp0(use->value->type->device, value->type->device) == 0)
            return arenas[index_of(lifetimes, operand)];
    }
    return 1;
}

static guint hash_place(const void *place) {
    return g_int64_hash(&((const Placement *)place)->offset);
}

static gboolean same_place(const void *a, const void *b) {
    return lie_together(a, b) && ((const Placement *)a)->size == ((const Placement *)b)->size;
}

/* Methods share state by having it in the same place, which is all that the file says about it. */
static GHashTable *state_of_others(const Program *program) {
    GHashTable *places = g_hash_table_new(hash_place, same_place);

    for (guint i = 0; i < program->model->programs->len; i++) {
        const Program *other = model_program(program->model, i);

        FOR_EACH_PLACEHOLDER(value, other->graph)
            if (other != program && value_is_weight(value) && value->placement)
                g_hash_table_add(places, (void *)value->placement);
    }
    return places;
}

typedef struct {
    Program *program;
    const Lifetimes *lifetimes;
    PlanRules rules;
    GHashTable *shared_state;
    /* By allocation. */
    int *arenas; /* -1 for none */
    guint *boxes;
    Placement *places;
} Planner;

/* The allocation whose box this one goes on using, or NULL. */
static const Allocation *find_host(const Planner *planner, const Allocation *allocation) {
    const Node *node = allocation->value->producer;
    const Allocation *bound =
        lifetimes_of(planner->lifetimes, runtime_lies_over(allocation->value));

    if (bound && planner->arenas[index_of(planner->lifetimes, bound)] ==
                     planner->arenas[index_of(planner->lifetimes, allocation)])
        return bound;
    for (const Use *use = allocation->value->index ? NULL : node->operands; use;
         use = use->next_operand) {
        const Allocation *operand = lifetimes_of(planner->lifetimes, use->value);

        if (operand && operand->reserved.end == allocation->reserved.start &&
            planner->lifetimes->timeline->nodes->pdata[operand->reserved.end] == node &&
            !runtime_lies_over(operand->value) &&
            plan_may_share(planner->lifetimes, node, operand, planner->rules.sharing))
            return operand;
    }
    return NULL;
}

static guint plan_arena(const Planner *planner, int arena) {
    const Lifetimes *lifetimes = planner->lifetimes;
    g_autoptr(GArray) boxes = g_array_new(false, false, sizeof(Box));
    guint n_shared = 0, n_activations = 0;
    uint64_t alignment = planner->rules.alignment;

    for (guint i = 0; i < lifetimes->allocations->len; i++)
        if (planner->arenas[i] == arena)
            alignment = MAX(alignment, element_alignment(allocation_at(lifetimes, i)->value));
    for (guint i = 0; i < lifetimes->allocations->len; i++) {
        const Allocation *allocation = allocation_at(lifetimes, i);
        if (planner->arenas[i] != arena)
            continue;
        const Value *value = allocation->value;
        const Allocation *host = find_host(planner, allocation);
        Box box = {align(allocation->size, alignment), allocation->reserved};

        n_activations += !value_is_weight(value);
        if (host) {
            Box *shared = &g_array_index(boxes, Box, planner->boxes[index_of(lifetimes, host)]);

            shared->period.start = MIN(shared->period.start, box.period.start);
            shared->period.end = MAX(shared->period.end, box.period.end);
            shared->size = MAX(shared->size, box.size);
            planner->boxes[i] = planner->boxes[index_of(lifetimes, host)];
            n_shared += !runtime_is_delegate(value->producer);
            continue;
        }
        box.is_fixed = value_is_weight(value) &&
                       g_hash_table_contains(planner->shared_state, value->placement);
        box.offset = box.is_fixed ? value->placement->offset : 0;
        planner->boxes[i] = boxes->len;
        g_array_append_val(boxes, box);
    }
    const Program *program = planner->program;
    uint64_t old_size = arena < program->n_arenas ? program->arena_sizes[arena] : 0;
    if (!n_activations && arena > 1)
        return 0;
    uint64_t size = pack((Box *)(void *)boxes->data, boxes->len);
    size += size && n_activations ? planner->rules.padding : 0;
    if (size >= old_size && !planner->rules.may_grow)
        return 0;
    for (guint i = 0; i < lifetimes->allocations->len; i++)
        if (planner->arenas[i] == arena)
            planner->places[i] =
                (Placement){arena, g_array_index(boxes, Box, planner->boxes[i]).offset};
    edit_set_arena(planner->program, arena, size);
    return n_shared;
}

/* Views and later versions go where their first holder does. `places` is by allocation. */
static void apply(const Lifetimes *lifetimes, Graph *graph, const Placement *places) {
    FOR_EACH_NODE(node, graph) {
        for (int i = 0; i < node->n_results; i++) {
            Value *value = node->results[i];
            const Allocation *allocation = lifetimes_of(lifetimes, value);
            if (!allocation)
                continue;
            Placement place = places[index_of(lifetimes, allocation)];
            /* Such a view is given its address when it runs. */
            bool needs_none = !value->placement && g_str_equal(node->op, OP_RUN_TIME_VIEW);

            type_bytes(value->type, NULL, &place.size);
            edit_set_placement(value, place.arena < 0 || needs_none ? NULL : &place);
        }
    }
}

/* Where each allocation is now; `*is_whole` tells whether all have a place that need one. */
static Placement *present_places(const Lifetimes *lifetimes, bool *is_whole) {
    Placement *places = g_new(Placement, lifetimes->allocations->len + 1);

    *is_whole = true;
    for (guint i = 0; i < lifetimes->allocations->len; i++) {
        const Allocation *allocation = allocation_at(lifetimes, i);
        const Placement *place = allocation->value->placement;

        places[i] = place && plan_holds(allocation) ? *place : (Placement){-1};
        *is_whole = *is_whole && (place || !plan_holds(allocation));
    }
    return places;
}

guint plan_arenas(Program *program, PlanRules rules) {
    g_autoptr(Lifetimes) lifetimes = lifetimes_new(program->graph);
    g_autoptr(GHashTable) shared_state = state_of_others(program);
    guint count = lifetimes->allocations->len, n_shared = 0;
    g_autofree int *arenas = g_new0(int, count + 1);
    g_autofree guint *boxes = g_new(guint, count + 1);
    g_autofree bool *is_used = g_new0(bool, program->n_arenas + 2);
    bool is_whole;
    g_autofree Placement *places = present_places(lifetimes, &is_whole);
    Planner planner = {program, lifetimes, rules, shared_state, arenas, boxes, places};

    for (guint i = 0; i < count; i++) {
        const Allocation *allocation = allocation_at(lifetimes, i);

        arenas[i] = plan_holds(allocation) ? arena_of(lifetimes, arenas, allocation->value) : -1;
        /* The first is reserved. */
        if (arenas[i] == 0 || arenas[i] >= program->n_arenas)
            arenas[i] = 1;
        is_used[MAX(arenas[i], 0)] = true;
    }
    for (int arena = 1; arena < MAX(program->n_arenas, 2); arena++)
        if (is_used[arena] || (arena == 1 && program->n_arenas > 1))
            n_shared += plan_arena(&planner, arena);
    apply(lifetimes, program->graph, places);
    return n_shared;
}

void plan_mend(Program *program) {
    g_autoptr(Lifetimes) lifetimes = lifetimes_new(program->graph);
    PlanRules rules = plan_rules(program);
    bool holds;
    g_autofree Placement *places = present_places(lifetimes, &holds);

    apply(lifetimes, program->graph, places);
    for (guint i = 0; holds && i < lifetimes->allocations->len; i++) {
        const Allocation *allocation = allocation_at(lifetimes, i);
        const Placement *place = allocation->value->placement;

        /* A tensor of another dtype may need a rounder offset, and a larger one more padding. */
        if (place && allocation->value->edits)
            holds =
                place->offset % element_alignment(allocation->value) == 0 &&
                place->arena < program->n_arenas &&
                place->offset + place->size + rules.padding <= program->arena_sizes[place->arena];
    }
    if (!holds || !overlap_check(program, NULL))
        plan_arenas(program, rules);
}

static bool is_row_major(const Type *type) {
    return type->has_order && order_is_contiguous(type->rank, type->order);
}

/* The operand of which the node's one result is a copy, byte for byte; or NULL. */
static Value *copied_bytes(const Node *node) {
    Value *source = node->operands && node->n_results == 1 ? node->operands->value : NULL;
    const Type *from = source ? source->type : NULL, *to = source ? node->results[0]->type : NULL;
    int axes[MAX_RANK];

    if (!source || !node->instruction || !type_is_tensor(from) || !type_is_tensor(to) ||
        runtime_viewed(node) || from->dtype != to->dtype || from->device != to->device ||
        type_element_count(from) != type_element_count(to) || !is_row_major(from) ||
        !is_row_major(to))
        return NULL;
    if (from->bounded || to->bounded)
        return family_of(node) == FAMILY_VIEW && node_arg(node, "size") ? source : NULL;
    if (role_permute(node, axes)) {
        for (int i = 0, last = -1; i < from->rank; i++) {
            if (sym_is(from->sizes[axes[i]], 1))
                continue;
            if (axes[i] < last)
                return NULL;
            last = axes[i];
        }
        return source;
    }
    switch (node->operands->next_operand ? FAMILY_NONE : family_of(node)) {
    case FAMILY_IDENTITY:
    case FAMILY_CAST:
    case FAMILY_VIEW:
    case FAMILY_REGROUP:
    case FAMILY_SLICE:
    case FAMILY_SELECT:
    case FAMILY_EXPAND:
    case FAMILY_TILE:
    case FAMILY_CONCAT:
    case FAMILY_STACK:
        return source;
    default:
        return NULL;
    }
}

static bool is_read_by_delegate(const Value *value) {
    FOR_EACH_USE(use, value)
        if (runtime_is_delegate(use->node) || runtime_viewed(use->node))
            return true;
    return false;
}

/* `base` is the allocation that the operand shows by now. */
static bool may_become_view(const Allocation *base, const Allocation *copy, guint position,
                            bool has_jumps) {
    const Placement *from = base->value->placement, *to = copy->value->placement;

    if (copy->last_write || copy->is_output || copy->is_moved || base->is_moved || !to ||
        base->last_write > (has_jumps ? 0 : position))
        return false;
    /* A delegate may need its inputs in the arena, with the padding after them. */
    return from ? from->arena == to->arena
                : base->value->kind == VALUE_CONSTANT && !base->value->external &&
                      !is_read_by_delegate(copy->value);
}

guint plan_views(Program *program) {
    g_autoptr(Lifetimes) lifetimes = lifetimes_new(program->graph);
    const GPtrArray *nodes = lifetimes->timeline->nodes;
    g_autofree const Allocation **bases =
        g_new0(const Allocation *, lifetimes->allocations->len + 1);
    guint count = 0;

    for (guint position = 1; position < nodes->len; position++) {
        Node *node = nodes->pdata[position];
        Value *source = copied_bytes(node);
        if (!source)
            continue;
        const Allocation *base = lifetimes_of(lifetimes, source);
        const Allocation *copy = lifetimes_of(lifetimes, node->results[0]);
        if (bases[index_of(lifetimes, base)])
            base = bases[index_of(lifetimes, base)];
        if (copy->value != node->results[0] ||
            !may_become_view(base, copy, position, lifetimes->timeline->jumps->len > 0))
            continue;
        const Type *type = copy->value->type;
        bool is_static = !type->bounded && !source->type->bounded;
        Arg sizes[MAX_RANK];
        for (int i = 0; i < type->rank; i++)
            sizes[i] = arg_int(type->sizes[i]->number);
        NamedArg args[] = {
            {"self", arg_value(source)},
            {"size", is_static ? arg_list(type->rank, sizes) : *node_arg(node, "size")}};
        edit_set_args(node, G_N_ELEMENTS(args), args);
        edit_set_op(node, is_static ? OP_PLANNED_VIEW : OP_RUN_TIME_VIEW);
        bases[index_of(lifetimes, copy)] = base;
        count++;
    }
    return count;
}
