/* Values that hold the same sizes become one. Each tensor of sizes that is left is then built anew
 * from what is at hand, if that takes fewer nodes, or as many in a shorter chain. */
#include "analysis/named_sizes.h"
#include "ir/journal.h"
#include "ops/roles.h"
#include "ops/size_tensors.h"
#include "pass/pass.h"
#include "pass/support/replace.h"

/* These keep the cost of one value constant. */
enum { MAX_HOLDERS = 12, MAX_NEW_NODES = 8, MAX_SWEEPS = 8 };

/* What a tensor of rank 0 or 1 holds. */
typedef struct {
    const Sym *items;
    int count, rank;
} Sizes;

typedef struct {
    NamedSizes *named;
    Graph *graph;
    Aliases *aliases;
    GHashTable *by_key;     /* the first value so far that holds just these sizes */
    GHashTable *as_dim;     /* from a size to the tensors that have it as a dim, and may be asked */
    GHashTable *as_element; /* from a size to the vectors that hold it */
    GHashTable *depths;     /* from a value to the length of its chain of size nodes */
    /* The rewrite at hand. */
    Node *site;
    int n_new;
} Pool;

static const Type *tensor_key(Dtype dtype, int rank, const Sym *shape, int count,
                              const Sym *items) {
    Type key = *type_tensor(dtype, rank, shape);
    key.n_content = count;
    key.content = items;
    return type_intern(&key);
}

static const Type *sizes_key(Sizes sizes) {
    return tensor_key(DTYPE_INT64, sizes.rank, (Sym[]){sym_int(sizes.count)}, sizes.count,
                      sizes.items);
}

/* The same for all values that are equal. NULL unless the node gives sizes, which are all known and
 * are not all numbers: those are for fold-shapes. */
static const Type *key_of(const Pool *pool, const Node *node) {
    if (node->kind != NODE_OPERATOR || node->n_results != 1 || node->n_bodies > 0)
        return NULL;
    const Type *type = named_type(pool->named, node->results[0]);
    if (type->kind == TYPE_INT)
        return sym_is_dynamic(type->scalar) && !role_effects(node)
                   ? type_scalar(TYPE_INT, type->scalar)
                   : NULL;
    bool is_dynamic = false;
    for (int i = 0; i < type->n_content; i++) {
        if (!type->content[i])
            return NULL;
        is_dynamic |= sym_is_dynamic(type->content[i]);
    }
    if (!is_dynamic || dtype_category(type->dtype) != CATEGORY_INT || role_effects(node) ||
        !sym_is(type_element_count(type), type->n_content))
        return NULL;
    return tensor_key(type->dtype, type->rank, type->sizes, type->n_content, type->content);
}

static int depth_of(const Pool *pool, const Value *value) {
    return GPOINTER_TO_INT(g_hash_table_lookup(pool->depths, value));
}

/* Asking a result for its size counts for more than asking an input: it stands in the way of
 * fusions, and keeps alive what may be dead. */
static int depth_after(const Pool *pool, const Node *node) {
    int depth = 0;
    FOR_EACH_OPERAND(use, node) {
        bool is_computed = use->value->kind == VALUE_RESULT && !use->value->storage;
        depth = MAX(depth, MAX(depth_of(pool, use->value), is_computed ? 2 : 0));
    }
    const Value *asked = role_size_query(node, NULL);
    return asked ? 1 + 2 * (asked->kind == VALUE_RESULT) : depth + 1;
}

static void index_under(GHashTable *index, int count, const Sym *sizes, Value *value) {
    for (int i = 0; i < count; i++) {
        if (!sym_is_dynamic(sizes[i]))
            continue;
        GPtrArray *holders = g_hash_table_lookup(index, sizes[i]);
        if (!holders)
            g_hash_table_insert(index, (gpointer)sizes[i], holders = g_ptr_array_new());
        for (guint k = holders->len; k-- > 0;) {
            if (!((Value *)holders->pdata[k])->producer->live)
                g_ptr_array_remove_index(holders, k);
        }
        if (holders->len < MAX_HOLDERS && !g_ptr_array_find(holders, value, NULL))
            g_ptr_array_add(holders, value);
    }
}

static void offer_dims(Pool *pool, Value *tensor) {
    const Type *type = named_type(pool->named, tensor);
    if (type_has_shape(type))
        index_under(pool->as_dim, type->rank, type->sizes, tensor);
}

static void offer(Pool *pool, Value *value, const Type *key) {
    g_hash_table_insert(pool->by_key, (gpointer)key, value);
    g_hash_table_insert(pool->depths, value, GINT_TO_POINTER(depth_after(pool, value->producer)));
    if (key->dtype == DTYPE_INT64 && key->rank == 1)
        index_under(pool->as_element, key->n_content, key->content, value);
}

static Value *find_equal(const Pool *pool, const Type *key) {
    Value *value = g_hash_table_lookup(pool->by_key, key);
    return value && value->producer->live ? value : NULL;
}

