#include "analysis/layout/waste.h"
#include "analysis/liveness.h"
#include "ops/build.h"
#include "pass/layout/permute_region.h"
#include "pass/layout/restride.h"
#include "pass/support/replace.h"

typedef struct {
    PassContext *context;
    Graph *graph;
    Aliases *aliases;
    GHashTable *skipped; /* sites that the user turned down, which later rounds do not offer */
    bool changed;
    /* The rewrite at hand. */
    Rewrite rewrite;
    PermuteRegion *region;
    bool declined;
} Fusion;

static bool attempt(PassContext *context, Node *site, void *data, GError **error) {
    Fusion *fusion = data;
    fusion->declined = !fusion->rewrite(context, site, fusion, error);
    return !fusion->declined;
}

static void offer(Fusion *fusion, Node *site, const Value *restrided, Rewrite rewrite) {
    if (g_hash_table_contains(fusion->skipped, site))
        return;
    fusion->rewrite = rewrite;
    fusion->declined = false;
    if (restride_rewrite(fusion->context, fusion->aliases, restrided, site, attempt, fusion))
        fusion->changed = true;
    else if (!fusion->declined)
        g_hash_table_add(fusion->skipped, site);
}

/* What the node permutes in the end, looking through one earlier permute; else NULL. */
static Value *composed_source(const Node *node, int *both) {
    int outer[MAX_RANK], inner[MAX_RANK];
    Value *middle = role_permute(node, outer);
    if (!middle)
        return NULL;
    int rank = middle->type->rank;
    Value *source = role_permute(middle->producer, inner);
    if (source && source->type->rank == rank && middle->producer->graph == node->graph) {
        permute_compose(rank, inner, outer, both);
        return source;
    }
    order_contiguous(rank, both);
    return order_is_contiguous(rank, outer) ? middle : NULL;
}

/* Two permutes that cancel may still have to give a tensor of their own, or another layout. */
static bool cancel(Fusion *fusion, Node *site, Value *source, GError **error) {
    Value *result = node_result(site);
    bool will_do = permute_layout_will_do(result, result->type, source->type);
    if (will_do && replace_with_equal(fusion->aliases, result, source, NULL))
        return true;
    if (role_alias(result, NULL) != ALIAS_NONE)
        return decline(error, "it cancels, but %s cannot take its place", source->name);
    Value *copy = build_copy(site, source, NULL, error);
    if (!copy)
        return false;
    aliases_join(fusion->aliases, result, copy);
    edit_replace_uses(result, copy);
    liveness_sweep(site);
    return true;
}

/* Whether the site can read the source directly, at its own place in the graph. */
static bool check_middle(Aliases *aliases, const Node *site, const Value *middle,
                         const Value *source, bool cancels, GError **error) {
    const Node *reshaper = aliases_reshaper(aliases, middle);
    if (reshaper || (reshaper = aliases_reshaper(aliases, source)))
        return decline(error, "%s changes a shape in place", node_name(reshaper));
    if (middle == source || role_alias(middle, NULL) == ALIAS_ALWAYS)
        return true;
    if (!cancels && role_alias(node_result(site), NULL) != ALIAS_NONE)
        return decline(error, "it is a view of a copy, which one permute cannot be");
    if (aliases_written_between(aliases, source, middle->producer, site) ||
        aliases_written_between(aliases, middle, middle->producer, site))
        return decline(error, "a write comes between it and %s", middle->name);
    return true;
}

static bool fuse_pair(G_GNUC_UNUSED PassContext *context, Node *site, void *data, GError **error) {
    Fusion *fusion = data;
    int axes[MAX_RANK], both[MAX_RANK];
    Value *middle = role_permute(site, axes), *source = composed_source(site, both);
    bool cancels = order_is_contiguous(source->type->rank, both);
    if (!check_middle(fusion->aliases, site, middle, source, cancels, error))
        return false;
    if (cancels)
        return cancel(fusion, site, source, error);
    build_set_permute(site, source, both);
    liveness_sweep(middle->producer);
    return true;
}

static void fuse_pairs(Fusion *fusion) {
    int both[MAX_RANK];
    PASS_FOR_EACH_NODE(node, fusion->context, fusion->graph) {
        if (composed_source(node, both))
            offer(fusion, node, node_result(node), fuse_pair);
    }
}

static bool turn_region(G_GNUC_UNUSED PassContext *context, G_GNUC_UNUSED Node *site, void *data,
                        GError **error) {
    Fusion *fusion = data;
    return permute_region_apply(fusion->region, fusion->aliases, error);
}

