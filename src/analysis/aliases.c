/* Union-find over values. Only those that alias, are written or are asked about get a group. */
#include "analysis/aliases.h"

#include "base/error.h"
#include "ops/record.h"

typedef struct Group Group;
struct Group {
    Group *parent;
    guint number, size, n_outputs;
    GPtrArray *writes; /* in graph order; NULL for none */
    const Node *storage_reader, *reshaper, *bit_reader;
    bool is_external, has_lazy_bits;
};

struct Aliases {
    Graph *graph;
    GHashTable *groups;
    GHashTable *delicate; /* values whose strides may matter; NULL until asked for */
    bool has_hazards;     /* a write, a reader of storage, a draw by layout or a shared output */
    guint next_node;      /* the id of the first node that has not been taken in */
};

static void group_free(gpointer data) {
    Group *group = data;
    g_clear_pointer(&group->writes, g_ptr_array_unref);
    g_free(group);
}

static Group *find(Aliases *aliases, const Value *value) {
    Group *group = g_hash_table_lookup(aliases->groups, value);
    if (!group) {
        const Node *producer = value->producer;
        group = g_new(Group, 1);
        *group = (Group){.number = value->id, .size = 1};
        group->is_external =
            producer->kind == NODE_PLACEHOLDER || producer->graph != aliases->graph;
        g_hash_table_insert(aliases->groups, (gpointer)value, group);
    }
    while (group->parent)
        group = group->parent;
    return group;
}

static void unite(Group *a, Group *b) {
    if (a == b)
        return;
    Group *root = a->size >= b->size ? a : b, *other = root == a ? b : a;
    other->parent = root;
    root->size += other->size;
    root->is_external |= other->is_external;
    root->n_outputs += other->n_outputs;
    root->has_lazy_bits |= other->has_lazy_bits;
    root->bit_reader = root->bit_reader ? root->bit_reader : other->bit_reader;
    root->storage_reader = root->storage_reader ? root->storage_reader : other->storage_reader;
    root->reshaper = root->reshaper ? root->reshaper : other->reshaper;
    if (root->writes && other->writes) {
        g_ptr_array_extend_and_steal(root->writes, g_steal_pointer(&other->writes));
        nodes_sort(root->writes);
    } else if (other->writes) {
        root->writes = g_steal_pointer(&other->writes);
    }
}

static bool has_memory(const Value *value) {
    return type_is_tensor(value->type) || value->type->kind == TYPE_UNKNOWN;
}

static void join_results(Aliases *aliases, const Node *node) {
    const Value *first_of_any = NULL;
    for (int i = 0; i < node->n_results; i++) {
        const Value *result = node->results[i];
        Value *base;
        if (role_alias(result, &base) == ALIAS_ANY) {
            first_of_any = first_of_any ? first_of_any : result;
            unite(find(aliases, first_of_any), find(aliases, result));
        } else if (base) {
            unite(find(aliases, base), find(aliases, result));
        }
    }
    if (!first_of_any)
        return;
    FOR_EACH_OPERAND(use, node) {
        if (has_memory(use->value))
            unite(find(aliases, use->value), find(aliases, first_of_any));
    }
}

static void add_write(Aliases *aliases, const Value *value, Node *node) {
    Group *group = find(aliases, value);
    if (!group->writes)
        group->writes = g_ptr_array_new();
    g_ptr_array_add(group->writes, node);
    aliases->has_hazards = true;
}

static void add_lazy_bits(Aliases *aliases, const Node *node) {
    if (!has_fact_within(node, SETS_LAZY_BITS | READS_LAZY_BITS))
        return;
    for (int i = 0; i < node->n_results; i++)
        find(aliases, node->results[i])->has_lazy_bits |= has_fact_within(node, SETS_LAZY_BITS);
    FOR_EACH_OPERAND(use, node)
        if (has_fact_within(node, READS_LAZY_BITS))
            find(aliases, use->value)->bit_reader = node;
}

static void add_accesses(Aliases *aliases, Node *node) {
    add_lazy_bits(aliases, node);
    aliases->has_hazards |= role_draws_by_layout(node);
    bool writes = role_may_write(node), reads_storage = role_reads_storage(node);
    if (!writes && !reads_storage)
        return;
    aliases->has_hazards = true;
    FOR_EACH_OPERAND(use, node) {
        if (!has_memory(use->value))
            continue;
        if (reads_storage)
            find(aliases, use->value)->storage_reader = node;
        if (role_reshapes_in_place(node))
            find(aliases, use->value)->reshaper = node;
        if (writes && (node->n_bodies > 0 || role_writes(node, use->value)))
            add_write(aliases, use->value, node);
    }
}

