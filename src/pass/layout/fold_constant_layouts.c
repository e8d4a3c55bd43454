/* A weight whose every user permutes or reshapes it alike is stored in that form instead. */
#include "analysis/liveness.h"
#include "ir/journal.h"
#include "ops/build.h"
#include "pass/layout/restride.h"

#include <string.h>

typedef struct {
    Aliases *aliases;
    GHashTable *sharers;
    Value *weight;
} Match;

/* A reshape is the identity permutation, followed by its result's sizes. */
static bool rearranges(const Node *node, const Value *weight, int *axes) {
    if (role_permute(node, axes) == weight)
        return true;
    order_contiguous(weight->type->rank, axes);
    return role_reshape(node) == weight && type_is_static(node_result(node)->type);
}

static Node *first_rearranger(const Value *weight) {
    int axes[MAX_RANK];
    FOR_EACH_USE(use, weight) {
        if (rearranges(use->node, weight, axes))
            return use->node;
    }
    return NULL;
}

static bool check_users(const Match *match, const Node *site, const int *axes, GError **error) {
    const Value *weight = match->weight;
    FOR_EACH_USE(use, weight) {
        int other[MAX_RANK];
        if (!rearranges(use->node, weight, other) ||
            memcmp(axes, other, sizeof(int) * (size_t)weight->type->rank) != 0 ||
            !type_same_shape(node_result(site)->type, node_result(use->node)->type, NULL)) {
            return decline(error, "%s also uses %s, which would be stored twice",
                           node_name(use->node), weight->name);
        }
        const Value *result = node_result(use->node);
        const Node *write = aliases_last_write(match->aliases, result);
        if (write)
            return decline(error, "%s writes to it", node_name(write));
        if (!aliases_check_replacement(match->aliases, result, weight, error))
            return false;
    }
    return true;
}

static bool check_weight(const Match *match, GError **error) {
    const Value *weight = match->weight;
    if (weight->storage->unreadable)
        return decline(error, "%s cannot be changed: %s", weight->name,
                       weight->storage->unreadable);
    if (weight->storage->pinned)
        return decline(error, "the file needs %s as it is", weight->name);
    const Node *write = aliases_last_write(match->aliases, weight);
    if (write)
        return decline(error, "%s writes to %s", node_name(write), weight->name);
    const Node *reader = aliases_storage_reader(match->aliases, weight);
    return !reader ||
           decline(error, "%s reads the storage of %s directly", node_name(reader), weight->name);
}

/* The weight as the permute sees it, over the same bytes. */
static const Type *permuted_type(const Type *type, const int *axes) {
    const Type *stored = type_has_strides(type) ? type : type_with_order(type, NULL, NULL);
    Type draft = *stored;
    draft.has_order = false;
    for (int i = 0; i < type->rank; i++) {
        draft.sizes[i] = stored->sizes[axes[i]];
        draft.strides[i] = stored->strides[axes[i]];
    }
    return type_intern(&draft);
}

/* Methods of one file share their weights. If each sharer is only ever permuted in this way, they
 * will all be folded, and so go on sharing. */
static bool all_sharers_follow(const Value *weight, const int *axes) {
    const Model *model = weight->producer->graph->model;
    for (guint i = 0; i < model->programs->len; i++) {
        FOR_EACH_PLACEHOLDER(other, model_program(model, i)->graph) {
            if (other->storage != weight->storage)
                continue;
            if (other->type != weight->type || other->kind != VALUE_CONSTANT ||
                !other->type->has_order)
                return false;
            FOR_EACH_USE(use, other) {
                int theirs[MAX_RANK];
                if (role_permute(use->node, theirs) != other ||
                    value_is_output(node_result(use->node)) ||
                    memcmp(axes, theirs, sizeof(int) * (size_t)weight->type->rank) != 0)
                    return false;
            }
        }
    }
    return true;
}

