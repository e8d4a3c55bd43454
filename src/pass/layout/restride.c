#include "pass/layout/restride.h"

#include "analysis/layout/strides.h"
#include "ir/journal.h"
#include "ir/weights/tensor.h"
#include "ops/roles.h"
#include "target/executorch/lowering.h"

#include <string.h>

typedef struct {
    Aliases *aliases;
    Rewrite rewrite;
    void *data;
} Trial;

static bool check_user(Aliases *aliases, const Node *user, const Value *operand, GError **error) {
    if (role_draws_by_layout(user))
        return decline(
            error, "the strides of %s decide which element gets which of the numbers that %s draws",
            operand->name, node_name(user));
    if (!role_is_strict_view(user) && aliases_hinge_on_strides(aliases, user))
        return decline(error, "the strides of %s decide whether %s copies it, and a write follows",
                       operand->name, node_name(user));
    return !aliases_caller_sees_copy(aliases, user) ||
           decline(error, "the strides of %s decide whether %s copies it for an output",
                   operand->name, node_name(user));
}

static bool check_unread(Aliases *aliases, const Value *value, GError **error) {
    const Node *reader = aliases_storage_reader(aliases, value);
    return !reader ||
           decline(error, "%s reads the storage of %s directly", node_name(reader), value->name);
}

static bool layout_differs(const Type *old, const Value *value) {
    return type_has_strides(old) && !type_same_layout(old, value->type, value_ranges(value));
}

static bool check_edit(Aliases *aliases, const Edit *edit, GError **error) {
    if (!edit->node || !edit->node->live)
        return true;
    if (edit->kind == EDIT_USE) {
        const Value *old = edit->operand.value, *now = edit->operand.use->value;
        return !layout_differs(old->type, now) ||
               (check_unread(aliases, old, error) && check_user(aliases, edit->node, old, error));
    }
    if (edit->kind != EDIT_TYPE || !layout_differs(edit->typing.type, edit->value))
        return true;
    FOR_EACH_USE(use, edit->value) {
        if (!check_user(aliases, use->node, edit->value, error))
            return false;
    }
    return check_unread(aliases, edit->value, error);
}

static bool try_rewrite(PassContext *context, Node *site, void *data, GError **error) {
    const Trial *trial = data;
    const GArray *edits = journal_pending(pass_model(context));
    guint mark = edits->len;
    if (!trial->rewrite(context, site, trial->data, error))
        return false;
    if (!pass_settle(context, NULL, error)) {
        if (g_error_matches(*error, DIMSCOPE_ERROR, ERROR_FAILED))
            (*error)->code = ERROR_DECLINED;
        return false;
    }
    for (guint i = mark; i < edits->len; i++) {
        if (!check_edit(trial->aliases, &g_array_index(edits, Edit, i), error))
            return false;
    }
    return true;
}

bool restride_rewrite(PassContext *context, Aliases *aliases, const Value *value, Node *site,
                      Rewrite rewrite, void *data) {
    /* What earlier rewrites still have to propagate must not be taken for this one's doing. */
    if (!aliases_strides_may_matter(aliases, value) || !pass_settle(context, NULL, NULL))
        return pass_rewrite(context, site, rewrite, data);
    return pass_rewrite(context, site, try_rewrite, &(Trial){aliases, rewrite, data});
}

typedef struct {
    const Type *type;
    Storage *storage;
} Unpacked;

enum { GLANCE_BYTES = 32 };

/* Only the tensor that was read last is held in memory. */
static struct {
    const Unpacked *owner;
    GBytes *bytes;
} packed;

static void forget_packed(gpointer owner) {
    if (packed.owner == owner) {
        g_clear_pointer(&packed.bytes, g_bytes_unref);
        packed.owner = NULL;
    }
}

static bool read_packed(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                        GError **error) {
    const Unpacked *unpacked = storage->data;
    if (length == 0)
        return true;
    /* A glance, as at the sample by which cse tells weights apart, is not worth packing it all. */
    uint64_t width = (uint64_t)dtype_bits(unpacked->type->dtype) / 8;
    if (packed.owner != unpacked && width > 0 && length <= GLANCE_BYTES &&
        (offset | length) % width == 0) {
        g_autoptr(GBytes) some = tensor_pack_some(unpacked->type, unpacked->storage, offset / width,
                                                  length / width, error);
        if (some)
            memcpy(out, g_bytes_get_data(some, NULL), length);
        return some != NULL;
    }
    if (packed.owner != unpacked) {
        GBytes *bytes = tensor_pack(unpacked->type, unpacked->storage, error);
        if (!bytes)
            return false;
        g_clear_pointer(&packed.bytes, g_bytes_unref);
        packed.owner = unpacked;
        packed.bytes = bytes;
    }
    memcpy(out, (const guint8 *)g_bytes_get_data(packed.bytes, NULL) + offset, length);
    return true;
}

Storage *restride_packed_storage(Model *model, const Type *type, Storage *storage, GError **error) {
    g_autoptr(GError) problem = NULL;
    uint64_t count, size;
    if (!tensor_check(type, storage, &count, &problem)) {
        decline(error, "%s", problem->message);
        return NULL;
    }
    if (dtype_bits(type->dtype) == 0 || !type_bytes(type, NULL, &size) || size > TENSOR_MAX_BYTES) {
        decline(error, "its elements are too many to pack, or have no fixed size");
        return NULL;
    }
    Unpacked *unpacked = MODEL_NEW(model, Unpacked, 1);
    *unpacked = (Unpacked){type, storage};
    model_keep(model, unpacked, forget_packed);
    return storage_with_reader(model, size, read_packed, unpacked);
}

