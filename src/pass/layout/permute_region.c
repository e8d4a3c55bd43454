#include "pass/layout/permute_region.h"

#include "analysis/liveness.h"
#include "base/error.h"
#include "ops/axis_map.h"
#include "ops/build.h"
#include "ops/infer.h"

#include <string.h>

enum { MAX_CANDIDATES = 8 };

/* A tensor that the region uses and does not compute. */
typedef struct {
    Value *value;
    guint n_uses; /* within the region */
    Node *first_user;
    Value *source; /* what it is a permute of, by `axes`; else NULL */
    int axes[MAX_RANK];
    Value *turned; /* its stand-in, once there is one */
} Entry;

struct PermuteRegion {
    int rank;
    GHashTable *members; /* from a node to its region's seed */
    Node *seed;
    GPtrArray *nodes;
    GPtrArray *entries;
    GHashTable *entry_of;
    GPtrArray *exits; /* permutes of the region's values */
    /* The new values are the old ones permuted by `turn`, which `back` undoes. */
    int turn[MAX_RANK], back[MAX_RANK];
};

static bool contains(const PermuteRegion *region, const Node *node) {
    return g_hash_table_lookup(region->members, node) == region->seed;
}

static void add_if_member(PermuteRegion *region, Node *node) {
    if (node->graph != region->seed->graph || g_hash_table_contains(region->members, node))
        return;
    g_autoptr(AxisMap) map = axis_map_new(node);
    if (!map || !map->in_any_order || map->n_axes != region->rank)
        return;
    g_hash_table_insert(region->members, node, region->seed);
    g_ptr_array_add(region->nodes, node);
}

PermuteRegion *permute_region_new(Node *seed, GHashTable *members) {
    PermuteRegion *region = g_new0(PermuteRegion, 1);
    region->rank = node_result(seed)->type->rank;
    region->members = members;
    region->seed = seed;
    region->nodes = g_ptr_array_new();
    region->entries = g_ptr_array_new_with_free_func(g_free);
    region->exits = g_ptr_array_new();
    add_if_member(region, seed);
    for (guint i = 0; i < region->nodes->len; i++) {
        const Node *node = region->nodes->pdata[i];
        FOR_EACH_OPERAND(use, node)
            add_if_member(region, use->value->producer);
        FOR_EACH_USE(use, node_result(node))
            add_if_member(region, use->node);
    }
    nodes_sort(region->nodes);
    return region;
}

void permute_region_free(PermuteRegion *region) {
    if (!region)
        return;
    g_ptr_array_unref(region->nodes);
    g_ptr_array_unref(region->entries);
    g_ptr_array_unref(region->exits);
    g_clear_pointer(&region->entry_of, g_hash_table_unref);
    g_free(region);
}

Node *permute_region_first(const PermuteRegion *region) {
    return region->nodes->pdata[0];
}

static bool is_exit(const PermuteRegion *region, const Node *user) {
    int axes[MAX_RANK];
    return user->graph == region->seed->graph && role_permute(user, axes);
}

/* Whether this user needs the value in the order that it has now. */
static bool is_outsider(const PermuteRegion *region, const Node *user) {
    return !contains(region, user) && !is_exit(region, user) && !role_dtype_assert(user);
}

static void add_entry(PermuteRegion *region, Value *value, Node *user) {
    Entry *entry = g_hash_table_lookup(region->entry_of, value);
    if (!entry) {
        entry = g_new0(Entry, 1);
        entry->value = value;
        entry->first_user = user;
        Value *source = role_permute(value->producer, entry->axes);
        if (source && value->producer->graph == user->graph && source->type->rank == region->rank &&
            !contains(region, source->producer))
            entry->source = source;
        g_hash_table_insert(region->entry_of, value, entry);
        g_ptr_array_add(region->entries, entry);
    }
    entry->n_uses++;
}

