/* A region spreads from one tensor through every operator that can be turned. Each of these is
 * then turned or not, and a tensor costs a permute if it is made in one form and needed in the
 * other: the cheapest choice is a minimum cut. */
#include "ops/axis_map.h"
#include "ops/quantization.h"
#include "ops/roles.h"
#include "pass/layout/min_cut.h"
#include "pass/layout/region.h"
#include "target/patterns.h"

#include <string.h>

/* What any node costs beside the bytes that it moves, and the guess for a size that is not known.
 */
enum { NODE_BYTES = 64, SOME_SIZE = 16 };

static bool is_same_order(int rank, const int *a, const int *b) {
    return memcmp(a, b, sizeof(int) * (size_t)rank) == 0;
}

void permute_compose(int rank, const int *first, const int *second, int *both) {
    for (int i = 0; i < rank; i++)
        both[i] = first[second[i]];
}

static bool cancels(const Tensor *tensor) {
    int both[MAX_RANK];
    if (!tensor->source)
        return false;
    permute_compose(tensor->rank, tensor->axes, tensor->order, both);
    return order_is_contiguous(tensor->rank, both);
}

void region_pad_sizes(const Tensor *tensor, Sym *sizes) {
    const Type *type = tensor->value->type;
    for (int i = 0, added = tensor->rank - type->rank; i < tensor->rank; i++)
        sizes[i] = i < added ? sym_int(1) : type->sizes[i - added];
}

/* Whether an operand that broadcasting pads has the same sizes in the same places when turned. */
static bool stays_in_place(const Tensor *tensor) {
    for (int i = tensor->rank - tensor->value->type->rank; i < tensor->rank; i++)
        if (tensor->order[i] != i)
            return false;
    return true;
}

static void add_tensor(PermuteRegion *region, const Tensor *tensor) {
    if (g_hash_table_contains(region->tensor_of, tensor->value))
        return;
    g_ptr_array_add(region->tensors, g_memdup2(tensor, sizeof *tensor));
    g_hash_table_insert(region->tensor_of, tensor->value,
                        region->tensors->pdata[region->tensors->len - 1]);
}

/* Fills one Tensor for each side, with no value where the turn leaves it alone. False if the region
 * has another order for one of them, or the node needs two. */
static bool turn_sides(const PermuteRegion *region, const AxisMap *map, const Member *member,
                       Tensor *sides) {
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < map->n_operands + map->n_results; i++) {
        Tensor *side = &sides[i];
        side->value = map->sides[i].value;
        side->rank = turn_of_side(map, member->rank, member->turn, &map->sides[i], side->order);
        const Tensor *known = g_hash_table_lookup(region->tensor_of, side->value);
        known = known ? known : g_hash_table_lookup(own, side->value);
        bool stays = side->rank == 0 || stays_in_place(side);
        if (known && (stays ? i >= map->n_operands
                            : known->rank != side->rank ||
                                  !is_same_order(side->rank, known->order, side->order)))
            return false;
        if (stays)
            side->value = NULL;
        else
            g_hash_table_insert(own, side->value, side);
    }
    return true;
}

static void spread_to(PermuteRegion *region, const Tensor *from, Node *node) {
    if (node->graph != region->graph || g_hash_table_contains(region->member_of, node))
        return;
    g_autoptr(AxisMap) map = axis_map_new(node);
    Member draft = {node, region->members->len, turn_rank(node, map)};
    const AxisSide *side = draft.rank > 0 ? axis_map_side(map, from->value) : NULL;
    if (!side || (side->broadcasts && side->rank < draft.rank) ||
        !turn_for_side(draft.rank, side, from->order, draft.turn))
        return;
    for (int i = draft.rank - patterns_fixed_axes(node); i < draft.rank; i++)
        if (draft.turn[i] != i)
            return;
    g_autofree Tensor *sides = g_new0(Tensor, map->n_operands + map->n_results);
    if (!turn_sides(region, map, &draft, sides))
        return;
    Member *member = g_memdup2(&draft, sizeof draft);
    g_ptr_array_add(region->members, member);
    g_hash_table_insert(region->member_of, node, member);
    Use *use = node->operands;
    for (int i = 0; i < map->n_operands + map->n_results; i++) {
        if (sides[i].value)
            add_tensor(region, &sides[i]);
        if (sides[i].value && use)
            g_hash_table_insert(region->readers, use, member);
        else if (sides[i].value)
            ((Tensor *)g_hash_table_lookup(region->tensor_of, sides[i].value))->maker = member;
        use = use ? use->next_operand : NULL;
    }
}

