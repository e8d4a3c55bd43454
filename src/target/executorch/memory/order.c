/* Chooses the order of instructions. Finding the best is NP-hard, so a few are tried that each take
 * linear time: the present one and two that finish a branch before they start the next, each also
 * with whatever frees memory run as soon as it can be. Then, within a budget, single tensors are
 * taken off the peak of each, by making them later or by finishing with them earlier. */
#include "target/executorch/memory/plan.h"

#include "ir/edit.h"
#include "ops/roles.h"
#include "ops/runtime.h"

#include <stdlib.h>
#include <string.h>

/* The work is how many nodes may be run in thought. A few tries would not help a large graph. */
enum { N_STARTS = 6, WORK = 3000000, LEAST_TRIES = 100 };

/* A list of numbers for each of a range of numbers. */
typedef struct {
    guint *first;
    GArray *items;
} Lists;

#define FOR_EACH_ITEM(item, lists, index)                                                          \
    for (guint *item = (guint *)(void *)(lists).items->data + (lists).first[index],                \
               *item##_end = (guint *)(void *)(lists).items->data + (lists).first[(index) + 1];    \
         (item) < item##_end; (item)++)

/* Nodes go by their position. */
typedef struct {
    const Lifetimes *lifetimes;
    guint n_nodes, n_allocations;
    Lists needs, enables;    /* the nodes that have to run before it, and after it */
    Lists reads, readers;    /* a node's allocations, each once; an allocation's nodes */
    GArray *may_share;       /* bool, beside the items of `reads` */
    uint64_t *made, *unread; /* the bytes of a node's results, and of those that nothing reads */
    uint64_t *sizes;         /* by allocation; 0 if no order would free it */
} Problem;

static Lists lists_new(guint count) {
    return (Lists){g_new0(guint, count + 2), g_array_sized_new(false, false, sizeof(guint), 1)};
}

static void lists_clear(Lists *lists) {
    g_free(lists->first);
    g_array_unref(lists->items);
}

static Lists lists_invert(Lists lists, guint count, guint n_items) {
    Lists inverse = lists_new(n_items);

    g_array_set_size(inverse.items, lists.items->len);
    for (guint i = 0; i < lists.items->len; i++)
        inverse.first[g_array_index(lists.items, guint, i) + 2]++;
    for (guint i = 2; i < n_items + 2; i++)
        inverse.first[i] += inverse.first[i - 1];
    for (guint i = 0; i < count; i++)
        FOR_EACH_ITEM(item, lists, i)
    g_array_index(inverse.items, guint, inverse.first[*item + 1]++) = i;
    return inverse;
}

static guint index_of(const Problem *problem, const Allocation *allocation) {
    return (guint)(allocation - &g_array_index(problem->lifetimes->allocations, Allocation, 0));
}

static void list_reads(Problem *problem, Sharing sharing) {
    const Lifetimes *lifetimes = problem->lifetimes;
    g_autofree guint *last_reader = g_new0(guint, problem->n_allocations + 1);

    for (guint position = 1; position < problem->n_nodes; position++) {
        const Node *node = lifetimes->timeline->nodes->pdata[position];

        FOR_EACH_OPERAND(use, node) {
            const Allocation *allocation = lifetimes_of(lifetimes, use->value);
            if (!allocation || last_reader[index_of(problem, allocation)] == position)
                continue;
            guint index = index_of(problem, allocation);
            bool may_share = plan_may_share(lifetimes, node, allocation, sharing);

            last_reader[index] = position;
            g_array_append_val(problem->reads.items, index);
            g_array_append_val(problem->may_share, may_share);
        }
        problem->reads.first[position + 1] = problem->reads.items->len;
    }
    problem->readers = lists_invert(problem->reads, problem->n_nodes, problem->n_allocations);
    for (guint i = 0; i < problem->n_allocations; i++) {
        const Allocation *allocation = &g_array_index(lifetimes->allocations, Allocation, i);
        uint64_t size =
            plan_holds(allocation) && !value_is_weight(allocation->value) ? allocation->size : 0;

        /* Where a loop or a move keeps it longer, nothing that is chosen here ends its life. */
        problem->sizes[i] = allocation->reserved.end <= last_reader[i] ? size : 0;
        problem->made[allocation->alive.start] += size;
        if (!last_reader[i])
            problem->unread[allocation->alive.start] += size;
    }
}

/* Nothing passes it. What an opaque delegate writes is not sure. */
static bool is_barrier(const Node *node) {
    return node->kind == NODE_OUTPUT || runtime_is_control(node) ||
           (runtime_is_delegate(node) && !node->n_bodies);
}

static void need(Problem *problem, bool *is_needed, guint position) {
    g_array_append_val(problem->needs.items, position);
    is_needed[position] = true;
}

/* A write comes after the reads before it, and before the later ones. */
static void order_accesses(Problem *problem, bool *is_needed, guint *last_write, guint position) {
    const Lifetimes *lifetimes = problem->lifetimes;
    const Node *node = lifetimes->timeline->nodes->pdata[position];

    FOR_EACH_OPERAND(use, node) {
        const Allocation *allocation = lifetimes_of(lifetimes, use->value);
        if (!allocation || !allocation->last_write)
            continue;
        guint index = index_of(problem, allocation), previous = last_write[index];
        if (previous == position)
            continue;
        need(problem, is_needed, previous);
        if (!lifetimes_may_write(lifetimes, node, use->value))
            continue;
        FOR_EACH_ITEM(reader, problem->readers, index)
        if (*reader > previous && *reader < position)
            need(problem, is_needed, *reader);
        last_write[index] = position;
    }
}

static void list_needs(Problem *problem) {
    const Timeline *timeline = problem->lifetimes->timeline;
    const Model *model = ((Node *)timeline->nodes->pdata[1])->graph->model;
    g_autofree guint *positions = g_new0(guint, model_node_limit(model));
    g_autofree guint *last_write = g_new0(guint, problem->n_allocations + 1);
    g_autofree bool *is_needed = g_new0(bool, problem->n_nodes);
    g_autofree bool *is_landing = g_new0(bool, problem->n_nodes);
    guint barrier = 0, last_effect = 0;

    for (guint i = 0; i < timeline->jumps->len; i++)
        is_landing[g_array_index(timeline->jumps, Jump, i).to] = true;
    for (guint position = 1; position < problem->n_nodes; position++) {
        const Node *node = timeline->nodes->pdata[position];
        bool stops = is_barrier(node) || is_landing[position];

        positions[node->id] = position;
        need(problem, is_needed, barrier);
        FOR_EACH_OPERAND(use, node)
            need(problem, is_needed, positions[use->value->producer->id]);
        order_accesses(problem, is_needed, last_write, position);
        for (int i = 0; i < node->n_results; i++)
            stops |=
                !type_is_tensor(node->results[i]->type) && runtime_overwritten(node->results[i]);
        for (guint earlier = barrier; stops && earlier < position; earlier++)
            if (!is_needed[earlier])
                need(problem, is_needed, earlier);
        if (stops)
            barrier = position;
        if (!runtime_is_planned(node) && !runtime_is_delegate(node) &&
            (!runtime_call_signature(node) || role_is_random(node))) {
            need(problem, is_needed, last_effect);
            last_effect = position;
        }
        problem->needs.first[position + 1] = problem->needs.items->len;
    }
    problem->enables = lists_invert(problem->needs, problem->n_nodes, problem->n_nodes);
}

typedef struct {
    uint64_t bytes;
    guint count, turn; /* how often it is reached, and where in the order first */
} Peak;

static bool is_lower(Peak a, Peak b) {
    return a.bytes < b.bytes || (a.bytes == b.bytes && a.count < b.count);
}

typedef struct {
    const Problem *problem;
    guint *waiting, *unfinished; /* how many of a node's needs, and of an allocation's readers */
    bool *is_done;
    GArray *order, *candidates;
    uint64_t alive;
    Peak peak;
} Run;

static uint64_t freed_by(const Run *run, guint position, uint64_t *shared) {
    const Problem *problem = run->problem;
    uint64_t freed = problem->unread[position];

    *shared = 0;
    for (guint i = problem->reads.first[position]; i < problem->reads.first[position + 1]; i++) {
        guint allocation = g_array_index(problem->reads.items, guint, i);

        if (run->unfinished[allocation] != 1)
            continue;
        freed += problem->sizes[allocation];
        if (g_array_index(problem->may_share, bool, i))
            *shared = problem->sizes[allocation];
    }
    return freed;
}

static void run_node(Run *run, guint position) {
    const Problem *problem = run->problem;
    uint64_t shared, freed = freed_by(run, position, &shared);

    run->alive += problem->made[position];
    if (run->alive - shared > run->peak.bytes)
        run->peak = (Peak){run->alive - shared, 0, run->order->len};
    run->peak.count += run->alive - shared == run->peak.bytes && problem->made[position];
    run->alive -= freed;
    run->is_done[position] = true;
    g_array_append_val(run->order, position);
    FOR_EACH_ITEM(next, problem->enables, position)
    if (--run->waiting[*next] == 0)
        g_array_append_val(run->candidates, *next);
    FOR_EACH_ITEM(allocation, problem->reads, position) {
        if (--run->unfinished[*allocation] != 1 || !problem->sizes[*allocation])
            continue;
        FOR_EACH_ITEM(reader, problem->readers, *allocation)
        if (!run->is_done[*reader])
            g_array_append_val(run->candidates, *reader);
    }
}

/* Runs the nodes in the order `wanted` or, if `is_eager`, earlier where they free what they take.
 */
static GArray *simulate(const Problem *problem, const guint *wanted, bool is_eager, Peak *peak) {
    g_autofree guint *waiting = g_new(guint, problem->n_nodes);
    g_autofree guint *unfinished = g_new(guint, problem->n_allocations + 1);
    g_autofree bool *is_done = g_new0(bool, problem->n_nodes);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(guint));
    Run run = {problem,   waiting, unfinished, is_done, g_array_new(false, false, sizeof(guint)),
               candidates};

    for (guint i = 0; i < problem->n_nodes; i++)
        waiting[i] = problem->needs.first[i + 1] - problem->needs.first[i];
    for (guint i = 0; i < problem->n_allocations; i++)
        unfinished[i] = problem->readers.first[i + 1] - problem->readers.first[i];
    for (guint i = 0; i < problem->n_nodes; i++) {
        if (!is_done[wanted[i]])
            run_node(&run, wanted[i]);
        for (guint k = 0; is_eager && k < candidates->len; k++) {
            guint next = g_array_index(candidates, guint, k);
            uint64_t shared;

            if (!is_done[next] && !waiting[next] &&
                freed_by(&run, next, &shared) >= problem->made[next])
                run_node(&run, next);
        }
        g_array_set_size(candidates, 0);
    }
    *peak = run.peak;
    return run.order;
}