static int count_numbers(Sizes sizes) {
    int count = 0;
    while (count < sizes.count && !sym_is_dynamic(sizes.items[count]))
        count++;
    return count;
}

/* A value from which one node gives the sizes, and where they are in it. */
typedef struct {
    Value *value;
    int64_t positions[MAX_CONTENT];
} Holder;

static bool find_in_order(Sizes sizes, int count, const Sym *held, int64_t *positions) {
    for (int start = 0; start + sizes.count <= count; start++) {
        int i = 0;
        for (; i < sizes.count && held[start + i] == sizes.items[i]; i++)
            positions[i] = start + i;
        if (i == sizes.count)
            return true;
    }
    return false;
}

static bool find_each(Sizes sizes, int count, const Sym *held, int64_t *positions) {
    for (int i = 0; i < sizes.count; i++) {
        if (!find_in_order((Sizes){sizes.items + i, 1}, count, held, positions + i))
            return false;
    }
    return true;
}

static GPtrArray *holders_of(GHashTable *index, Sizes sizes) {
    return g_hash_table_lookup(index, sizes.items[count_numbers(sizes)]);
}

/* The earliest, which is an input if any is. Unless `at_once`, a pick may follow the query. */
static bool find_tensor(const Pool *pool, Sizes sizes, bool at_once, Holder *holder) {
    const GPtrArray *tensors = holders_of(pool->as_dim, sizes);
    bool has_ranges = size_tensors_query_ranges(pool->graph->program);
    for (guint i = 0; tensors && i < tensors->len; i++) {
        holder->value = tensors->pdata[i];
        const Type *type = named_type(pool->named, holder->value);
        if (holder->value->producer->live &&
            (at_once ? sizes.rank == 1 && (has_ranges || type->rank == sizes.count) &&
                           find_in_order(sizes, type->rank, type->sizes, holder->positions)
                     : find_each(sizes, type->rank, type->sizes, holder->positions)))
            return true;
    }
    return false;
}

/* The one with the shortest chain. */
static bool find_vector(const Pool *pool, Sizes sizes, Holder *holder) {
    const GPtrArray *vectors = holders_of(pool->as_element, sizes);
    holder->value = NULL;
    for (guint i = 0; vectors && i < vectors->len; i++) {
        Holder other = {vectors->pdata[i]};
        const Type *type = named_type(pool->named, other.value);
        if (other.value->producer->live &&
            (!holder->value || depth_of(pool, other.value) < depth_of(pool, holder->value)) &&
            find_each(sizes, type->n_content, type->content, other.positions))
            *holder = other;
    }
    return holder->value != NULL;
}

static Value *compose(Pool *pool, Sizes sizes);

static Value *compose_arithmetic(Pool *pool, Sym size, int rank) {
    Sym left = NULL, right = NULL;
    if (size->kind == SYM_FLOOR_DIV) {
        const Ranges *ranges = graph_ranges(pool->graph);
        if (range_of(ranges, size->args[0]).min >= 0 && range_of(ranges, size->args[1]).min > 0)
            left = size->args[0], right = size->args[1];
    } else if (size->kind == SYM_ADD) {
        right = size->number != 0 ? sym_int(size->number) : size->args[size->n_args - 1];
        left = sym_sub(size, right);
    } else if (size->kind == SYM_MUL) {
        right = size->number != 1 ? sym_int(size->number) : size->args[size->n_args - 1];
        left = sym_exact_div(size, right);
    }
    Value *a = left && !size->is_real ? compose(pool, (Sizes){&left, 1, rank}) : NULL;
    Value *b = a ? compose(pool, (Sizes){&right, 1, rank}) : NULL;
    return b ? size_tensor_arithmetic(pool->site, size->kind, a, b, NULL) : NULL;
}

/* Of the longest runs that are at hand, or one query away. */
static Value *compose_parts(Pool *pool, Sizes sizes) {
    Value *parts[MAX_CONTENT];
    Holder holder;
    int n_parts = 0;
    for (int start = 0; start < sizes.count;) {
        Sizes part = {sizes.items + start, MIN(sizes.count - start, sizes.count - 1), 1};
        while (part.count > 1 && count_numbers(part) < part.count &&
               !find_equal(pool, sizes_key(part)) &&
               !(count_numbers(part) == 0 && sym_is_dynamic(part.items[part.count - 1]) &&
                 find_tensor(pool, part, true, &holder)))
            part.count--;
        if (!(parts[n_parts++] = compose(pool, part)))
            return NULL;
        start += part.count;
    }
    return size_tensor_join(pool->site, n_parts, parts, NULL);
}