static char *key_of(const Value *value, const int *order) {
    GString *key = g_string_new(NULL);
    for (int i = 0; i < value->type->rank; i++)
        g_string_append_c(key, (char)('a' + order[i]));
    g_string_append_printf(key, "%u", value->id);
    return g_string_free(key, FALSE);
}

static void spread(PermuteRegion *region, GHashTable *seen) {
    for (guint i = 0; i < region->tensors->len; i++) {
        const Tensor *tensor = region->tensors->pdata[i];
        if (tensor->rank != tensor->value->type->rank)
            continue;
        g_hash_table_add(seen, key_of(tensor->value, tensor->order));
        spread_to(region, tensor, tensor->value->producer);
        FOR_EACH_USE(use, tensor->value)
            spread_to(region, tensor, use->node);
    }
    for (guint i = 0; i < region->tensors->len; i++) {
        Tensor *tensor = region->tensors->pdata[i];
        const Node *producer = tensor->value->producer;
        Value *source = role_permute(producer, tensor->axes);
        if (source && producer->graph == region->graph && source->type->rank == tensor->rank &&
            !g_hash_table_contains(region->tensor_of, source))
            tensor->source = source;
    }
}

Need region_need(const PermuteRegion *region, const Tensor *tensor, const Use *use) {
    int axes[MAX_RANK];
    if (role_dtype_assert(use->node))
        return NEEDS_EITHER;
    if (use->node->graph != region->graph || !role_permute(use->node, axes) ||
        tensor->rank != tensor->value->type->rank)
        return NEEDS_OLD;
    /* One that leads back into the region stays as it is. */
    if (g_hash_table_contains(region->tensor_of, node_result(use->node)))
        return NEEDS_OLD;
    return is_same_order(tensor->rank, axes, tensor->order) ? NEEDS_TURNED : NEEDS_EITHER;
}

Making region_making(const Tensor *tensor) {
    const Value *value = tensor->value;
    if (!type_is_static(value->type) || tensor->source)
        return BY_PERMUTE;
    /* Where there are views, fold-constant-layouts knows when a weight can be stored anew. */
    if (value->storage && !value->storage->unreadable && !value->storage->pinned &&
        value->n_uses == 1 && !role_permute(value->first_use->node, (int[MAX_RANK]){0}) &&
        !value->producer->graph->dialect->has_strides && dtype_bits(value->type->dtype) >= 8)
        return BY_NEW_WEIGHT;
    int n_long = 0;
    for (int i = 0; i < value->type->rank; i++)
        n_long += !sym_is(value->type->sizes[i], 1);
    return n_long <= 1 ? BY_RESHAPE : BY_PERMUTE;
}

static int64_t price_of_permute(const Tensor *tensor) {
    const Type *type = type_shown(tensor->value->type);
    double bytes = MAX(dtype_bits(type->dtype), 8) / 8.0;
    for (int i = 0; i < type->rank; i++) {
        int64_t size;
        bytes *= range_example(value_ranges(tensor->value), type->sizes[i], &size) ? (double)size
                                                                                   : SOME_SIZE;
    }
    return NODE_BYTES + (int64_t)CLAMP(bytes, 0, 1e12);
}

/* Back ends look for dequantize, operator and quantize in a row, and for a quantize right before
 * the next dequantize. Only at the model's own ends is there room for a new permute. */
static bool is_in_quantized_run(const Tensor *tensor) {
    QuantizationRole maker = role_quantization(tensor->value->producer);
    bool is_end = tensor->value->producer->kind == NODE_PLACEHOLDER && !tensor->value->storage;
    FOR_EACH_USE(use, tensor->value) {
        QuantizationRole reader = role_quantization(use->node);
        if (reader && !(is_end && !tensor->value->producer->graph->dialect->has_strides))
            return true;
        if (maker == QUANTIZATION_DEQUANTIZE && use->node->kind != NODE_OUTPUT)
            return true;
    }
    return false;
}

/* The vertices are the members, and four for each tensor: a source and a sink for what is not to
 * choose, and two that are on a side if any use needs that form. The sinks' side is turned. */
