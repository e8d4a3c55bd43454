/* Common subexpressions: a later call with the same operator and arguments gives way to the first.
 */
#include "analysis/layout/strides.h"
#include "ir/weights/tensor.h"
#include "ops/roles.h"
#include "pass/pass.h"
#include "pass/support/replace.h"

/* Larger literals are weights, and stay on disk. */
enum { MAX_LITERAL_BYTES = 1024 };

typedef struct {
    Node *node;
    GBytes *literal; /* its values, which then stand for its arguments */
    guint hash;
} Expression;

static Expression *expression_new(Node *node) {
    Expression *expression = g_new0(Expression, 1);
    expression->node = node;
    const Value *result = node_result(node);
    if (role_is_literal(node) && result->storage->size <= MAX_LITERAL_BYTES)
        expression->literal = tensor_pack(result->type, result->storage, NULL);
    guint hash = g_direct_hash(node->op);
    for (int i = 0; !expression->literal && i < node->n_args; i++)
        hash = hash * 31 + arg_hash(&node->args[i].arg);
    expression->hash = expression->literal ? g_bytes_hash(expression->literal) : hash;
    return expression;
}

static void expression_free(gpointer data) {
    Expression *expression = data;
    g_clear_pointer(&expression->literal, g_bytes_unref);
    g_free(expression);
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
    if (!a->literal && !b->literal)
        return same_call(a->node, b->node);
    return a->literal && b->literal && g_bytes_equal(a->literal, b->literal) &&
           type_same_shape(node_result(a->node)->type, node_result(b->node)->type, NULL);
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
    g_autoptr(Aliases) aliases = NULL;
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(expression_hash, expression_equal, expression_free, NULL);
    PASS_FOR_EACH_NODE(node, context, graph) {
        if (!is_candidate(node))
            continue;
        Expression *expression = expression_new(node);
        const Expression *earlier = g_hash_table_lookup(seen, expression);
        if (earlier && earlier->node->live) {
            aliases = aliases ? aliases : aliases_new(graph);
            if (pass_rewrite(context, node, merge, &(Match){aliases, earlier->node}) ||
                !supersedes(aliases, earlier->node, node)) {
                expression_free(expression);
                continue;
            }
        }
        g_hash_table_add(seen, expression);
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
    .summary = "Merge operators that compute the same thing",
    .visit = VISIT_PROGRAMS,
    .is_cleanup = true,
    .run = run,
};