static int compare_positions(const void *a, const void *b, void *appetites) {
    guint left = *(const guint *)a, right = *(const guint *)b;
    const uint64_t *by = appetites;

    if (by && by[left] != by[right])
        return by[left] < by[right] ? 1 : -1;
    return (left > right) - (left < right);
}

/* Sorts each node's needs: by position, or first those that take the most beyond what they leave,
 * which is the best order for a tree (Sethi and Ullman). */
static void sort_needs(const Problem *problem, bool by_appetite) {
    g_autofree uint64_t *appetites = by_appetite ? g_new0(uint64_t, problem->n_nodes) : NULL;

    for (guint position = 1; position < problem->n_nodes; position++) {
        guint start = problem->needs.first[position], previous = 0;
        uint64_t held = 0, most = 0;

        qsort_r(&g_array_index(problem->needs.items, guint, start),
                problem->needs.first[position + 1] - start, sizeof(guint), compare_positions,
                appetites);
        if (!appetites)
            continue;
        FOR_EACH_ITEM(needed, problem->needs, position) {
            if (*needed && *needed != previous) {
                held += problem->made[*needed];
                most = MAX(most, held + appetites[*needed]);
            }
            previous = *needed;
        }
        appetites[position] = MAX(most, held + problem->made[position]) - problem->made[position];
    }
}

