#include "ir/changes.h"

static bool same_args(const Node *node, const ArgSet *old) {
    for (int i = 0; i < node->n_args && i < old->n_args; i++) {
        const NamedArg *a = &node->args[i], *b = &old->args[i];
        if (!g_str_equal(a->name, b->name) || a->role != b->role || a->target != b->target ||
            !arg_equal(&a->arg, &b->arg))
            return false;
    }
    return node->n_args == old->n_args;
}

/* The field that an edit sets. Of several edits to one field, the first holds how it began. */
static const void *field_of(const Edit *edit) {
    switch (edit->kind) {
    case EDIT_LINK:
        return &edit->node->linked;
    case EDIT_MOVE:
        return &edit->node->order;
    case EDIT_OP:
        return &edit->node->op;
    case EDIT_ARGS:
        return &edit->node->args;
    case EDIT_USE:
        return edit->operand.use;
    case EDIT_NAME:
        return edit->value ? &edit->value->name : &edit->node->name;
    case EDIT_TYPE:
        return &edit->value->type;
    case EDIT_PLACEMENT:
        return &edit->value->placement;
    default:
        return &edit->value->storage;
    }
}

static bool left_a_difference(const Edit *first) {
    const Node *node = first->node;
    switch (first->kind) {
    case EDIT_MOVE:
        return first->place.before != node->next;
    case EDIT_OP:
        return first->text != node->op;
    case EDIT_ARGS:
        return !same_args(node, &first->args);
    case EDIT_USE:
        return first->operand.value != first->operand.use->value;
    case EDIT_NAME:
        return g_strcmp0(first->text, first->value ? first->value->name : node->name) != 0;
    case EDIT_TYPE:
        return first->typing.type != first->value->type ||
               first->typing.derived != first->value->derived;
    case EDIT_PLACEMENT:
        return first->home.placement != first->value->placement ||
               first->home.external != first->value->external;
    default:
        return first->storage != first->value->storage;
    }
}

static ChangeKind kind_after(const Edit *first, ChangeKind so_far) {
    const Node *node = first->node;
    if (first->kind == EDIT_LINK && first->place.linked != node->linked)
        return node->live ? CHANGE_ADDED : node->linked ? CHANGE_NONE : CHANGE_REMOVED;
    if (first->kind == EDIT_LINK || so_far != CHANGE_NONE)
        return so_far;
    return node->live && left_a_difference(first) ? CHANGE_MODIFIED : CHANGE_NONE;
}

Changes *changes_new(const GArray *edits, guint first, guint end) {
    Changes *changes = g_new0(Changes, 1);
    *changes = (Changes){g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), false,
                         g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) fields = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) touched = g_ptr_array_new();
    for (guint i = first; i < end; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        changes->symbols_changed |= edit->kind == EDIT_RANGE || edit->kind == EDIT_GUARDS;
        changes->programs_changed |= edit->kind == EDIT_PROGRAM;
        if (!edit->node || edit->kind == EDIT_INSTRUCTION)
            continue;
        ChangeKind so_far = changes_kind(changes, edit->node);
        if ((so_far != CHANGE_NONE && edit->kind != EDIT_LINK) ||
            !g_hash_table_add(fields, (gpointer)field_of(edit)))
            continue;
        ChangeKind kind = kind_after(edit, so_far);
        if (g_hash_table_insert(changes->kinds, edit->node, GINT_TO_POINTER(kind)))
            g_ptr_array_add(touched, edit->node);
    }
    GPtrArray *lists[] = {NULL, changes->added, changes->removed, changes->modified};
    for (guint i = 0; i < touched->len; i++) {
        GPtrArray *list = lists[changes_kind(changes, touched->pdata[i])];
        if (list)
            g_ptr_array_add(list, touched->pdata[i]);
    }
    return changes;
}

void changes_free(Changes *changes) {
    g_ptr_array_unref(changes->added);
    g_ptr_array_unref(changes->removed);
    g_ptr_array_unref(changes->modified);
    g_hash_table_unref(changes->kinds);
    g_free(changes);
}

ChangeKind changes_kind(const Changes *changes, const Node *node) {
    return GPOINTER_TO_INT(g_hash_table_lookup(changes->kinds, node));
}

bool changes_are_empty(const Changes *changes) {
    return changes->added->len + changes->removed->len + changes->modified->len == 0 &&
           !changes->symbols_changed && !changes->programs_changed;
}