/* False if an operand's rank is not known. */
static bool find_border(PermuteRegion *region) {
    region->entry_of = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < region->nodes->len; i++) {
        Node *node = region->nodes->pdata[i];
        g_autoptr(AxisMap) map = axis_map_new(node);
        for (const AxisSide *side = map->operands; side < map->results; side++) {
            if (side->rank < 0)
                return false;
            if (!contains(region, side->value->producer) && axis_map_has_order(map, side))
                add_entry(region, side->value, node);
        }
        FOR_EACH_USE(use, node_result(node)) {
            if (is_exit(region, use->node))
                g_ptr_array_add(region->exits, use->node);
        }
    }
    return true;
}

void permute_compose(int rank, const int *first, const int *second, int *both) {
    for (int i = 0; i < rank; i++)
        both[i] = first[second[i]];
}

static bool cancel(int rank, const int *first, const int *second) {
    int both[MAX_RANK];
    permute_compose(rank, first, second, both);
    return order_is_contiguous(rank, both);
}

/* The sizes that broadcasting gives an operand of lower rank. */
static void pad_sizes(const Type *type, int rank, Sym *sizes) {
    for (int i = 0; i < rank; i++)
        sizes[i] = i < rank - type->rank ? sym_int(1) : type->sizes[i - (rank - type->rank)];
}

/* Whether a reshape is enough, as with a bias that has one dim above 1. */
static bool turns_in_place(const PermuteRegion *region, const Type *type, const int *turn) {
    Sym sizes[MAX_RANK];
    pad_sizes(type, region->rank, sizes);
    int last = -1, n_ones = 0;
    for (int i = 0; i < region->rank; i++) {
        if (sym_is(sizes[turn[i]], 1))
            n_ones++;
        else if (turn[i] < last)
            return false;
        else
            last = turn[i];
    }
    return n_ones == region->rank - 1 && type_is_static(type);
}

/* The permutes that an order would add, less those it would remove. */
typedef struct {
    int64_t count;
    double bytes;
} Cost;

static void charge(Cost *cost, int sign, const Value *value) {
    uint64_t bytes;
    cost->count += sign;
    if (type_bytes(value->type, value_ranges(value), &bytes))
        cost->bytes += sign * (double)bytes;
}

static bool has_outsider(const PermuteRegion *region, const Value *value) {
    FOR_EACH_USE(use, value) {
        if (is_outsider(region, use->node))
            return true;
    }
    return false;
}

/* Asserts of its dtype can look at its source as well. */
static bool is_used_elsewhere(const Entry *entry) {
    enum { MAX_ASSERTS = 4 };
    guint others = entry->value->n_uses - entry->n_uses;
    if (others == 0 || others > MAX_ASSERTS)
        return others > 0;
    FOR_EACH_USE(use, entry->value)
        others -= role_dtype_assert(use->node) != NULL;
    return others > 0;
}

static Cost cost_of(const PermuteRegion *region, const int *turn) {
    Cost cost = {0};
    int back[MAX_RANK], axes[MAX_RANK];
    role_invert_axes(region->rank, turn, back);
    for (guint i = 0; i < region->entries->len; i++) {
        const Entry *entry = region->entries->pdata[i];
        if (entry->source && !is_used_elsewhere(entry))
            charge(&cost, -1, entry->value);
        if (entry->source ? !cancel(region->rank, entry->axes, turn)
                          : !turns_in_place(region, entry->value->type, turn))
            charge(&cost, 1, entry->value);
    }
    for (guint i = 0; i < region->exits->len; i++) {
        const Value *source = role_permute(region->exits->pdata[i], axes);
        if (cancel(region->rank, back, axes))
            charge(&cost, -1, source);
    }
    for (guint i = 0; i < region->nodes->len; i++) {
        const Value *result = node_result(region->nodes->pdata[i]);
        if (has_outsider(region, result))
            charge(&cost, 1, result);
    }
    return cost;
}

typedef struct {
    int count;
    int turns[MAX_CANDIDATES][MAX_RANK];
} Candidates;