static bool caller_sees_twice(const Group *group) {
    return group->size > 1 && group->n_outputs + group->is_external > 1;
}

static void add_outputs(Aliases *aliases, Node *output) {
    FOR_EACH_OPERAND(use, output) {
        find(aliases, use->value)->n_outputs++;
        aliases->has_hazards |= caller_sees_twice(find(aliases, use->value));
    }
    for (int i = 0; i < output->n_args; i++) {
        if (output->args[i].role == ROLE_WRITE_BACK && output->args[i].target)
            add_write(aliases, output->args[i].target, output);
    }
}

/* Weights share memory by their storage, and a body's inputs may be one tensor passed twice. That
 * shows only if one is written, so the others stay apart. */
static void join_placeholders(Aliases *aliases) {
    const Graph *graph = aliases->graph;
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    for (int round = 0; round < 2; round++) {
        for (const Node *node = graph->last_placeholder; node; node = node->previous) {
            Value *value = node_result(node);
            if (!value || !has_memory(value))
                continue;
            /* Weights with no values may have one storage that merely says so. */
            bool has_bytes = value->storage && !value->storage->unreadable;
            gconstpointer memory = graph->parent ? (gconstpointer)graph : value->storage;
            if (!graph->parent && !has_bytes)
                continue;
            const Value *other = g_hash_table_lookup(written, memory);
            if (other)
                unite(find(aliases, value), find(aliases, other));
            else if (find(aliases, value)->writes)
                g_hash_table_insert(written, (gpointer)memory, value);
        }
    }
}

Aliases *aliases_new(Graph *graph) {
    Aliases *aliases = g_new0(Aliases, 1);
    aliases->graph = graph;
    aliases->groups = g_hash_table_new_full(NULL, NULL, NULL, group_free);
    aliases->next_node = model_node_limit(graph->model);
    if (role_has_strides(graph->program)) {
        FOR_EACH_NODE(node, graph)
            join_results(aliases, node);
        FOR_EACH_NODE(node, graph)
            add_accesses(aliases, node);
    }
    add_outputs(aliases, graph->output);
    if (aliases->has_hazards)
        join_placeholders(aliases);
    return aliases;
}

void aliases_free(Aliases *aliases) {
    if (!aliases)
        return;
    g_hash_table_unref(aliases->groups);
    g_clear_pointer(&aliases->delicate, g_hash_table_unref);
    g_free(aliases);
}

static void catch_up(Aliases *aliases) {
    const Model *model = aliases->graph->model;
    for (; aliases->next_node < model_node_limit(model); aliases->next_node++) {
        const Node *node = model_node(model, aliases->next_node);
        if (node && node->live && node->graph == aliases->graph)
            join_results(aliases, node);
    }
}

static Group *group_of(Aliases *aliases, const Value *value) {
    catch_up(aliases);
    return find(aliases, value);
}

bool aliases_may_share(Aliases *aliases, const Value *a, const Value *b) {
    return group_of(aliases, a) == group_of(aliases, b);
}

bool aliases_are_output(Aliases *aliases, const Value *value) {
    return group_of(aliases, value)->n_outputs > 0;
}

guint aliases_group(Aliases *aliases, const Value *value) {
    return group_of(aliases, value)->number;
}

const Node *aliases_last_write(Aliases *aliases, const Value *value) {
    return aliases_write_before(aliases, value, NULL);
}