/* Each node as late as it can be: right before the first that needs it. */
static void order_depth_first(const Problem *problem, guint *order) {
    g_autofree guint *next = g_memdup2(problem->needs.first, sizeof(guint) * problem->n_nodes);
    g_autofree guint *stack = g_new(guint, problem->n_nodes);
    g_autofree bool *is_seen = g_new0(bool, problem->n_nodes);
    guint depth = 0;

    *order++ = 0;
    is_seen[0] = true;
    for (stack[depth++] = problem->n_nodes - 1; depth;) {
        guint position = stack[depth - 1];

        if (next[position] == problem->needs.first[position + 1]) {
            *order++ = stack[--depth];
            continue;
        }
        guint needed = g_array_index(problem->needs.items, guint, next[position]++);
        if (!is_seen[needed])
            stack[depth++] = needed;
        is_seen[needed] = true;
    }
}

/* Marks the nodes that have to go along if the allocation's maker runs after the peak or, with
 * `is_hoist`, if its other readers run before it. False if that is none, or the peak's own node. */
static bool mark_movers(const Problem *problem, const guint *order, const guint *turns, guint peak,
                        guint allocation, bool is_hoist, bool *moves) {
    const Lists *links = is_hoist ? &problem->needs : &problem->enables;
    guint maker =
        g_array_index(problem->lifetimes->allocations, Allocation, allocation).alive.start;
    guint turn = is_hoist ? peak : turns[maker];
    bool any = !is_hoist;

    memset(moves, 0, problem->n_nodes);
    moves[maker] = !is_hoist;
    FOR_EACH_ITEM(reader, problem->readers, allocation) {
        if (is_hoist && turns[*reader] > peak) {
            any = moves[*reader] = true;
            turn = MAX(turn, turns[*reader]);
        }
    }
    for (; turn != peak; turn = is_hoist ? turn - 1 : turn + 1) {
        if (!moves[order[turn]])
            continue;
        FOR_EACH_ITEM(other, *links, order[turn])
        moves[*other] |= is_hoist ? turns[*other] >= peak : turns[*other] <= peak;
    }
    return any && !moves[order[peak]];
}