static void propose(Candidates *candidates, int rank, const int *turn) {
    size_t size = sizeof(int) * (size_t)rank;
    for (int i = 0; i < candidates->count; i++) {
        if (memcmp(candidates->turns[i], turn, size) == 0)
            return;
    }
    if (candidates->count < MAX_CANDIDATES && !order_is_contiguous(rank, turn))
        memcpy(candidates->turns[candidates->count++], turn, size);
}

bool permute_region_choose_order(PermuteRegion *region) {
    if (!find_border(region))
        return false;
    Candidates candidates = {0};
    int turn[MAX_RANK];
    for (guint i = 0; i < region->exits->len; i++) {
        role_permute(region->exits->pdata[i], turn);
        propose(&candidates, region->rank, turn);
    }
    for (guint i = 0; i < region->entries->len; i++) {
        const Entry *entry = region->entries->pdata[i];
        if (!entry->source)
            continue;
        role_invert_axes(region->rank, entry->axes, turn);
        propose(&candidates, region->rank, turn);
    }
    Cost best = {0};
    for (int i = 0; i < candidates.count; i++) {
        Cost cost = cost_of(region, candidates.turns[i]);
        if (cost.count >= best.count || cost.bytes > 0)
            continue;
        best = cost;
        memcpy(region->turn, candidates.turns[i], sizeof region->turn);
        role_invert_axes(region->rank, region->turn, region->back);
    }
    return best.count < 0;
}

const Value *permute_region_delicate_value(const PermuteRegion *region, Aliases *aliases) {
    const Value *value = NULL;
    for (guint i = 0; i < region->nodes->len; i++) {
        value = node_result(region->nodes->pdata[i]);
        if (aliases_strides_may_matter(aliases, value))
            break;
    }
    return value;
}

bool permute_layout_will_do(const Value *used, const Type *old, const Type *now) {
    const Ranges *ranges = value_ranges(used);
    if (!type_has_strides(old) || type_same_layout(old, now, ranges))
        return true;
    FOR_EACH_USE(use, used) {
        if (!role_is_known(use->node) || role_reads_storage(use->node) ||
            role_draws_by_layout(use->node))
            return false;
    }
    return type_layout(now, ranges) == LAYOUT_CONTIGUOUS;
}

static bool is_view(const Node *permute) {
    return role_alias(node_result(permute), NULL) == ALIAS_ALWAYS;
}

/* Views of the same memory see the same writes. Anything else has to see none. */
static bool check_memory(const PermuteRegion *region, Aliases *aliases, GError **error) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    bool only_views = true;
    for (guint i = 0; i < region->entries->len; i++) {
        const Entry *entry = region->entries->pdata[i];
        g_ptr_array_add(values, entry->value);
        if (entry->source) {
            g_ptr_array_add(values, entry->source);
            only_views &= is_view(entry->value->producer);
        }
    }
    for (guint i = 0; i < region->exits->len; i++) {
        g_ptr_array_add(values, node_result(region->exits->pdata[i]));
        only_views &= is_view(region->exits->pdata[i]);
    }
    for (guint i = 0; i < region->nodes->len; i++) {
        g_ptr_array_add(values, node_result(region->nodes->pdata[i]));
        only_views &= !aliases_hinge_on_strides(aliases, region->nodes->pdata[i]);
    }
    for (guint i = 0; i < values->len; i++) {
        const Value *value = values->pdata[i];
        const Node *obstacle = aliases_reshaper(aliases, value);
        if (!obstacle && !only_views &&
            aliases_written_between(aliases, value, value->producer, NULL))
            obstacle = aliases_write_before(aliases, value, region->seed->graph->output);
        if (obstacle)
            return decline(error, "%s writes to the memory of %s", node_name(obstacle),
                           value->name);
    }
    return true;
}

