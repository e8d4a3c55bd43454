#include "analysis/layout/axes.h"

#include "base/intern.h"
#include "ir/journal.h"
#include "ops/axis_map.h"
#include "ops/record.h"

/* How many nodes one search looks at, so that a key press costs the same in any model. */
enum { MAX_STEPS = 1024, MAX_SPATIAL = 3 };

typedef struct {
    const Model *model;
    uint64_t revision;
    GHashTable *axes; /* by Value; NULL where there are none */
} Cache;

static GHashTable *caches;

static void free_cache(gpointer data) {
    Cache *cache = data;
    g_hash_table_remove(caches, cache->model);
    g_hash_table_unref(cache->axes);
    g_free(cache);
}

static GHashTable *known_axes(Model *model) {
    if (!caches)
        caches = g_hash_table_new(NULL, NULL);
    Cache *cache = g_hash_table_lookup(caches, model);
    if (!cache) {
        cache = model_keep(model, g_new0(Cache, 1), free_cache);
        *cache = (Cache){model, history_revision(model), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(caches, model, cache);
    }
    if (cache->revision != history_revision(model))
        g_hash_table_remove_all(cache->axes);
    cache->revision = history_revision(model);
    return cache->axes;
}

/* A tensor whose dim `i` is dim `dims[i]` of the one that was asked about. */
typedef struct {
    const Value *value;
    int dims[MAX_RANK];
    const char *fixed; /* its roles, if an operator right at it says so */
} Member;

typedef struct {
    int rank, steps;
    GHashTable *known;
    GPtrArray *members;
    GHashTable *by_value;
    char roles[MAX_RANK + 1]; /* of the tensor that was asked about */
    bool disputed;
} Search;

static void vote(Search *search, const int *dims, const char *roles) {
    for (int i = 0; i < search->rank; i++) {
        char *role = &search->roles[dims[i]];
        search->disputed |= *role && *role != roles[i];
        *role = roles[i];
    }
}

static void reach(Search *search, const Value *value, const int *dims) {
    if (value->type->rank != search->rank)
        return;
    const Member *seen = g_hash_table_lookup(search->by_value, value);
    gpointer roles = NULL;
    size_t size = sizeof(int) * (size_t)search->rank;
    if (seen) {
        search->disputed |= memcmp(seen->dims, dims, size) != 0;
    } else if (g_hash_table_lookup_extended(search->known, value, NULL, &roles)) {
        if (roles)
            vote(search, dims, roles);
    } else {
        Member *member = g_new0(Member, 1);
        member->value = value;
        memcpy(member->dims, dims, size);
        g_ptr_array_add(search->members, member);
        g_hash_table_insert(search->by_value, (Value *)value, member);
    }
}

static const char *image_roles(ImageRole image, int rank) {
    static const char *const batched[] = {NULL, "NCL", "NCHW", "NCDHW"};
    bool fits = image.n_spatial >= 1 && image.n_spatial <= MAX_SPATIAL &&
                rank == image.batched + 1 + image.n_spatial;
    return fits ? intern_text(batched[image.n_spatial] + !image.batched) : NULL;
}

/* Goes through a node that gives or takes the member. */
static void cross(Search *search, Member *member, const Node *node) {
    ImageRole image;
    search->steps++;
    if (role_image(node, &image)) {
        const char *roles = image_roles(image, search->rank);
        if (roles && (member->value == node_result(node) || member->value == image.image))
            vote(search, member->dims, member->fixed = roles);
        return;
    }
    if (has_fact(node, CHANNELS_LAST) && node->operands) {
        static const char *const roles[] = {"NLC", "NHWC", "NDHWC"};
        int n_spatial = search->rank - 2;
        if (n_spatial >= 1 && n_spatial <= MAX_SPATIAL &&
            (member->value == node_result(node) || member->value == node->operands->value))
            vote(search, member->dims, member->fixed = intern_text(roles[n_spatial - 1]));
        return;
    }
    g_autoptr(AxisMap) map = axis_map_new(node);
    if (!map || !(turn_rank(node, map) || family_of(node) == FAMILY_PERMUTE))
        return;
    const AxisSide *own = axis_map_side(map, member->value);
    bool is_result = own >= map->results;
    for (int i = 0; i < (is_result ? map->n_operands : map->n_results); i++) {
        const AxisSide *other = is_result ? &map->operands[i] : &map->results[i];
        int dims[MAX_RANK];
        if (!axis_sides_match(own, other, dims) ||
            !axis_map_has_order(map, is_result ? other : own) ||
            (is_result && search->steps++ > MAX_STEPS))
            continue;
        for (int dim = 0; dim < search->rank; dim++)
            dims[dim] = member->dims[dims[dim]];
        reach(search, other->value, dims);
    }
}

static const char *verdict(const Search *search, const Member *member) {
    if (member->fixed || search->disputed || !search->roles[0])
        return member->fixed;
    char roles[MAX_RANK + 1] = "";
    for (int i = 0; i < search->rank; i++)
        roles[i] = search->roles[member->dims[i]];
    return intern_text(roles);
}

const char *axes_of(const Value *value) {
    int rank = value->type->rank;
    if (rank < 3 || rank > MAX_SPATIAL + 2)
        return NULL;
    GHashTable *known = known_axes(value->producer->graph->model);
    gpointer roles = NULL;
    if (g_hash_table_lookup_extended(known, value, NULL, &roles))
        return roles;

    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_value = g_hash_table_new(NULL, NULL);
    Search search = {.rank = rank, .known = known, .members = members, .by_value = by_value};
    int dims[MAX_RANK];
    order_contiguous(rank, dims);
    reach(&search, value, dims);
    guint n_visited = 0;
    while (n_visited < members->len && search.steps < MAX_STEPS) {
        Member *member = members->pdata[n_visited++];
        cross(&search, member, member->value->producer);
        for (const Use *use = member->value->first_use; use && search.steps < MAX_STEPS;
             use = use->next)
            cross(&search, member, use->node);
    }
    for (guint i = 0; i < n_visited; i++) {
        const Member *member = members->pdata[i];
        g_hash_table_insert(known, (Value *)member->value, (char *)verdict(&search, member));
    }
    return g_hash_table_lookup(known, value);
}

/* A product with a matrix keeps all but one. An activation explains an order better than a weight,
 * and a whole one than one that is spread. */
static Value *step_back(const Value *value) {
    g_autoptr(AxisMap) map = axis_map_new(value->producer);
    Value *best = NULL;
    for (int i = 0, best_score = 0; map && i < map->n_operands; i++) {
        const AxisSide *operand = &map->operands[i], *result = &map->results[value->index];
        int moved = 0, resized = 0;
        for (int dim = 0; dim < MIN(operand->rank, result->rank); dim++) {
            moved += operand->axes[dim] != result->axes[dim];
            resized += operand->value->type->sizes[dim] != value->type->sizes[dim];
        }
        int score = 1 + 2 * !operand->value->storage + (resized <= 1);
        if (operand->rank == result->rank && moved <= 1 && score > best_score) {
            best = operand->value;
            best_score = score;
        }
    }
    return best;
}

GPtrArray *axes_origin_trail(Value *value) {
    GPtrArray *trail = g_ptr_array_new();
    for (; value; value = step_back(value))
        g_ptr_array_add(trail, value);
    return trail;
}