/* Those that move go right before the peak's node, or right after it. */
static void move_past(const Problem *problem, const guint *order, guint peak, bool is_hoist,
                      const bool *moves, guint *wanted) {
    for (guint turn = 0; turn < problem->n_nodes; turn++) {
        if (turn == peak && !is_hoist)
            *wanted++ = order[peak];
        for (guint other = 0; turn == peak && other < problem->n_nodes; other++)
            if (moves[order[other]])
                *wanted++ = order[other];
        if (!moves[order[turn]] && (turn != peak || is_hoist))
            *wanted++ = order[turn];
    }
}

static bool is_alive_at(const Problem *problem, const guint *turns, guint allocation, guint turn) {
    if (!problem->sizes[allocation] ||
        turns[g_array_index(problem->lifetimes->allocations, Allocation, allocation).alive.start] >
            turn)
        return false;
    FOR_EACH_ITEM(reader, problem->readers, allocation)
    if (turns[*reader] >= turn)
        return true;
    return false;
}

/* Takes the first move that lowers the peak. False if there is none, or the work is spent. */
static bool lower_peak(const Problem *problem, GArray **best, Peak *lowest, gint64 *work) {
    const guint *order = (const guint *)(void *)(*best)->data;
    g_autofree guint *turns = g_new(guint, problem->n_nodes),
                     *wanted = g_new(guint, problem->n_nodes);
    g_autofree bool *moves = g_new(bool, problem->n_nodes);

    for (guint turn = 0; turn < problem->n_nodes; turn++)
        turns[order[turn]] = turn;
    for (guint i = 0; i<2 * problem->n_allocations && * work> 0; i++) {
        Peak peak;

        if (!is_alive_at(problem, turns, i / 2, lowest->turn))
            continue;
        *work -= problem->n_nodes;
        if (!mark_movers(problem, order, turns, lowest->turn, i / 2, i % 2, moves))
            continue;
        move_past(problem, order, lowest->turn, i % 2, moves, wanted);
        g_autoptr(GArray) tried = simulate(problem, wanted, false, &peak);
        if (is_lower(peak, *lowest)) {
            g_array_unref(*best);
            *best = g_steal_pointer(&tried);
            *lowest = peak;
            return true;
        }
    }
    return false;
}