static Value *compose_anew(Pool *pool, Sizes sizes) {
    Holder holder;
    if (find_tensor(pool, sizes, true, &holder)) {
        int start = (int)holder.positions[0], rank = named_type(pool->named, holder.value)->rank;
        return size_tensor_query(pool->site, holder.value, rank, start, start + sizes.count, NULL);
    }
    if (!find_vector(pool, sizes, &holder)) {
        if (sizes.count > 1)
            return compose_parts(pool, sizes);
        if (!find_tensor(pool, sizes, false, &holder))
            return compose_arithmetic(pool, sizes.items[0], sizes.rank);
        const Type *type = named_type(pool->named, holder.value);
        holder.value = compose(pool, (Sizes){type->sizes, type->rank, 1});
    }
    return holder.value ? size_tensor_pick(pool->site, holder.value, sizes.rank, sizes.count,
                                           holder.positions, NULL)
                        : NULL;
}

/* Inserts what it takes before the site. NULL if there is no short way. */
static Value *compose(Pool *pool, Sizes sizes) {
    if (count_numbers(sizes) == sizes.count) {
        int64_t numbers[MAX_CONTENT];
        for (int i = 0; i < sizes.count; i++)
            numbers[i] = sizes.items[i]->number;
        return size_tensor_constant(pool->site, sizes.rank, sizes.count, numbers, NULL);
    }
    const Type *key = sizes_key(sizes);
    Value *value = find_equal(pool, key);
    if (!value && pool->n_new++ < MAX_NEW_NODES && (value = compose_anew(pool, sizes))) {
        named_sizes_adopt(pool->named, value, key);
        offer(pool, value, key);
    }
    return value;
}

static int count_operands(const Node *node) {
    int count = 0;
    FOR_EACH_OPERAND(use, node)
        count++;
    return count;
}

static bool rebuild(G_GNUC_UNUSED PassContext *context, Node *site, void *data, GError **error) {
    Pool *pool = data;
    const Type *key = key_of(pool, site);
    guint mark = journal_pending(site->graph->model)->len;
    int depth = depth_after(pool, site);
    pool->site = site;
    pool->n_new = 0;
    Value *value = compose(pool, (Sizes){key->content, key->n_content, key->rank});
    if (!value || !replace_with_equal(pool->aliases, site->results[0], value, error))
        return false;
    replace_pass_name(site->results[0], value);
    int growth = replace_growth(site->graph->model, mark), deeper = depth_of(pool, value) - depth;
    return (growth   ? growth
            : deeper ? deeper
                     : count_operands(value->producer) - count_operands(site)) < 0;
}

static bool merge(G_GNUC_UNUSED PassContext *context, Node *site, void *data, GError **error) {
    Pool *pool = data;
    return replace_with_equal(pool->aliases, site->results[0], find_equal(pool, key_of(pool, site)),
                              error);
}

static bool improve(PassContext *context, Pool *pool, Node *node, bool rebuilds) {
    const Type *key = key_of(pool, node);
    Value *asked = key ? role_size_query(node, NULL) : NULL;
    if (!key)
        return false;
    if (find_equal(pool, key))
        return pass_rewrite(context, node, merge, pool);
    /* One that is computed only to be asked would go with this node. */
    if (asked && asked->n_uses > 1)
        offer_dims(pool, asked);
    if (rebuilds && key->dtype == DTYPE_INT64 && key->rank <= 1 && depth_after(pool, node) > 1 &&
        !value_is_output(node->results[0]) && pass_rewrite(context, node, rebuild, pool))
        return true;
    if (asked)
        offer_dims(pool, asked);
    offer(pool, node->results[0], key);
    return false;
}

static GHashTable *new_index(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static bool sweep(PassContext *context, NamedSizes *named, Graph *graph, bool rebuilds) {
    g_autoptr(Aliases) aliases = aliases_new(graph);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) depths = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) as_dim = new_index();
    g_autoptr(GHashTable) as_element = new_index();
    Pool pool = {named, graph, aliases, by_key, as_dim, as_element, depths};
    bool changed = false;
    PASS_FOR_EACH_NODE(node, context, graph) {
        Value *input = node_placeholder_value(node);
        if (input && input->kind == VALUE_INPUT)
            offer_dims(&pool, input);
        changed |= improve(context, &pool, node, rebuilds);
    }
    return changed;
}

/* What a chain costs shows only once its equals are gone, so the first sweep just merges. */
static bool run(PassContext *context, Graph *top, G_GNUC_UNUSED GError **error) {
    g_autoptr(NamedSizes) named = named_sizes_new(top);
    g_autoptr(GPtrArray) graphs = graph_with_bodies(top);
    for (guint i = 0; i < graphs->len; i++) {
        Graph *graph = graphs->pdata[i];
        bool again = graph->live;
        if (again)
            sweep(context, named, graph, false);
        for (int k = 0; again && k < MAX_SWEEPS && size_tensors_are_used(top->program); k++)
            again = sweep(context, named, graph, true);
    }
    return true;
}

const Pass merge_sizes_pass = {
    .name = "merge-sizes",
    .summary = "Merge values that hold the same sizes, and compute each in the fewest nodes",
    .visit = VISIT_PROGRAMS,
    .is_cleanup = true,
    .run = run,
};