static void add_to_cut(const PermuteRegion *region, MinCut *cut, guint index) {
    const Tensor *tensor = region->tensors->pdata[index];
    const Member *maker = tensor->maker;
    guint old = region->members->len + 4 * index, turned = old + 1;
    guint any_old = old + 2, any_turned = old + 3;
    bool has_exit = false;
    min_cut_add_source(cut, old);
    min_cut_add_sink(cut, turned);
    FOR_EACH_USE(use, tensor->value) {
        const Member *reader = g_hash_table_lookup(region->readers, use);
        Need need = reader ? NEEDS_EITHER : region_need(region, tensor, use);
        has_exit |= need == NEEDS_TURNED;
        /* Only a member's result has its permutes rewritten. */
        if (!maker && !reader && !role_dtype_assert(use->node) && tensor->source)
            need = NEEDS_OLD;
        if (reader || need == NEEDS_OLD)
            min_cut_add_tie(cut, reader ? reader->index : old, any_old);
        if (reader || need == NEEDS_TURNED)
            min_cut_add_tie(cut, any_turned, reader ? reader->index : turned);
    }
    int64_t price = price_of_permute(tensor);
    int64_t new_price = is_in_quantized_run(tensor) ? INT64_C(1) << 46 : price;
    Making making = maker ? BY_PERMUTE : region_making(tensor);
    if (maker || tensor->source)
        min_cut_add_weighted(cut, any_old, maker ? maker->index : turned,
                             maker ? new_price : price);
    if (!cancels(tensor) && making != BY_NEW_WEIGHT)
        min_cut_add_weighted(cut, maker ? maker->index : old, any_turned,
                             has_exit || tensor->source                   ? price
                             : making == BY_RESHAPE && new_price == price ? NODE_BYTES / 4
                                                                          : new_price);
}

static int compare_members(gconstpointer a, gconstpointer b) {
    return node_compare((*(Member *const *)a)->node, (*(Member *const *)b)->node);
}

/* Of equally cheap cuts the solver turns the fewest, so any that is turned is a gain. */
static void choose(PermuteRegion *region) {
    g_autoptr(MinCut) cut = min_cut_new(region->members->len + 4 * region->tensors->len);
    for (guint i = 0; i < region->tensors->len; i++)
        add_to_cut(region, cut, i);
    g_autofree bool *is_turned = min_cut_solve(cut);
    guint kept = 0;
    for (guint i = 0; i < region->members->len; i++) {
        Member *member = region->members->pdata[i];
        member->is_turned = is_turned[i];
        if (member->is_turned)
            region->members->pdata[kept++] = member;
    }
    g_ptr_array_set_size(region->members, (int)kept);
    g_ptr_array_sort(region->members, compare_members);
}

GHashTable *permute_regions_seen(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

PermuteRegion *permute_region_new(Value *seed, const int *order, GHashTable *seen) {
    g_autofree char *key = key_of(seed, order);
    if (order_is_contiguous(seed->type->rank, order) || g_hash_table_contains(seen, key))
        return NULL;
    g_autoptr(PermuteRegion) region = g_new(PermuteRegion, 1);
    *region = (PermuteRegion){seed->producer->graph,
                              g_ptr_array_new(),
                              g_ptr_array_new_with_free_func(g_free),
                              g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL)};
    Tensor first = {seed, seed->type->rank};
    memcpy(first.order, order, sizeof(int) * (size_t)first.rank);
    add_tensor(region, &first);
    spread(region, seen);
    if (region->members->len > 0)
        choose(region);
    return region->members->len > 0 ? g_steal_pointer(&region) : NULL;
}

void permute_region_free(PermuteRegion *region) {
    g_ptr_array_unref(region->members);
    g_ptr_array_unref(region->tensors);
    g_hash_table_unref(region->member_of);
    g_hash_table_unref(region->tensor_of);
    g_hash_table_unref(region->readers);
    g_free(region);
}

Node *permute_region_first(const PermuteRegion *region) {
    return ((const Member *)region->members->pdata[0])->node;
}

const Value *permute_region_delicate_value(const PermuteRegion *region, Aliases *aliases) {
    for (guint i = 0; i < region->members->len; i++) {
        const Node *node = ((const Member *)region->members->pdata[i])->node;
        for (int k = 0; k < node->n_results; k++)
            if (aliases_strides_may_matter(aliases, node->results[k]))
                return node->results[k];
    }
    return node_result(permute_region_first(region));
}
