/* Common subexpressions: a later call with the same operator and arguments gives way to the first,
 * and so does a later weight with the same values. */
#include "analysis/layout/strides.h"
#include "analysis/uniform.h"
#include "ir/weights/tensor.h"
#include "ops/record.h"
#include "pass/pass.h"
#include "pass/support/replace.h"

#include <string.h>

enum { SAMPLE_BYTES = 32, COMPARED_BYTES = 1 << 16 };

typedef struct {
    Node *node;
    const Type *stored; /* for a weight or a literal, whose bytes then stand for its arguments */
    guint hash;
} Expression;

/* The type without what inference has read of its values. NULL unless it is free to go. */
static const Type *stored_type(const Node *node) {
    const Value *value = node_result(node);
    if (!value || !value->storage || value->storage->pinned || !uniform_stays_as_stored(value) ||
        !(value_is_weight(value) || role_is_literal(node)) ||
        !tensor_check(value->type, value->storage, NULL, NULL))
        return NULL;
    Type draft = *value->type;
    draft.n_content = 0;
    draft.content = NULL;
    return type_intern(&draft);
}

/* A few bytes from the middle tell nearly all weights apart. */
static guint sample_hash(const Storage *storage) {
    guint8 bytes[SAMPLE_BYTES];
    uint64_t length = MIN(storage->size, sizeof bytes);
    guint hash = (guint)storage->size;
    bool is_read = storage_read(storage, (storage->size - length) / 2 / SAMPLE_BYTES * SAMPLE_BYTES,
                                length, bytes, NULL);
    for (uint64_t i = 0; is_read && i < length; i++)
        hash = hash * 31 + bytes[i];
    return hash;
}

static bool same_bytes(const Storage *a, const Storage *b) {
    if (a == b || a->size != b->size)
        return a == b;
    uint64_t step = MIN(a->size, COMPARED_BYTES);
    g_autofree char *left = g_malloc(step), *right = g_malloc(step);
    for (uint64_t at = 0; at < a->size; at += step) {
        uint64_t length = MIN(step, a->size - at);
        if (!storage_read(a, at, length, left, NULL) || !storage_read(b, at, length, right, NULL) ||
            memcmp(left, right, length) != 0)
            return false;
    }
    return true;
}

static bool commutes(const Node *node) {
    Math math = record_of(node)->math;
    return (math == MATH_ADD || math == MATH_MUL || math == MATH_EQUAL || math == MATH_AND ||
            math == MATH_OR) &&
           node->n_args == 2 && node->args[0].arg.kind == ARG_VALUE &&
           node->args[1].arg.kind == ARG_VALUE && role_is_elementwise(node);
}

static Expression *expression_new(Node *node, const Type *stored) {
    guint hash = stored ? g_direct_hash(stored) + sample_hash(node_result(node)->storage)
                        : g_direct_hash(node->op);
    /* The order of the arguments does not count, for those that commute. */
    for (int i = 0; !stored && i < node->n_args; i++)
        hash += arg_hash(&node->args[i].arg) * 0x9e3779b1u >> 3;
    return g_memdup2(&(Expression){node, stored, hash}, sizeof(Expression));
}

static guint expression_hash(gconstpointer key) {
    return ((const Expression *)key)->hash;
}

static bool is_left_out(const Value *result) {
    return result->name[0] == '\0';
}

static bool same_call(const Node *a, const Node *b) {
    if (a->op != b->op || a->n_args != b->n_args || a->n_results != b->n_results)
        return false;
    if (a->n_args == 2 && arg_equal(&a->args[0].arg, &b->args[1].arg) &&
        arg_equal(&a->args[1].arg, &b->args[0].arg) && commutes(a))
        return true;
    for (int i = 0; i < a->n_args; i++) {
        if (g_strcmp0(a->args[i].name, b->args[i].name) != 0 ||
            !arg_equal(&a->args[i].arg, &b->args[i].arg))
            return false;
    }
    for (int i = 0; i < a->n_results; i++) {
        if (is_left_out(a->results[i]) != is_left_out(b->results[i]))
            return false;
    }
    return true;
}

static gboolean expression_equal(gconstpointer left, gconstpointer right) {
    const Expression *a = left, *b = right;
    if (!a->stored || a->stored != b->stored)
        return a->stored == b->stored && same_call(a->node, b->node);
    const Value *first = node_result(a->node), *second = node_result(b->node);
    return first->requires_grad == second->requires_grad &&
           same_bytes(first->storage, second->storage);
}

typedef struct {
    Aliases *aliases;
    Node *first;
} Match;

/* A view or a size is the same whenever it is taken. */
static bool reads_values(const Node *node) {
    return role_alias(node->results[0], NULL) != ALIAS_ALWAYS && !role_size_query(node, NULL);
}