/* NULL if none is better than the present one. */
static GArray *find_order(const Problem *problem) {
    g_autofree guint *wanted = g_new(guint, problem->n_nodes);
    Peak present, lowest;

    for (guint i = 0; i < problem->n_nodes; i++)
        wanted[i] = i;
    g_autoptr(GArray) best = simulate(problem, wanted, false, &present);
    lowest = present;
    for (int round = 0; round < N_STARTS; round++) {
        gint64 work = problem->n_nodes < WORK / N_STARTS / LEAST_TRIES ? WORK / N_STARTS : 0;
        Peak peak;

        if (round == 2 || round == 4) {
            sort_needs(problem, round == 4);
            order_depth_first(problem, wanted);
        }
        GArray *order = simulate(problem, wanted, round % 2, &peak);
        while (lower_peak(problem, &order, &peak, &work))
            continue;
        if (peak.bytes < lowest.bytes) {
            g_array_unref(best);
            best = g_array_ref(order);
            lowest = peak;
        }
        g_array_unref(order);
    }
    return lowest.bytes < present.bytes ? g_steal_pointer(&best) : NULL;
}

/* Moves as few nodes as it can. */
static void rearrange(const GPtrArray *nodes, const GArray *order) {
    g_autofree guint *turns = g_new(guint, nodes->len);
    g_autofree guint *ends = g_new(guint, nodes->len), *before = g_new(guint, nodes->len);
    g_autofree bool *stays = g_new0(bool, nodes->len);
    guint length = 0;

    for (guint i = 0; i < order->len; i++)
        turns[g_array_index(order, guint, i)] = i;
    /* The longest run of nodes that are already in order. */
    for (guint position = 0; position < nodes->len; position++) {
        guint low = 0;

        for (guint high = length; low < high;) {
            guint middle = (low + high) / 2;

            if (turns[ends[middle]] < turns[position])
                low = middle + 1;
            else
                high = middle;
        }
        before[position] = low ? ends[low - 1] : 0;
        ends[low] = position;
        length = MAX(length, low + 1);
    }
    for (guint position = nodes->len - 1; position; position = before[position])
        stays[position] = true;
    for (guint i = order->len - 1; i-- > 1;)
        if (!stays[g_array_index(order, guint, i)])
            edit_move(nodes->pdata[g_array_index(order, guint, i)],
                      nodes->pdata[g_array_index(order, guint, i + 1)]);
}

bool plan_order(Program *program, Sharing sharing) {
    g_autoptr(Lifetimes) lifetimes = lifetimes_new(program->graph);
    guint n_nodes = lifetimes->timeline->nodes->len, n_allocations = lifetimes->allocations->len;
    g_autoptr(GArray) may_share = g_array_new(false, false, sizeof(bool));
    g_autofree uint64_t *made = g_new0(uint64_t, n_nodes), *unread = g_new0(uint64_t, n_nodes);
    g_autofree uint64_t *sizes = g_new0(uint64_t, n_allocations + 1);
    Problem problem = {lifetimes,
                       n_nodes,
                       n_allocations,
                       .needs = lists_new(n_nodes),
                       .reads = lists_new(n_nodes),
                       .may_share = may_share,
                       .made = made,
                       .unread = unread,
                       .sizes = sizes};

    list_reads(&problem, sharing);
    list_needs(&problem);
    g_autoptr(GArray) order = find_order(&problem);
    if (order)
        rearrange(lifetimes->timeline->nodes, order);
    lists_clear(&problem.needs);
    lists_clear(&problem.enables);
    lists_clear(&problem.reads);
    lists_clear(&problem.readers);
    return order != NULL;
}