static Value *turn_entry(const PermuteRegion *region, const Entry *entry, GError **error) {
    Node *before = entry->first_user;
    int rank = region->rank, axes[MAX_RANK];
    if (entry->source) {
        permute_compose(rank, entry->axes, region->turn, axes);
        return order_is_contiguous(rank, axes) ? entry->source
                                               : build_permute(before, entry->source, axes, error);
    }
    Value *value = entry->value;
    Sym sizes[MAX_RANK], turned[MAX_RANK];
    pad_sizes(value->type, rank, sizes);
    if (turns_in_place(region, value->type, region->turn)) {
        for (int i = 0; i < rank; i++)
            turned[i] = sizes[region->turn[i]];
        return build_reshape(before, value, rank, turned, error);
    }
    if (value->type->rank < rank)
        value = build_reshape(before, value, rank, sizes, error);
    return value ? build_permute(before, value, region->turn, error) : NULL;
}

static bool retype(Node *node, GError **error) {
    g_autoptr(Inference) inference = infer_node(node);
    if (inference->status != INFER_OK || inference->types->len != 1)
        return decline(error, "no type can be inferred for %s", node_name(node));
    edit_set_type(node_result(node), inference->types->pdata[0], true);
    return true;
}

static bool check_layout(const Value *used, const Type *old, const Type *now, GError **error) {
    return permute_layout_will_do(used, old, now) ||
           decline(error, "without its permutes, %s would have other strides", used->name);
}

/* Gives the users outside the region what they had. */
static bool serve_outsiders(const PermuteRegion *region, Node *node, const Type *old,
                            Aliases *aliases, GError **error) {
    Value *result = node_result(node);
    if (!has_outsider(region, result))
        return true;
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    FOR_EACH_USE(use, result) {
        if (is_outsider(region, use->node))
            g_ptr_array_add(uses, use);
    }
    Value *restored = build_permute(node->next, result, region->back, error);
    if (!restored)
        return false;
    for (guint i = 0; i < uses->len; i++)
        edit_set_use(uses->pdata[i], restored);
    if (aliases_strides_may_matter(aliases, result))
        aliases_join(aliases, result, restored);
    return check_layout(restored, old, restored->type, error);
}

static bool turn_node(const PermuteRegion *region, Node *node, Aliases *aliases, GError **error) {
    const Type *old = node_result(node)->type;
    FOR_EACH_OPERAND(use, node) {
        const Entry *entry = g_hash_table_lookup(region->entry_of, use->value);
        if (entry)
            edit_set_use(use, entry->turned);
    }
    return retype(node, error) && serve_outsiders(region, node, old, aliases, error);
}

static bool turn_exit(const PermuteRegion *region, Node *exit, Aliases *aliases, GError **error) {
    int axes[MAX_RANK], both[MAX_RANK];
    Value *source = role_permute(exit, axes), *result = node_result(exit);
    const Type *old = result->type;
    permute_compose(region->rank, region->back, axes, both);
    if (!order_is_contiguous(region->rank, both)) {
        build_set_permute(exit, source, both);
        return retype(exit, error) && check_layout(result, old, result->type, error);
    }
    if (!check_layout(result, old, source->type, error) ||
        !aliases_check_replacement(aliases, result, source, error))
        return false;
    aliases_join(aliases, result, source);
    edit_replace_uses(result, source);
    edit_erase(exit);
    return true;
}

static void release_entry(const Entry *entry) {
    if (!entry->source)
        return;
    for (Use *use; (use = entry->value->first_use) && role_dtype_assert(use->node);)
        edit_set_use(use, entry->source);
    liveness_sweep(entry->value->producer);
}

bool permute_region_apply(PermuteRegion *region, Aliases *aliases, GError **error) {
    if (!check_memory(region, aliases, error))
        return false;
    for (guint i = 0; i < region->entries->len; i++) {
        Entry *entry = region->entries->pdata[i];
        entry->turned = turn_entry(region, entry, error);
        if (!entry->turned)
            return false;
    }
    for (guint i = 0; i < region->nodes->len; i++) {
        if (!turn_node(region, region->nodes->pdata[i], aliases, error))
            return false;
    }
    for (guint i = 0; i < region->exits->len; i++) {
        if (!turn_exit(region, region->exits->pdata[i], aliases, error))
            return false;
    }
    for (guint i = 0; i < region->entries->len; i++)
        release_entry(region->entries->pdata[i]);
    return true;
}
