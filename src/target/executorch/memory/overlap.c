#include "target/executorch/memory/overlap.h"

#include "analysis/lifetimes.h"
#include "ops/runtime.h"
#include "target/executorch/memory/in_place.h"

#include <inttypes.h>

/* Bytes that a tensor expects to find as it left them. */
typedef struct {
    Value *holder;
    Placement place;
    Value *culprit; /* what has been written there since, or NULL */
} Claim;

typedef struct {
    Value *holder;   /* the first value with these bytes; the rest is about that one alone */
    guint last_read; /* after which its claim can be forgotten */
    guint stretch;   /* how many loops had begun where it was defined */
    bool gathering;  /* a loop that fills it is under way */
    bool reported;
} Facts;

typedef struct {
    const Program *program;
    const Timeline *timeline;
    Facts *facts; /* by value id */
    GArray *claims, *faults;
    guint position;
} Rehearsal;

static Value *holder_of(const Rehearsal *walk, const Value *value) {
    return walk->facts[value->id].holder;
}

static Claim *claim_at(const GArray *claims, guint index) {
    return &g_array_index(claims, Claim, index);
}

G_GNUC_PRINTF(3, 4)
static void report(Rehearsal *walk, Value *tensor, const char *format, ...) {
    va_list arguments;

    if (walk->facts[tensor->id].reported)
        return;
    walk->facts[tensor->id].reported = true;
    va_start(arguments, format);
    PlanFault fault = {tensor, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(walk->faults, fault);
}

static void check_place(Rehearsal *walk, Value *value) {
    const Placement *place = value->placement, *base = holder_of(walk, value)->placement;
    const Program *program = walk->program;
    bool exists = place && place->arena >= 0 && place->arena < program->n_arenas;
    uint64_t room = exists ? program->arena_sizes[place->arena] : 0;

    if (place && place->size && (place->size > room || place->offset > room - place->size))
        report(walk, value,
               "%s has %" PRIu64 " bytes at offset %" PRIu64
               " of arena %d, which has only %" PRIu64,
               value->name, place->size, place->offset, place->arena, room);
    if (g_str_equal(value->producer->op, OP_PLANNED_VIEW) &&
        (place && base ? place->arena != base->arena || place->offset != base->offset
                       : place != base))
        report(walk, value, "the view %s does not lie on %s", value->name,
               holder_of(walk, value)->name);
}

static void survey(Rehearsal *walk) {
    const GPtrArray *nodes = walk->timeline->nodes;
    g_autofree bool *starts_loop = g_new0(bool, nodes->len);
    guint stretch = 0;

    for (guint i = 0; i < walk->timeline->jumps->len; i++) {
        Jump jump = g_array_index(walk->timeline->jumps, Jump, i);

        starts_loop[jump.to] |= jump.to <= jump.from;
    }
    FOR_EACH_PLACEHOLDER(value, walk->program->graph)
        walk->facts[value->id] = (Facts){value, value_is_weight(value) ? G_MAXUINT : 0};
    for (guint position = 1; position < nodes->len; position++) {
        const Node *node = nodes->pdata[position];

        stretch += starts_loop[position];
        FOR_EACH_OPERAND(use, node) {
            Facts *facts = &walk->facts[holder_of(walk, use->value)->id];
            bool may_return = facts->stretch != stretch ||
                              (stretch && runtime_is_planned(facts->holder->producer));

            facts->last_read = MAX(facts->last_read, may_return ? G_MAXUINT : position);
        }
        for (int i = 0; i < node->n_results; i++) {
            Value *result = node->results[i];
            const Value *base =
                runtime_viewed(node) ? runtime_viewed(node) : runtime_overwritten(result);

            walk->facts[result->id] =
                (Facts){base ? holder_of(walk, base) : result, position, stretch};
            check_place(walk, result);
        }
    }
}

static bool overlap(const Placement *a, const Placement *b) {
    return a->arena == b->arena && a->offset < b->offset + b->size &&
           b->offset < a->offset + a->size;
}

/* Also forgets the claims that nothing will ask about. */
static void forget(Rehearsal *walk, const Value *holder) {
    for (guint i = walk->claims->len; i-- > 0;) {
        const Value *other = claim_at(walk->claims, i)->holder;

        if (other == holder || walk->facts[other->id].last_read < walk->position)
            g_array_remove_index_fast(walk->claims, i);
    }
}

static void write_to(Rehearsal *walk, Value *value) {
    if (!value->placement || !value->placement->size)
        return;
    Claim own = {value, *value->placement, NULL};
    forget(walk, value);
    for (guint i = 0; i < walk->claims->len; i++) {
        Claim *claim = claim_at(walk->claims, i);

        if (!claim->culprit && overlap(&claim->place, &own.place))
            claim->culprit = value;
    }
    g_array_append_val(walk->claims, own);
}

static void move_to(Rehearsal *walk, Value *target, const Value *source) {
    if (source == target)
        return;
    forget(walk, target);
    for (guint i = walk->claims->len; i-- > 0;) {
        Claim claim = *claim_at(walk->claims, i);

        if (claim.holder == source) {
            claim.holder = target;
            g_array_append_val(walk->claims, claim);
        }
    }
}

static void report_claim(Rehearsal *walk, const Claim *claim, const Node *reader) {
    const Placement *place = claim->culprit->placement;
    g_autofree char *need =
        !reader ? g_strdup("it is set at the same time")
        : reader->kind != NODE_OUTPUT
            ? g_strdup_printf("%s %s still needs it",
                              reader->instruction ? "instruction" : "the view",
                              reader->instruction ? reader->instruction : node_name(reader))
        : value_is_weight(claim->holder) ? g_strdup("it is state, which the next call needs")
                                         : g_strdup("it is an output");

    report(walk, claim->culprit,
           "%s (%" PRIu64 " bytes at offset %" PRIu64 " of arena %d) is written over %s (%" PRIu64
           " bytes at offset %" PRIu64 "), though %s",
           claim->culprit->name, place->size, place->offset, place->arena, claim->holder->name,
           claim->place.size, claim->place.offset, need);
}

static bool is_doubt(const Node *node, const Use *use) {
    const Arg *list = runtime_is_delegate(node) ? node_arg(node, ARG_OVER) : NULL;

    for (int i = 0; list && list->kind == ARG_LIST && i < list->list.count; i++)
        if (&list->list.items[i].use == use)
            return true;
    return false;
}

/* Once before the node writes, and once after, when its results count too. */
static void check_reads(Rehearsal *walk, const Node *node, bool has_written) {
    for (guint i = 0; i < walk->claims->len; i++) {
        const Claim *claim = claim_at(walk->claims, i);
        if (!claim->culprit)
            continue;
        bool is_exact = has_written && claim->culprit == node_result(node) &&
                        claim->culprit->placement->offset == claim->place.offset;
        bool is_needed = has_written ? claim->holder->producer == node
                                     : node->kind == NODE_OUTPUT && value_is_weight(claim->holder);
        FOR_EACH_OPERAND(use, node)
            is_needed |= holder_of(walk, use->value) == claim->holder && !is_doubt(node, use) &&
                         !(is_exact && in_place_works(node, use));
        if (is_needed)
            report_claim(walk, claim, node);
    }
}

static void run_node(Rehearsal *walk, const Node *node) {
    if (g_str_equal(node->op, OP_MOVE) && node->n_results == 1) {
        const Value *source = arg_as_value(node_arg(node, "from"));

        move_to(walk, holder_of(walk, node->results[0]), source ? holder_of(walk, source) : NULL);
        return;
    }
    if (runtime_viewed(node))
        return;
    check_reads(walk, node, false);
    for (int i = 0; i < node->n_results; i++) {
        Facts *facts = &walk->facts[node->results[i]->id];

        if (facts->holder == node->results[i] && !facts->gathering)
            write_to(walk, node->results[i]);
    }
    if (node->n_results && g_str_equal(node->op, OP_GATHER))
        walk->facts[holder_of(walk, node->results[0])->id].gathering = true;
    check_reads(walk, node, true);
}

static void merge(GArray **into, const GArray *claims) {
    if (!*into)
        *into = g_array_new(false, false, sizeof(Claim));
    guint had = (*into)->len;
    for (guint i = 0; i < claims->len; i++) {
        const Claim *claim = claim_at(claims, i);
        guint same = 0;

        while (same < had && (claim_at(*into, same)->holder != claim->holder ||
                              claim_at(*into, same)->place.offset != claim->place.offset ||
                              claim_at(*into, same)->place.arena != claim->place.arena))
            same++;
        if (same == had)
            g_array_append_val(*into, *claim);
        else if (claim->culprit)
            claim_at(*into, same)->culprit = claim->culprit;
    }
}

static void end_loop(Rehearsal *walk, Jump loop) {
    for (guint position = loop.to; position < loop.from; position++) {
        const Value *result = node_result(walk->timeline->nodes->pdata[position]);

        if (result)
            walk->facts[result->id].gathering = false;
    }
}

static void set_placeholders(Rehearsal *walk) {
    FOR_EACH_PLACEHOLDER(value, walk->program->graph) {
        if (value->kind == VALUE_INPUT || value->n_uses ||
            (value->storage && !value->storage->unreadable)) {
            check_place(walk, value);
            write_to(walk, value);
        }
    }
    for (guint i = 0; i < walk->claims->len; i++)
        if (claim_at(walk->claims, i)->culprit)
            report_claim(walk, claim_at(walk->claims, i), NULL);
}

static void run(Rehearsal *walk, guint most) {
    const GPtrArray *nodes = walk->timeline->nodes;
    g_autofree GArray **arriving = g_new0(GArray *, nodes->len);
    g_autofree guint *targets = g_new0(guint, nodes->len);
    g_autofree bool *repeated = g_new0(bool, nodes->len);

    for (guint i = 0; i < walk->timeline->jumps->len; i++)
        targets[g_array_index(walk->timeline->jumps, Jump, i).from] =
            g_array_index(walk->timeline->jumps, Jump, i).to;
    set_placeholders(walk);
    for (guint at = 1; at < nodes->len && walk->faults->len < most; at++) {
        const Node *node = nodes->pdata[at];

        if (arriving[at]) {
            merge(&walk->claims, arriving[at]);
            g_clear_pointer(&arriving[at], g_array_unref);
        }
        walk->position = at;
        run_node(walk, node);
        const Arg *condition = targets[at] ? node_arg(node, "condition") : NULL;
        if (targets[at] > at) {
            merge(&arriving[targets[at]], walk->claims);
            if (condition && condition->kind == ARG_BOOL && !condition->integer)
                g_array_set_size(walk->claims, 0);
        } else if (targets[at] && !repeated[at]) {
            repeated[at] = true;
            at = targets[at] - 1;
        } else if (targets[at]) {
            end_loop(walk, (Jump){at, targets[at]});
        }
    }
    for (guint at = 0; at < nodes->len; at++)
        g_clear_pointer(&arriving[at], g_array_unref);
}

static void clear_fault(void *fault) {
    g_free(((PlanFault *)fault)->cause);
}

GArray *overlap_find(const Program *program, guint most) {
    GArray *faults = g_array_new(false, false, sizeof(PlanFault));

    g_array_set_clear_func(faults, clear_fault);
    if (!program->n_arenas)
        return faults;
    g_autoptr(Timeline) timeline = timeline_new(program->graph);
    g_autoptr(GArray) claims = g_array_new(false, false, sizeof(Claim));
    g_autofree Facts *facts = g_new0(Facts, model_value_limit(program->model) + 1);
    Rehearsal walk = {program, timeline, facts, claims, faults, 0};
    survey(&walk);
    run(&walk, most);
    g_array_set_size(faults, MIN(faults->len, most));
    return faults;
}

bool overlap_is_blind_view(const Node *node) {
    const Value *base = g_str_equal(node->op, OP_PLANNED_VIEW) ? runtime_viewed(node) : NULL;

    return base && g_str_equal(base->producer->op, OP_MOVE) && node_has_users(node);
}

bool overlap_check(const Program *program, GError **error) {
    g_autoptr(GArray) faults = overlap_find(program, 1);

    return !faults->len || fail(error, "in %s, %s", program->graph->name,
                                g_array_index(faults, PlanFault, 0).cause);
}