const Node *aliases_write_before(Aliases *aliases, const Value *value, const Node *node) {
    const GPtrArray *writes = aliases->has_hazards ? group_of(aliases, value)->writes : NULL;
    if (!writes)
        return NULL;
    guint low = 0, high = writes->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (!node || node_compare(writes->pdata[middle], node) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? writes->pdata[low - 1] : NULL;
}

bool aliases_written_between(Aliases *aliases, const Value *value, const Node *from,
                             const Node *to) {
    const Node *write = aliases_write_before(aliases, value, to ? to : aliases->graph->output);
    return write && node_compare(write, from) > 0;
}

const Node *aliases_storage_reader(Aliases *aliases, const Value *value) {
    return aliases->has_hazards ? group_of(aliases, value)->storage_reader : NULL;
}

const Node *aliases_reshaper(Aliases *aliases, const Value *value) {
    return aliases->has_hazards ? group_of(aliases, value)->reshaper : NULL;
}

bool aliases_are_external(Aliases *aliases, const Value *value) {
    return group_of(aliases, value)->is_external;
}

/* An operator without a rule is handed a copy when its operand's strides change. */
static bool is_view_by_strides(const Value *result) {
    Aliasing aliasing = role_alias(result, NULL);
    return aliasing == ALIAS_BY_STRIDES ||
           (aliasing == ALIAS_MAYBE && !record_of(result->producer)->rule);
}

bool aliases_hinge_on_strides(Aliases *aliases, const Node *node) {
    if (node->n_bodies > 0)
        return role_may_write(node);
    const Value *result = node_result(node);
    if (!result || (!is_view_by_strides(result) && !role_is_strict_view(node)))
        return false;
    return aliases_written_between(aliases, result, node, NULL);
}

bool aliases_caller_sees_copy(Aliases *aliases, const Node *node) {
    const Value *result = node_result(node);
    return result && is_view_by_strides(result) && caller_sees_twice(group_of(aliases, result));
}

static void find_delicate(Aliases *aliases) {
    aliases->delicate = g_hash_table_new(NULL, NULL);
    for (const Node *node = aliases->graph->output; node; node = node->previous) {
        bool is_delicate = false;
        for (int i = 0; !is_delicate && i < node->n_results; i++)
            is_delicate = g_hash_table_contains(aliases->delicate, node->results[i]);
        if (!is_delicate && !role_reads_storage(node) && !role_draws_by_layout(node) &&
            !aliases_hinge_on_strides(aliases, node) && !aliases_caller_sees_copy(aliases, node))
            continue;
        FOR_EACH_OPERAND(use, node)
            g_hash_table_add(aliases->delicate, use->value);
    }
}

bool aliases_strides_may_matter(Aliases *aliases, const Value *value) {
    if (!aliases->has_hazards)
        return false;
    if (!aliases->delicate)
        find_delicate(aliases);
    return g_hash_table_contains(aliases->delicate, value);
}

/* Whether `old` is sure to lie in the very memory of `replacement`, so that nothing can differ. */
static bool is_same_memory(const Value *old, const Value *replacement) {
    enum { MAX_VIEWS = 4 };
    Value *base, *twin_base;
    if (role_alias(replacement, &twin_base) != ALIAS_ALWAYS)
        twin_base = NULL;
    if (role_alias(old, &base) == ALIAS_BY_STRIDES)
        return base == replacement && type_same_layout(old->type, base->type, value_ranges(old));
    for (int i = 0; i < MAX_VIEWS && role_alias(old, &base) == ALIAS_ALWAYS; i++, old = base) {
        if (base == replacement || base == twin_base)
            return true;
    }
    return false;
}

static bool check_unwritten(Aliases *aliases, const Value *value, const Node *from,
                            GError **error) {
    const Node *write = aliases_write_before(aliases, value, aliases->graph->output);
    return !write || node_compare(write, from) <= 0 ||
           decline(error, "%s later writes to the memory of %s", node_name(write), value->name);
}

/* Two calls of one operator on one tensor leave the same bits on their results. */
static bool are_twins(const Node *a, const Node *b) {
    return a->op == b->op && a->operands && b->operands && a->operands->value == b->operands->value;
}

bool aliases_check_replacement(Aliases *aliases, const Value *old, const Value *replacement,
                               GError **error) {
    const Group *from = group_of(aliases, old), *to = group_of(aliases, replacement);
    const Node *reshaper = from->reshaper ? from->reshaper : to->reshaper;
    if (reshaper)
        return decline(error, "%s changes a shape in place", node_name(reshaper));
    if (is_same_memory(old, replacement))
        return true;
    if (from->storage_reader)
        return decline(error, "%s reads its storage directly", node_name(from->storage_reader));
    /* The caller's tensors may have such a bit too, and the caller sees it on an output. */
    const Node *seer = from->bit_reader ? from->bit_reader : aliases->graph->output;
    bool shows_bits = from->bit_reader ? to->has_lazy_bits || to->is_external
                                       : to->has_lazy_bits && from->n_outputs;
    if (shows_bits && !are_twins(old->producer, replacement->producer))
        return decline(error, "%s may have a conjugate or negative bit, which %s would then get",
                       replacement->name,
                       seer->kind == NODE_OUTPUT ? "an output" : node_name(seer));
    if (from->n_outputs && to->is_external)
        return decline(error, "an output would then be the same tensor as %s", replacement->name);
    if (from->n_outputs && to->n_outputs)
        return decline(error, "two outputs would then be the same tensor");
    return check_unwritten(aliases, old, old->producer, error) &&
           check_unwritten(aliases, replacement, old->producer, error);
}

void aliases_join(Aliases *aliases, const Value *a, const Value *b) {
    catch_up(aliases);
    unite(find(aliases, a), find(aliases, b));
    if (aliases->delicate && g_hash_table_contains(aliases->delicate, a))
        g_hash_table_add(aliases->delicate, (gpointer)b);
}
