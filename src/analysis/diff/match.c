/* Pairs start from what is certain (inputs, outputs, nodes with a key of their own) and spread
 * along edges, the stronger evidence first. What edges do not reach is aligned in execution order.
 */
#include "analysis/diff/match.h"

#include "analysis/diff/match_keys.h"
#include "ops/schema.h"

enum { LOOK_AHEAD = 16 };

struct Match {
    Node **partners[SIDE_COUNT]; /* by node id */
    guint limits[SIDE_COUNT];
};

/* The ways in which a pair makes more pairs, in falling order of trust. */
typedef enum { UP_SAME, DOWN_SAME, UP_SIMILAR, DOWN_SIMILAR, SPREAD_COUNT } Spread;

typedef struct {
    Match *match;
    Keys *keys[SIDE_COUNT];
    Graph *graphs[SIDE_COUNT];
    GPtrArray *paired; /* the earlier model's nodes of this graph, as they were paired */
    guint spread[SPREAD_COUNT];
} Matcher;

typedef struct {
    uint64_t key;
    Node *node;
} Candidate;

Node *match_partner(const Match *match, const Node *node, Side side) {
    return node->id < match->limits[side] ? match->partners[side][node->id] : NULL;
}

const Arg *match_other_arg(const Node *node, int index, const Node *other) {
    const char *name = node->args[index].name;
    bool by_place = node->kind == NODE_OUTPUT || !name;
    if (index < other->n_args && (by_place || g_strcmp0(other->args[index].name, name) == 0))
        return &other->args[index].arg;
    return by_place ? NULL : schema_arg(other, name);
}

bool match_lone_fills(const Node *node, const char *name) {
    const Schema *schema = node->kind == NODE_OPERATOR && name ? schema_of(node) : NULL;
    const Param *param = schema ? schema_param(schema, name) : NULL;
    return param && param->list_length > 0;
}

static bool fills(const Arg *lone, const Arg *list) {
    if (lone->kind == ARG_LIST && lone->list.count == 1)
        lone = &lone->list.items[0];
    if (lone->kind != ARG_INT || list->kind != ARG_LIST || list->list.count == 0)
        return false;
    for (int i = 0; i < list->list.count; i++)
        if (!arg_equal(lone, &list->list.items[i]))
            return false;
    return true;
}

bool match_same_literal(const Arg *a, const Arg *b, bool lone_fills) {
    if (arg_is_none(a) || arg_is_none(b))
        return arg_is_none(a) && arg_is_none(b);
    if (lone_fills && (fills(a, b) || fills(b, a)))
        return true;
    if (a->kind == ARG_INT && b->kind == ARG_FLOAT)
        return (double)a->integer == b->real;
    if (a->kind == ARG_FLOAT && b->kind == ARG_INT)
        return a->real == (double)b->integer;
    if (a->kind != ARG_LIST || b->kind != ARG_LIST)
        return arg_equal(a, b);
    for (int i = 0; a->list.count == b->list.count && i < a->list.count; i++)
        if (!match_same_literal(&a->list.items[i], &b->list.items[i], false))
            return false;
    return a->list.count == b->list.count;
}

static uint64_t key_of(const Matcher *matcher, const Node *node, Side side, KeyKind kind) {
    return matcher->keys[side][node->id].of[kind];
}

static bool is_free(const Matcher *matcher, const Node *node, Side side) {
    return node->graph == matcher->graphs[side] && !matcher->match->partners[side][node->id];
}

static bool pair(Matcher *matcher, Node *before, Node *after) {
    if (!is_free(matcher, before, SIDE_BEFORE) || !is_free(matcher, after, SIDE_AFTER) ||
        before->kind != after->kind)
        return false;
    matcher->match->partners[SIDE_BEFORE][before->id] = after;
    matcher->match->partners[SIDE_AFTER][after->id] = before;
    g_ptr_array_add(matcher->paired, before);
    return true;
}

