#include "analysis/named_sizes.h"

#include "ir/edit.h"
#include "ir/journal.h"
#include "ops/infer.h"

struct NamedSizes {
    GHashTable *types; /* by Value, where they differ from its own */
};

static bool has_content(const Type *type) {
    for (int i = 0; i < type->n_content; i++) {
        if (!type->content[i])
            return false;
    }
    return true;
}

static bool is_complete(const Type *type) {
    return !type_is_tensor(type) || (type_has_shape(type) && has_content(type));
}

static Sym symbol_for(const Value *value, int axis) {
    char name[32];
    g_snprintf(name, sizeof name, "size %d of %u", axis, value->id);
    return sym_symbol(name);
}

/* `inferred` follows from the named operands, and may be NULL. */
static void name_sizes(NamedSizes *named, Value *value, const Type *inferred) {
    bool knows_more = inferred && type_is_tensor(inferred) && inferred->rank >= 0;
    Type draft = *(knows_more ? inferred : value->type);
    if (!type_is_tensor(&draft) || draft.rank < 0)
        return;
    for (int i = 0; i < draft.rank; i++) {
        if (value->type->rank == draft.rank && value->type->sizes[i])
            draft.sizes[i] = value->type->sizes[i];
        else if (!draft.sizes[i])
            draft.sizes[i] = symbol_for(value, i);
    }
    draft.dtype = value->type->dtype;
    edit_set_type(value, type_intern(&draft), value->derived);
    named_sizes_adopt(named, value, value->type);
}

static void name_results(NamedSizes *named, Node *node) {
    bool has_gaps = false, may_learn = false;
    for (int i = 0; i < node->n_results; i++) {
        const Type *type = node->results[i]->type;
        /* A small tensor of integers may turn out to hold sizes. */
        has_gaps |=
            !is_complete(type) || (type->rank <= 1 && type->n_content == 0 &&
                                   type->dtype == DTYPE_INT64 && !node->results[i]->storage);
    }
    FOR_EACH_OPERAND(use, node)
        may_learn = may_learn || (has_gaps && g_hash_table_contains(named->types, use->value));
    g_autoptr(Inference) inference = may_learn && node->n_bodies == 0 ? infer_node(node) : NULL;
    bool has_types = inference && inference->status == INFER_OK &&
                     inference->types->len >= (guint)node->n_results;
    for (int i = 0; i < node->n_results; i++) {
        if (has_types || !is_complete(node->results[i]->type))
            name_sizes(named, node->results[i], has_types ? inference->types->pdata[i] : NULL);
    }
}

NamedSizes *named_sizes_new(Graph *top) {
    NamedSizes *named = g_new(NamedSizes, 1);
    named->types = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) graphs = graph_with_bodies(top);
    guint mark = journal_begin(top->model);
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            name_results(named, node);
    }
    journal_rollback(top->model, mark);
    return named;
}

void named_sizes_free(NamedSizes *named) {
    g_hash_table_unref(named->types);
    g_free(named);
}

const Type *named_type(const NamedSizes *named, const Value *value) {
    const Type *type = g_hash_table_lookup(named->types, value);
    return type ? type : value->type;
}

void named_sizes_adopt(NamedSizes *named, const Value *value, const Type *type) {
    g_hash_table_insert(named->types, (gpointer)value, (gpointer)type);
}