struct Restrider {
    PassContext *context;
    Aliases *aliases;
    GHashTable *repacked; /* from an Unpacked to its new storage */
    GHashTable *sharers;  /* how many weights each storage has */
};

static guint unpacked_hash(gconstpointer key) {
    const Unpacked *unpacked = key;
    return g_direct_hash(unpacked->type) ^ g_direct_hash(unpacked->storage);
}

static gboolean unpacked_equal(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Unpacked)) == 0;
}

GHashTable *restride_count_sharers(const Model *model) {
    GHashTable *sharers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++) {
        const Graph *graph = graphs->pdata[i];
        for (const Node *node = graph->last_placeholder; node; node = node->previous) {
            const Value *value = node_result(node);
            if (!value || !value->storage)
                continue;
            guint count = GPOINTER_TO_UINT(g_hash_table_lookup(sharers, value->storage));
            g_hash_table_insert(sharers, value->storage, GUINT_TO_POINTER(count + 1));
        }
    }
    return sharers;
}

Restrider *restrider_new(PassContext *context, Graph *graph) {
    Restrider *restrider = g_new(Restrider, 1);
    *restrider =
        (Restrider){context, aliases_new(graph), g_hash_table_new(unpacked_hash, unpacked_equal),
                    restride_count_sharers(graph->model)};
    return restrider;
}

void restrider_free(Restrider *restrider) {
    if (!restrider)
        return;
    aliases_free(restrider->aliases);
    g_hash_table_unref(restrider->repacked);
    g_hash_table_unref(restrider->sharers);
    g_free(restrider);
}

static bool check_movable(Restrider *restrider, const Value *weight, GError **error) {
    const Node *write = aliases_last_write(restrider->aliases, weight);
    if (write && GPOINTER_TO_UINT(g_hash_table_lookup(restrider->sharers, weight->storage)) > 1) {
        return decline(error, "it shares its storage with another weight, and %s writes to it",
                       node_name(write));
    }
    if (write && type_layout(weight->type, value_ranges(weight)) == LAYOUT_BROADCAST) {
        return decline(error, "its elements share memory, and %s writes to it", node_name(write));
    }
    return check_unread(restrider->aliases, weight, error);
}

static bool repack(PassContext *context, Node *site, void *data, GError **error) {
    Restrider *restrider = data;
    Value *weight = node_result(site);
    if (!check_movable(restrider, weight, error))
        return false;
    Storage *storage =
        g_hash_table_lookup(restrider->repacked, &(Unpacked){weight->type, weight->storage});
    if (!storage) {
        storage =
            restride_packed_storage(pass_model(context), weight->type, weight->storage, error);
        if (!storage)
            return false;
        g_hash_table_insert(restrider->repacked, storage->data, storage);
    }
    edit_set_type(weight, type_with_order(weight->type, NULL, value_ranges(weight)), false);
    edit_set_storage(weight, storage);
    return true;
}

bool restride_repack(Restrider *restrider, Value *weight) {
    return restride_rewrite(restrider->context, restrider->aliases, weight, weight->producer,
                            repack, restrider);
}

static bool canonicalize(G_GNUC_UNUSED PassContext *context, Node *site, G_GNUC_UNUSED void *data,
                         GError **error) {
    Value *value = node_result(site);
    const Storage *storage = value->storage;
    if (storage && storage->pinned) {
        return decline(error, "its strides are saved with its values, and %s",
                       storage->unreadable ? storage->unreadable : "those cannot be rewritten");
    }
    FOR_EACH_USE(use, value) {
        /* One that gives a tensor states its own strides. */
        const Value *result = node_result(use->node);
        if (role_reads_storage(use->node) && !(result && type_is_tensor(result->type)))
            return decline(error, "%s reads its strides", node_name(use->node));
    }
    edit_set_type(value, lowering_canonical_type(value), false);
    return true;
}

bool restride_canonicalize(Restrider *restrider, Value *placeholder) {
    const Ranges *ranges = value_ranges(placeholder);
    const Type *canonical = lowering_canonical_type(placeholder);
    if (canonical) {
        return canonical != placeholder->type &&
               restride_rewrite(restrider->context, restrider->aliases, placeholder,
                                placeholder->producer, canonicalize, NULL);
    }
    Geometry geometry;
    g_autofree char *why =
        type_geometry(placeholder->type, ranges, &geometry) ? layout_why_invalid(&geometry) : NULL;
    if (why) {
        pass_note(restrider->context, "%s has invalid strides: %s; %s", placeholder->name, why,
                  value_is_weight(placeholder) ? "normalize-constant-dim-order repacks it"
                                               : "export the model with a dense input");
    }
    return false;
}

bool restride_applies(PassContext *context, const Graph *graph) {
    if (role_has_strides(graph->program))
        return true;
    pass_note(context, "%s has no meaning here: this model's tensors have no strides",
              pass_current(context)->name);
    return false;
}
