#include "pass/layout/copier.h"

#include "ops/build.h"
#include "pass/layout/restride.h"

enum { LONGEST_CHAIN = 32 };

struct Copier {
    PassContext *context;
    Aliases *aliases;
    GHashTable *copies; /* from a value to a copy that stays equal to it */
};

typedef struct {
    Copier *copier;
    Value *operand;
    Value *copy;
    bool shared;
} Feed;

Copier *copier_new(PassContext *context, Aliases *aliases) {
    Copier *copier = g_new(Copier, 1);
    *copier = (Copier){context, aliases, g_hash_table_new(NULL, NULL)};
    return copier;
}

void copier_free(Copier *copier) {
    if (copier)
        g_hash_table_unref(copier->copies);
    g_free(copier);
}

/* The write at or after `node`, or NULL. A write-back comes after all reads. */
static const Node *later_write(const Copier *copier, const Value *value, const Node *node) {
    const Node *write = aliases_write_before(copier->aliases, value, node->graph->output);
    return write && write->order >= node->order ? write : NULL;
}

void copier_adopt(Copier *copier, const Value *original, Value *copy) {
    if (!later_write(copier, original, copy->producer) &&
        !later_write(copier, copy, copy->producer) && !copier_has_copy(copier, original))
        g_hash_table_insert(copier->copies, (Value *)original, copy);
}

bool copier_has_copy(const Copier *copier, const Value *original) {
    return g_hash_table_contains(copier->copies, original);
}

static bool hands_on_memory(const Node *node, const Value *value) {
    for (int i = 0; i < node->n_results; i++) {
        Value *base = NULL;
        Aliasing aliasing = role_alias(node->results[i], &base);
        if (aliasing == ALIAS_ANY || (aliasing != ALIAS_NONE && base == value))
            return true;
    }
    return role_writes(node, value);
}

/* Whether `value` is the only way to its memory from `node` on, so that a copy can take its place.
 */
static bool is_sole_handle(const Value *value, const Node *node) {
    const Node *heir = NULL;
    for (int i = 0; i < LONGEST_CHAIN && value->producer->kind == NODE_OPERATOR; i++) {
        Value *base = NULL;
        FOR_EACH_USE(use, value) {
            const Node *user = node_within(use->node, node->graph);
            if (user != heir &&
                (user->order >= node->order ? heir != NULL : hands_on_memory(user, value)))
                return false;
        }
        Aliasing aliasing = role_alias(value, &base);
        if (aliasing == ALIAS_NONE)
            return true;
        if (!base || value->producer->n_results > 1)
            return false;
        heir = value->producer;
        value = base;
    }
    return false;
}

static void redirect_from(const Node *first, Value *value, Value *copy) {
    for (Use *use = value->first_use, *next; use; use = next) {
        next = use->next;
        if (node_within(use->node, first->graph)->order >= first->order)
            edit_set_use(use, copy);
    }
}

static bool feed(G_GNUC_UNUSED PassContext *context, Node *node, void *data, GError **error) {
    Feed *job = data;
    Value *operand = job->operand;
    const Node *write = later_write(job->copier, operand, node);
    bool takes_over = write && hands_on_memory(node, operand);
    if (role_reads_storage(node))
        return decline(error, "it reads the storage of %s directly", operand->name);
    if (takes_over && !is_sole_handle(operand, node))
        return decline(error, "%s writes to the memory of %s, which a copy would not share",
                       node_name(write), operand->name);
    job->shared = !write;
    job->copy = g_hash_table_lookup(job->copier->copies, operand);
    if (!job->copy && !(job->copy = build_copy(node, operand, NULL, error)))
        return false;
    if (takes_over)
        redirect_from(node, operand, job->copy);
    FOR_EACH_OPERAND(use, node)
        if (use->value == operand)
            edit_set_use(use, job->copy);
    return true;
}

bool copier_feed(Copier *copier, Node *node, Value *operand) {
    Feed job = {copier, operand, NULL, false};
    if (!restride_rewrite(copier->context, copier->aliases, operand, node, feed, &job))
        return false;
    if (job.shared)
        g_hash_table_insert(copier->copies, operand, job.copy);
    else
        aliases_join(copier->aliases, operand, job.copy);
    return true;
}
