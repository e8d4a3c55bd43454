#include "analysis/memory.h"

#include "ops/roles.h"

static void arena_free(void *data) {
    Arena *arena = data;

    g_ptr_array_unref(arena->nodes);
    g_array_unref(arena->blocks);
    g_array_unref(arena->at_peak);
    g_free(arena);
}

static Arena *arena_new(int id, uint64_t size, const Lifetimes *lifetimes) {
    Arena *arena = g_new0(Arena, 1);

    arena->id = id;
    arena->size = size;
    arena->nodes = g_ptr_array_ref(lifetimes->timeline->nodes);
    arena->blocks = g_array_new(false, false, sizeof(Block));
    arena->at_peak = g_array_new(false, false, sizeof(Block));
    return arena;
}

/* Whether its last reader writes a result over it. */
static bool is_overwritten(const Lifetimes *lifetimes, const Allocation *allocation) {
    const Node *last = lifetimes->timeline->nodes->pdata[allocation->alive.end];
    const Placement *ours = allocation->value->placement;
    const Value *result =
        allocation->alive.end > allocation->alive.start ? node_result(last) : NULL;
    const Placement *theirs = result ? result->placement : NULL;

    return ours && theirs && lifetimes_of(lifetimes, result) != allocation &&
           theirs->arena == ours->arena && theirs->offset == ours->offset &&
           theirs->size == ours->size;
}

static void add_block(Arena *arena, const Lifetimes *lifetimes, const Allocation *allocation) {
    const Placement *placement = allocation->value->placement;
    Block block = {allocation->value, placement ? placement->offset : 0, allocation->size,
                   allocation->size, allocation->alive};

    block.period.end -= is_overwritten(lifetimes, allocation);
    if (block.size)
        g_array_append_val(arena->blocks, block);
    arena->n_unknown += !allocation->size_is_known && allocation->value->n_uses > 0;
}

uint64_t *memory_profile(const Arena *arena) {
    uint64_t *alive = g_new0(uint64_t, arena->nodes->len + 1);

    for (guint i = 0; i < arena->blocks->len; i++) {
        const Block *block = &g_array_index(arena->blocks, Block, i);

        alive[block->period.start] += block->room;
        alive[block->period.end + 1] -= block->room;
    }
    for (guint position = 1; position < arena->nodes->len; position++)
        alive[position] += alive[position - 1];
    return alive;
}

static int compare_sizes(const void *a, const void *b) {
    uint64_t left = ((const Block *)a)->size, right = ((const Block *)b)->size;

    return (left < right) - (left > right);
}

/* To ExecuTorch's usual 16 bytes, unless the plan makes do with less. */
static void align_blocks(Arena *arena) {
    uint64_t offsets = arena->id == NO_ARENA ? 1 : arena->size | 16;

    for (guint i = 0; i < arena->blocks->len; i++)
        offsets |= g_array_index(arena->blocks, Block, i).offset;
    for (guint i = 0; i < arena->blocks->len; i++) {
        Block *block = &g_array_index(arena->blocks, Block, i);

        block->room += -block->size & ((offsets & -offsets) - 1);
    }
}

static void find_peak(Arena *arena) {
    align_blocks(arena);
    g_autofree uint64_t *alive = memory_profile(arena);

    for (guint position = 0; position < arena->nodes->len; position++) {
        if (alive[position] > arena->peak) {
            arena->peak = alive[position];
            arena->peak_time = position;
            arena->peak_node = arena->nodes->pdata[position];
        }
    }
    for (guint i = 0; arena->peak && i < arena->blocks->len; i++) {
        Block block = g_array_index(arena->blocks, Block, i);

        if (block.period.start <= arena->peak_time && arena->peak_time <= block.period.end)
            g_array_append_val(arena->at_peak, block);
    }
    g_array_sort(arena->at_peak, compare_sizes);
    if (arena->id == NO_ARENA)
        arena->size = arena->peak;
}

/* Where its block goes among the arenas; negative for nowhere. */
static int home_of(const Program *program, const Allocation *allocation) {
    const Value *value = allocation->value;

    if (!program->n_arenas)
        return value_is_weight(value) || role_is_literal(value->producer) ? -1 : 0;
    if (!value->placement || value->placement->arena >= program->n_arenas ||
        (value_is_weight(value) && !allocation_is_state(allocation)))
        return -1;
    return value->placement->arena;
}

GPtrArray *memory_arenas(const Program *program) {
    g_autoptr(Lifetimes) lifetimes = lifetimes_new(program->graph);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    GPtrArray *found = g_ptr_array_new_with_free_func(arena_free);

    for (int id = 0; id < program->n_arenas; id++)
        g_ptr_array_add(all, arena_new(id, program->arena_sizes[id], lifetimes));
    if (!program->n_arenas)
        g_ptr_array_add(all, arena_new(NO_ARENA, 0, lifetimes));
    for (guint i = 0; i < lifetimes->allocations->len; i++) {
        const Allocation *allocation = &g_array_index(lifetimes->allocations, Allocation, i);
        int home = home_of(program, allocation);

        if (home >= 0)
            add_block(all->pdata[home], lifetimes, allocation);
    }
    for (guint i = 0; i < all->len; i++) {
        Arena *arena = all->pdata[i];

        if (arena->size || arena->blocks->len || arena->id == NO_ARENA) {
            find_peak(arena);
            g_ptr_array_add(found, arena);
        } else {
            arena_free(arena);
        }
    }
    return found;
}