/* What an earlier sharer has been given in this step, or NULL. */
static Storage *folded_before(const Value *weight, const Type *type) {
    const GArray *edits = journal_pending(weight->producer->graph->model);
    for (guint i = edits->len; weight->type->has_order && i-- > 1;) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        if (edit->kind == EDIT_STORAGE && edit->storage == weight->storage &&
            edit->value->type == type)
            return edit->value->storage;
    }
    return NULL;
}

/* Sets the type and the storage that hold the site's result contiguously. */
static bool find_form(const Match *match, const Node *site, const int *axes, const Type **type,
                      Storage **storage, GError **error) {
    const Value *weight = match->weight;
    const Type *seen = permuted_type(weight->type, axes), *result = node_result(site)->type;
    Type draft = *(role_reshape(site) ? result : seen);
    const Type *shape = type_tensor(weight->type->dtype, draft.rank, draft.sizes);
    bool has_strides = role_has_strides(site->graph->program);
    draft = *(has_strides ? type_with_order(shape, NULL, NULL) : shape);
    draft.device = weight->type->device;
    Layout layout = type_layout(seen, NULL);
    if (layout == LAYOUT_CONTIGUOUS) {
        draft.offset = weight->type->offset;
        *storage = weight->storage;
    } else if (layout == LAYOUT_BROADCAST) {
        return decline(error, "%s is broadcast, so its elements would be stored twice",
                       weight->name);
    } else if (GPOINTER_TO_UINT(g_hash_table_lookup(match->sharers, weight->storage)) > 1 &&
               !all_sharers_follow(weight, axes)) {
        return decline(error, "%s shares its bytes with another weight, and would be stored twice",
                       weight->name);
    } else {
        *storage = folded_before(weight, type_intern(&draft));
        if (!*storage)
            *storage = restride_packed_storage(site->graph->model, seen, weight->storage, error);
    }
    *type = type_intern(&draft);
    return *storage != NULL;
}

static bool fold(G_GNUC_UNUSED PassContext *context, Node *site, void *data, GError **error) {
    Match *match = data;
    Value *weight = match->weight, *folded = weight;
    int axes[MAX_RANK];
    const Type *type = NULL;
    Storage *storage = NULL;
    rearranges(site, weight, axes);
    if (!check_weight(match, error) || !check_users(match, site, axes, error) ||
        !find_form(match, site, axes, &type, &storage, error))
        return false;
    if (!value_is_weight(weight)) {
        folded = build_constant(site, weight->name, type->dtype, type->rank, type->sizes, storage,
                                error);
        if (!folded)
            return false;
    }
    g_autoptr(GPtrArray) users = value_users(weight);
    for (guint i = 0; i < users->len; i++) {
        Node *user = users->pdata[i];
        if (folded != weight && value_is_output(node_result(user)))
            return decline(error, "an output would then be the same tensor as %s", weight->name);
        edit_replace_uses(node_result(user), folded);
    }
    if (folded == weight) {
        edit_set_type(weight, type, false);
        edit_set_storage(weight, storage);
    }
    for (guint i = 0; i < users->len; i++)
        liveness_sweep(users->pdata[i]);
    match->weight = folded;
    return true;
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    g_autoptr(Aliases) aliases = NULL;
    g_autoptr(GHashTable) sharers = NULL;
    PASS_FOR_EACH_NODE(node, context, graph) {
        Value *weight = node_result(node);
        if (!weight || !weight->storage || !type_is_static(weight->type) ||
            !(value_is_weight(weight) || role_is_literal(node)))
            continue;
        for (Node *site; (site = first_rearranger(weight));) {
            aliases = aliases ? aliases : aliases_new(graph);
            sharers = sharers ? sharers : restride_count_sharers(graph->model);
            Match match = {aliases, sharers, weight};
            if (!restride_rewrite(context, aliases, weight, site, fold, &match))
                break;
            weight = match.weight;
        }
    }
    return true;
}

const Pass fold_constant_layouts_pass = {
    .name = "fold-constant-layouts",
    .summary = "Store a weight already permuted or reshaped, unless that would store it twice",
    .visit = VISIT_EVERY_GRAPH,
    .is_cleanup = true,
    .reach = REACH_ALL,
    .run = run,
};