static bool pair_if_alike(Matcher *matcher, Node *before, Node *after, KeyKind kind) {
    return key_of(matcher, before, SIDE_BEFORE, kind) == key_of(matcher, after, SIDE_AFTER, kind) &&
           pair(matcher, before, after);
}

static void pair_operands(Matcher *matcher, const Arg *before, const Arg *after, KeyKind kind) {
    if (!after || before->kind != after->kind)
        return;
    if (before->kind == ARG_VALUE)
        pair_if_alike(matcher, before->use.value->producer, after->use.value->producer, kind);
    if (before->kind == ARG_LIST && (kind == KEY_LOCAL || before->list.count == after->list.count))
        for (int i = 0; i < MIN(before->list.count, after->list.count); i++)
            pair_operands(matcher, &before->list.items[i], &after->list.items[i], kind);
}

static int compare_candidates(const void *a, const void *b) {
    const Candidate *x = a, *y = b;
    if (x->key != y->key)
        return x->key < y->key ? -1 : 1;
    return (x->node->order > y->node->order) - (x->node->order < y->node->order);
}

static void add_candidate(const Matcher *matcher, GArray *list, Node *node, Side side,
                          KeyKind kind) {
    Candidate candidate = {key_of(matcher, node, side, kind), node};
    if (is_free(matcher, node, side))
        g_array_append_val(list, candidate);
}

static guint run_end(const GArray *list, guint start, uint64_t key) {
    while (start < list->len && g_array_index(list, Candidate, start).key == key)
        start++;
    return start;
}

/* Pairs candidates of equal key: in execution order, or only those that have no rival. */
static void pair_candidates(Matcher *matcher, GArray *before, GArray *after, bool only_unique) {
    g_array_sort(before, compare_candidates);
    g_array_sort(after, compare_candidates);
    for (guint i = 0, j = 0; i < before->len && j < after->len;) {
        const Candidate *a = &g_array_index(before, Candidate, i);
        const Candidate *b = &g_array_index(after, Candidate, j);
        uint64_t key = MIN(a->key, b->key);
        guint n_before = run_end(before, i, key) - i, n_after = run_end(after, j, key) - j;
        if (!only_unique || (n_before == 1 && n_after == 1))
            for (guint k = 0; k < MIN(n_before, n_after); k++)
                pair(matcher, a[k].node, b[k].node);
        i += n_before;
        j += n_after;
    }
}

static void pair_users(Matcher *matcher, const Value *before, const Value *after, KeyKind kind) {
    g_autoptr(GArray) old_users = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(GArray) new_users = g_array_new(FALSE, FALSE, sizeof(Candidate));
    FOR_EACH_USE(use, before)
        add_candidate(matcher, old_users, use->node, SIDE_BEFORE, kind);
    FOR_EACH_USE(use, after)
        add_candidate(matcher, new_users, use->node, SIDE_AFTER, kind);
    pair_candidates(matcher, old_users, new_users, false);
}

static void spread_from(Matcher *matcher, const Node *before, Spread way) {
    const Node *after = match_partner(matcher->match, before, SIDE_BEFORE);
    KeyKind kind = way == UP_SAME || way == DOWN_SAME ? KEY_LOCAL : KEY_OPERATOR;
    if (way == UP_SAME || way == UP_SIMILAR)
        for (int i = 0; i < before->n_args; i++)
            pair_operands(matcher, &before->args[i].arg, match_other_arg(before, i, after), kind);
    else
        for (int i = 0; i < MIN(before->n_results, after->n_results); i++)
            pair_users(matcher, before->results[i], after->results[i], kind);
}

/* Uses every way up to `weakest`, and a weaker one only when the stronger have nothing left. */
static void spread(Matcher *matcher, Spread weakest) {
    for (Spread way = 0; way <= weakest;) {
        if (matcher->spread[way] == matcher->paired->len) {
            way++;
            continue;
        }
        spread_from(matcher, matcher->paired->pdata[matcher->spread[way]++], way);
        way = 0;
    }
}