static void turn_region_of(Fusion *fusion, Value *seed, const int *order, GHashTable *seen) {
    g_autoptr(PermuteRegion) region =
        seed->producer->graph == fusion->graph ? permute_region_new(seed, order, seen) : NULL;
    fusion->region = region;
    if (region)
        offer(fusion, permute_region_first(region),
              permute_region_delicate_value(region, fusion->aliases), turn_region);
}

/* Only a region that touches a permute has anything to gain: the one before it, or the one after.
 */
static void turn_regions(Fusion *fusion) {
    g_autoptr(GHashTable) seen = permute_regions_seen();
    int axes[MAX_RANK], back[MAX_RANK];
    PASS_FOR_EACH_NODE(node, fusion->context, fusion->graph) {
        Value *source = role_permute(node, axes);
        if (source)
            turn_region_of(fusion, source, axes, seen);
        if (!node->live || !(source = role_permute(node, axes)) ||
            node_result(node)->type->rank != source->type->rank)
            continue;
        role_invert_axes(source->type->rank, axes, back);
        turn_region_of(fusion, node_result(node), back, seen);
    }
}

/* The copies that change a layout, which they may not have to once permutes are gone. */
static GPtrArray *find_repackers(const Graph *graph) {
    GPtrArray *repackers = g_ptr_array_new();
    FOR_EACH_NODE(node, graph) {
        if (role_is_elementwise(node) && role_noop(node) && !waste_idle_source(node))
            g_ptr_array_add(repackers, node);
    }
    return repackers;
}

static bool drop_copy(G_GNUC_UNUSED PassContext *context, Node *site, void *data,
                      G_GNUC_UNUSED GError **error) {
    replace_if_idle(((Fusion *)data)->aliases, site);
    return true;
}

static void drop_idle(Fusion *fusion, const GPtrArray *repackers) {
    for (guint i = 0; i < repackers->len; i++) {
        Node *node = repackers->pdata[i];
        if (node->live && pass_settle(fusion->context, node, NULL) && waste_idle_source(node))
            offer(fusion, node, node_result(node), drop_copy);
    }
}

typedef struct {
    guint count;
    uint64_t bytes;
    bool has_unknown_size, is_dynamic;
} Traffic;

static Traffic measure(const Graph *graph) {
    Traffic traffic = {0};
    int axes[MAX_RANK];
    FOR_EACH_NODE(node, graph) {
        const Value *source = role_permute(node, axes);
        uint64_t bytes = 0;
        if (!source)
            continue;
        traffic.count++;
        traffic.has_unknown_size |= !type_bytes(source->type, graph_ranges(graph), &bytes);
        traffic.is_dynamic |= type_is_dynamic(source->type);
        traffic.bytes += bytes;
    }
    return traffic;
}

static void report(PassContext *context, const Graph *graph, Traffic before, Traffic after) {
    if (after.count >= before.count && after.bytes >= before.bytes)
        return;
    g_autofree char *path = graph_path(graph);
    g_autofree char *count = after.count < before.count
                                 ? g_strdup_printf("%u of %u permutes are gone",
                                                   before.count - after.count, before.count)
                                 : g_strdup("permutes stand on smaller tensors");
    pass_note(context, "%s: %s, and %s%" G_GUINT64_FORMAT " bytes are no longer moved%s", path,
              count, before.has_unknown_size ? "at least " : "",
              before.bytes - MIN(before.bytes, after.bytes),
              before.is_dynamic ? " at the example sizes" : "");
}

/* Each rewrite removes a node, shortens a run of permutes or moves fewer bytes. Bytes are partly
 * guessed, so that alone would not prove that the rounds end. */
enum { MAX_ROUNDS = 100 };

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    Traffic before = measure(graph);
    if (before.count == 0)
        return true;
    g_autoptr(GPtrArray) repackers = find_repackers(graph);
    g_autoptr(GHashTable) skipped = g_hash_table_new(NULL, NULL);
    bool again = true;
    for (int round = 0; again && round < MAX_ROUNDS && !pass_failure(context); round++) {
        g_autoptr(Aliases) aliases = aliases_new(graph);
        Fusion fusion = {context, graph, aliases, skipped};
        fuse_pairs(&fusion);
        turn_regions(&fusion);
        drop_idle(&fusion, repackers);
        again = fusion.changed;
    }
    report(context, graph, before, measure(graph));
    return true;
}

const Pass fuse_permutes_pass = {
    .name = "fuse-permutes",
    .summary = "Compose and cancel permutes, or move them to where tensors are small",
    .visit = VISIT_EVERY_GRAPH,
    .is_cleanup = true,
    .reach = REACH_ALL,
    .run = run,
};