static bool inputs_changed(Aliases *aliases, const Node *first, const Node *second) {
    FOR_EACH_OPERAND(use, second) {
        if (aliases_reshaper(aliases, use->value) ||
            (aliases_written_between(aliases, use->value, first, second) && reads_values(second)))
            return true;
    }
    return false;
}

static bool check_result(const Match *match, const Node *site, int index, GError **error) {
    const Value *old = site->results[index], *kept = match->first->results[index];
    if (!type_same_shape(old->type, kept->type, value_ranges(old)) ||
        !strides_agree(old->type, kept->type, value_ranges(old)))
        return decline(error, "it repeats %s, but the file gives them different types", kept->name);
    if (reads_values(site) && aliases_written_between(match->aliases, kept, match->first, site))
        return decline(error, "it repeats %s, which has been written to since", kept->name);
    return aliases_check_replacement(match->aliases, old, kept, error);
}

static bool merge(G_GNUC_UNUSED PassContext *context, Node *site, void *data, GError **error) {
    const Match *match = data;
    if (role_is_random(site))
        return decline(error, "it repeats %s, but each draws its own numbers",
                       node_name(match->first));
    if (inputs_changed(match->aliases, match->first, site))
        return decline(error, "it repeats %s, but an operand is written to",
                       node_name(match->first));
    for (int i = 0; i < site->n_results; i++) {
        if (!check_result(match, site, i, error))
            return false;
    }
    for (int i = 0; site->live && i < site->n_results; i++) {
        if (!replace_with_equal(match->aliases, site->results[i], match->first->results[i], error))
            return false;
    }
    return true;
}

static bool merge_weight(G_GNUC_UNUSED PassContext *context, Node *site, void *data,
                         GError **error) {
    const Match *match = data;
    return replace_with_equal(match->aliases, node_result(site), node_result(match->first), error);
}

/* How many weights and literals have each type: one that is alone need not be read. */
static GHashTable *count_stored(const Graph *graph) {
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    FOR_EACH_NODE(node, graph) {
        gpointer type = (gpointer)stored_type(node);
        if (type)
            g_hash_table_insert(counts, type,
                                GINT_TO_POINTER(1 + g_hash_table_contains(counts, type)));
    }
    return counts;
}

static bool may_have_twin(GHashTable *counts, Aliases *aliases, const Node *node,
                          const Type *stored) {
    return GPOINTER_TO_INT(g_hash_table_lookup(counts, stored)) > 1 && node_has_users(node) &&
           !aliases_last_write(aliases, node_result(node)) &&
           !aliases_storage_reader(aliases, node_result(node));
}

static bool is_candidate(const Node *node) {
    return node->kind == NODE_OPERATOR && node->n_results > 0 && node->n_bodies == 0 &&
           !role_has_effects(node);
}

/* Whether later repeats stand a better chance with the second of two that both stay. */
static bool supersedes(Aliases *aliases, const Node *first, const Node *second) {
    return inputs_changed(aliases, first, second) ||
           !aliases_written_between(aliases, second->results[0], second, NULL);
}

static void merge_in_graph(PassContext *context, Graph *graph) {
    g_autoptr(Aliases) aliases = aliases_new(graph);
    g_autoptr(GHashTable) counts = count_stored(graph);
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(expression_hash, expression_equal, g_free, NULL);
    PASS_FOR_EACH_NODE(node, context, graph) {
        const Type *stored = stored_type(node);
        if (stored ? !may_have_twin(counts, aliases, node, stored) : !is_candidate(node))
            continue;
        g_autofree Expression *expression = expression_new(node, stored);
        const Expression *earlier = g_hash_table_lookup(seen, expression);
        if (earlier && earlier->node->live &&
            (pass_rewrite(context, node, stored ? merge_weight : merge,
                          &(Match){aliases, earlier->node}) ||
             !supersedes(aliases, earlier->node, node)))
            continue;
        g_hash_table_add(seen, g_steal_pointer(&expression));
    }
}

/* Outer graphs go first: a merge there can make two calls in a body alike. */
static bool run(PassContext *context, Graph *top, G_GNUC_UNUSED GError **error) {
    g_autoptr(GPtrArray) graphs = graph_with_bodies(top);
    for (guint i = 0; i < graphs->len; i++) {
        if (((Graph *)graphs->pdata[i])->live)
            merge_in_graph(context, graphs->pdata[i]);
    }
    return true;
}

const Pass cse_pass = {
    .name = "cse",
    .summary = "Merge operators that compute the same thing, and weights that are equal",
    .visit = VISIT_PROGRAMS,
    .is_cleanup = true,
    .ignores_sizes = true,
    .run = run,
};