static void pair_unique(Matcher *matcher, KeyKind kind) {
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(Candidate));
    FOR_EACH_NODE(node, matcher->graphs[SIDE_BEFORE])
        add_candidate(matcher, before, node, SIDE_BEFORE, kind);
    FOR_EACH_NODE(node, matcher->graphs[SIDE_AFTER])
        add_candidate(matcher, after, node, SIDE_AFTER, kind);
    pair_candidates(matcher, before, after, true);
}

/* Callers pass inputs by position, so that is what pairs them, unless one came or went. */
static void pair_inputs(Matcher *matcher) {
    g_autoptr(GPtrArray) before = graph_inputs(matcher->graphs[SIDE_BEFORE]);
    g_autoptr(GPtrArray) after = graph_inputs(matcher->graphs[SIDE_AFTER]);
    for (guint i = 0; i < before->len; i++) {
        Node *input = ((Value *)before->pdata[i])->producer;
        Node *other = before->len == after->len
                          ? ((Value *)after->pdata[i])->producer
                          : graph_find_node(matcher->graphs[SIDE_AFTER], node_name(input));
        if (other)
            pair(matcher, input, other);
    }
}

static bool pair_if_identical(Matcher *matcher) {
    Node *before = matcher->graphs[SIDE_BEFORE]->first, *after = matcher->graphs[SIDE_AFTER]->first;
    for (const Node *a = before, *b = after; a || b; a = a->next, b = b->next)
        if (!a || !b ||
            key_of(matcher, a, SIDE_BEFORE, KEY_HISTORY) !=
                key_of(matcher, b, SIDE_AFTER, KEY_HISTORY))
            return false;
    for (; before && after; before = before->next, after = after->next)
        pair(matcher, before, after);
    return true;
}

/* Pairs the nearest two alike among the free nodes from `before` and from `after` on. */
static void pair_nearest(Matcher *matcher, Node *before, Node *after, KeyKind kind) {
    Node *old[LOOK_AHEAD], *new[LOOK_AHEAD];
    int n_old = 0, n_new = 0;
    for (; before && n_old < LOOK_AHEAD && is_free(matcher, before, SIDE_BEFORE);
         before = before->next)
        old[n_old++] = before;
    for (; after && n_new < LOOK_AHEAD && is_free(matcher, after, SIDE_AFTER); after = after->next)
        new[n_new++] = after;
    for (int distance = 0; distance < n_old + n_new - 1; distance++)
        for (int i = MAX(0, distance - n_new + 1); i <= MIN(distance, n_old - 1); i++)
            if (pair_if_alike(matcher, old[i], new[distance - i], kind))
                return;
}

static void pair_in_order(Matcher *matcher, KeyKind kind) {
    Node *after = matcher->graphs[SIDE_AFTER]->first;
    FOR_EACH_NODE(before, matcher->graphs[SIDE_BEFORE]) {
        if (is_free(matcher, before, SIDE_BEFORE)) {
            pair_nearest(matcher, before, after, kind);
            spread(matcher, kind == KEY_LOCAL ? DOWN_SAME : DOWN_SIMILAR);
        }
        const Node *partner = match_partner(matcher->match, before, SIDE_BEFORE);
        if (partner)
            after = partner->next;
    }
}

/* Two free operators with the same first operand, after the same node, are one that was replaced.
 */
static void pair_replaced(Matcher *matcher) {
    const Match *match = matcher->match;
    FOR_EACH_NODE(before, matcher->graphs[SIDE_BEFORE]) {
        const Node *previous =
            before->previous ? match_partner(match, before->previous, SIDE_BEFORE) : NULL;
        Node *after = previous ? previous->next : NULL;
        if (after && before->operands && after->operands &&
            match_partner(match, before->operands->value->producer, SIDE_BEFORE) ==
                after->operands->value->producer)
            pair(matcher, before, after);
    }
}

static void match_graphs(Matcher matcher, Graph *before, Graph *after) {
    g_autoptr(GPtrArray) paired = g_ptr_array_new();
    matcher = (Matcher){matcher.match, {matcher.keys[0], matcher.keys[1]}, {before, after}, paired};
    if (!pair_if_identical(&matcher)) {
        pair_inputs(&matcher);
        pair(&matcher, before->output, after->output);
        pair_unique(&matcher, KEY_HISTORY);
        spread(&matcher, DOWN_SAME);
        pair_unique(&matcher, KEY_LOCAL);
        spread(&matcher, DOWN_SAME);
        pair_in_order(&matcher, KEY_LOCAL);
        spread(&matcher, DOWN_SIMILAR);
        pair_in_order(&matcher, KEY_OPERATOR);
        pair_replaced(&matcher);
        spread(&matcher, DOWN_SIMILAR);
    }
    for (guint i = 0; i < paired->len; i++) {
        const Node *owner = paired->pdata[i];
        const Node *other = match_partner(matcher.match, owner, SIDE_BEFORE);
        for (int j = 0; j < owner->n_args && owner->n_bodies; j++) {
            const Arg *body = &owner->args[j].arg, *other_body = match_other_arg(owner, j, other);
            if (body->kind == ARG_GRAPH && other_body && other_body->kind == ARG_GRAPH)
                match_graphs(matcher, body->graph, other_body->graph);
        }
        for (int j = 0; j < MIN(owner->n_bodies, other->n_bodies); j++)
            if (!match_partner(matcher.match, owner->bodies[j]->output, SIDE_BEFORE) &&
                !match_partner(matcher.match, other->bodies[j]->output, SIDE_AFTER))
                match_graphs(matcher, owner->bodies[j], other->bodies[j]);
    }
}

static bool is_free_program(const Match *match, const Program *program, Side side) {
    return program && !match_partner(match, program->graph->output, side);
}

/* By name, and those that are left in order. */
static void match_programs(Matcher matcher, const Model *before, const Model *after) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < after->programs->len; i++)
        g_hash_table_insert(by_name, (void *)model_program(after, i)->graph->name,
                            model_program(after, i));
    for (guint i = 0; i < before->programs->len; i++) {
        Graph *graph = model_program(before, i)->graph;
        const Program *other = g_hash_table_lookup(by_name, graph->name);
        if (is_free_program(matcher.match, other, SIDE_AFTER))
            match_graphs(matcher, graph, other->graph);
    }
    for (guint i = 0, j = 0; i < before->programs->len && j < after->programs->len;) {
        if (!is_free_program(matcher.match, model_program(before, i), SIDE_BEFORE))
            i++;
        else if (!is_free_program(matcher.match, model_program(after, j), SIDE_AFTER))
            j++;
        else
            match_graphs(matcher, model_program(before, i++)->graph,
                         model_program(after, j++)->graph);
    }
}

Match *match_models(Model *before, Model *after, GError **error) {
    g_autofree Keys *old_keys = match_keys(before, error);
    g_autofree Keys *new_keys = old_keys ? match_keys(after, error) : NULL;
    if (!new_keys)
        return NULL;
    Match *match = g_new0(Match, 1);
    match->limits[SIDE_BEFORE] = model_node_limit(before);
    match->limits[SIDE_AFTER] = model_node_limit(after);
    for (Side side = 0; side < SIDE_COUNT; side++)
        match->partners[side] = g_new0(Node *, match->limits[side] + 1);
    match_programs((Matcher){match, {old_keys, new_keys}}, before, after);
    return match;
}

void match_free(Match *match) {
    if (!match)
        return;
    g_free(match->partners[SIDE_BEFORE]);
    g_free(match->partners[SIDE_AFTER]);
    g_free(match);
}
