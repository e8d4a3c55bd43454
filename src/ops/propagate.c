/* Which nodes an edit disturbs, and in what order to infer them again. */
#include "ops/propagate.h"

#include "base/progress.h"
#include "ir/journal.h"
#include "ops/reinfer.h"

/* Bounds on going round in circles: a repair that does not help, a loop that never settles. */
enum { MAX_REPAIRS = 8, MAX_BINDINGS = 16 };

struct Propagator {
    Model *model;
    guint cursor;    /* the first edit not looked at yet */
    GArray *settled; /* the cursors at which nothing was left to do */
    GSequence *queue;
    GHashTable *queued; /* Node to its place in the queue */
    /* These go back as far as the last such cursor. */
    GHashTable *first_types;  /* Value to Type */
    GHashTable *former_types; /* Use to Type */
    GHashTable *edited;
    /* The node that came up last, and how often in a row. */
    const Node *last;
    int repeats;
    GHashTable *bindings; /* how often each owner gave its bodies new inputs */
    bool keeps_meaning;
    bool ranges_changed; /* so that other things may be provable */
};

Propagator *propagator_new(Model *model, guint mark, bool keeps_meaning) {
    Propagator *self = g_new0(Propagator, 1);
    *self = (Propagator){.model = model,
                         .cursor = mark,
                         .keeps_meaning = keeps_meaning,
                         .settled = g_array_new(FALSE, FALSE, sizeof(guint)),
                         .queue = g_sequence_new(NULL),
                         .queued = g_hash_table_new(NULL, NULL),
                         .first_types = g_hash_table_new(NULL, NULL),
                         .former_types = g_hash_table_new(NULL, NULL),
                         .edited = g_hash_table_new(NULL, NULL),
                         .bindings = g_hash_table_new(NULL, NULL)};
    g_array_append_val(self->settled, mark);
    infer_renew_budget(model);
    return self;
}

void propagator_free(Propagator *self) {
    g_array_unref(self->settled);
    g_sequence_free(self->queue);
    g_hash_table_unref(self->queued);
    g_hash_table_unref(self->first_types);
    g_hash_table_unref(self->former_types);
    g_hash_table_unref(self->edited);
    g_hash_table_unref(self->bindings);
    g_free(self);
}

static int compare_queued(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data) {
    return node_compare(a, b);
}

static void enqueue(Propagator *self, Node *node) {
    /* A body's outputs are its owner's concern. */
    if (node->kind == NODE_OUTPUT && node->live)
        node = node->graph->owner;
    if (node && node->live && node->kind == NODE_OPERATOR &&
        !g_hash_table_contains(self->queued, node))
        g_hash_table_insert(self->queued, node,
                            g_sequence_insert_sorted(self->queue, node, compare_queued, NULL));
}

static bool dequeue(Propagator *self, const Node *node) {
    GSequenceIter *place = g_hash_table_lookup(self->queued, node);
    if (place)
        g_sequence_remove(place);
    return g_hash_table_remove(self->queued, node);
}

static void remember(GHashTable *table, const void *key, const Type *type) {
    if (!g_hash_table_contains(table, key))
        g_hash_table_insert(table, (gpointer)key, (gpointer)type);
}

static const Type *first_type(const Propagator *self, const Value *value) {
    const Type *type = g_hash_table_lookup(self->first_types, value);
    return type ? type : value->type;
}

static void disturb_users(Propagator *self, const Value *value) {
    FOR_EACH_USE(use, value) {
        remember(self->former_types, use, first_type(self, value));
        /* A cycle would never settle. The verifier reports it. */
        if (node_can_use(use->node, value))
            enqueue(self, use->node);
    }
}

static void disturb_by_rewiring(Propagator *self, const Edit *edit) {
    const Value *old = edit->operand.value, *now = edit->operand.use->value;
    /* Rules may read a constant's values. */
    if (old->type != now->type || first_type(self, old) != now->type || old->storage ||
        now->storage)
        enqueue(self, edit->node);
}

static void disturb_by_new_args(Propagator *self, const Edit *edit) {
    const Use *old = edit->args.operands;
    for (const Use *use = edit->node->operands; use && old; use = use->next_operand) {
        remember(self->former_types, use, first_type(self, old->value));
        old = old->next_operand;
    }
}

/* A small constant may be a shape or a list of axes, and then it is as good as an argument. */
static void note_new_values(Propagator *self, const Use *use) {
    int64_t count;
    if (use->value->type->rank <= 1 && sym_as_int(type_element_count(use->value->type), &count) &&
        count <= MAX_CONTENT && !type_has_strides(use->value->type))
        g_hash_table_add(self->edited, use->node);
}

static void look_at(Propagator *self, const Edit *edit) {
    self->ranges_changed |= edit->kind == EDIT_RANGE;
    if (edit->kind == EDIT_TYPE || edit->kind == EDIT_STORAGE)
        disturb_users(self, edit->value);
    if (edit->kind == EDIT_STORAGE)
        FOR_EACH_USE(use, edit->value)
            note_new_values(self, use);
    if (edit->kind == EDIT_USE &&
        (edit->operand.value->storage || edit->operand.use->value->storage))
        note_new_values(self, edit->operand.use);
    if (edit->kind == EDIT_USE)
        disturb_by_rewiring(self, edit);
    if (edit->kind == EDIT_ARGS)
        disturb_by_new_args(self, edit);
    if (edit->kind == EDIT_ARGS || edit->kind == EDIT_OP)
        g_hash_table_add(self->edited, edit->node);
    if (edit->kind == EDIT_ARGS || edit->kind == EDIT_OP || edit->kind == EDIT_LINK)
        enqueue(self, edit->node);
}

/* Nodes that left or moved come out of the queue before anything is compared with them. */
static void look_at_new_edits(Propagator *self) {
    const GArray *edits = journal_pending(self->model);
    g_autoptr(GPtrArray) moved = NULL;
    for (guint i = self->cursor; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        if (edit->kind == EDIT_TYPE)
            remember(self->first_types, edit->value, edit->typing.type);
        if ((edit->kind == EDIT_LINK || edit->kind == EDIT_MOVE) && dequeue(self, edit->node))
            g_ptr_array_add(moved ? moved : (moved = g_ptr_array_new()), edit->node);
    }
    /* First, or a rewired use would be taken to have had the former type of its new value. */
    for (guint i = self->cursor; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        if (edit->kind == EDIT_USE)
            remember(self->former_types, edit->operand.use, first_type(self, edit->operand.value));
    }
    for (guint i = 0; moved && i < moved->len; i++)
        enqueue(self, moved->pdata[i]);
    for (; self->cursor < edits->len; self->cursor++)
        look_at(self, &g_array_index(edits, Edit, self->cursor));
}

static void forget_the_past(Propagator *self) {
    g_hash_table_remove_all(self->first_types);
    g_hash_table_remove_all(self->former_types);
    g_hash_table_remove_all(self->edited);
    g_hash_table_remove_all(self->bindings);
    self->last = NULL;
}

static guint last_settled(const Propagator *self) {
    return g_array_index(self->settled, guint, self->settled->len - 1);
}

/* The node stays queued if it fails, or if its bodies have to go first. */
static bool visit(Propagator *self, Node *node, GError **error) {
    if (node->live && node->n_bodies > 0) {
        int count = GPOINTER_TO_INT(g_hash_table_lookup(self->bindings, node));
        if (count < MAX_BINDINGS && reinfer_body_inputs(node)) {
            g_hash_table_insert(self->bindings, node, GINT_TO_POINTER(count + 1));
            return true;
        }
    }
    Disturbance disturbance = {self->former_types, g_hash_table_contains(self->edited, node),
                               node != self->last || self->repeats < MAX_REPAIRS,
                               self->keeps_meaning};
    guint nodes_before = model_node_limit(self->model);
    if (node->live && !reinfer_node(node, &disturbance, error))
        return false;
    if (model_node_limit(self->model) != nodes_before) {
        self->repeats = node == self->last ? self->repeats + 1 : 0;
        self->last = node;
    }
    dequeue(self, node);
    return true;
}

bool propagator_settle(Propagator *self, const Node *limit, GError **error) {
    for (guint visits = 1;; visits++) {
        look_at_new_edits(self);
        if (g_sequence_is_empty(self->queue))
            break;
        Node *node = g_sequence_get(g_sequence_get_begin_iter(self->queue));
        /* Within a body, its inputs are up to date only once its owners have been. */
        if (limit && limit->live && node->live &&
            node_compare(node, node_within(limit, limit->graph->program->graph)) > 0)
            return true;
        if ((visits % 1024 == 0 && !progress_report("Inferring shapes", 0, 0, error)) ||
            !visit(self, node, error))
            return false;
    }
    if (self->ranges_changed) {
        if (!propagate_all(self->model, PROPAGATE_PROVE, error))
            return false;
        propagator_trust(self);
        self->ranges_changed = false;
    }
    if (last_settled(self) != self->cursor) {
        g_array_append_val(self->settled, self->cursor);
        forget_the_past(self);
    }
    return true;
}

void propagator_trust(Propagator *self) {
    const GArray *edits = journal_pending(self->model);
    for (; self->cursor < edits->len; self->cursor++)
        self->ranges_changed |= g_array_index(edits, Edit, self->cursor).kind == EDIT_RANGE;
}

void propagator_rewind(Propagator *self, guint mark) {
    if (self->cursor <= mark)
        return;
    while (self->settled->len > 1 && last_settled(self) > mark)
        g_array_set_size(self->settled, self->settled->len - 1);
    self->cursor = last_settled(self);
    g_sequence_remove_range(g_sequence_get_begin_iter(self->queue),
                            g_sequence_get_end_iter(self->queue));
    g_hash_table_remove_all(self->queued);
    forget_the_past(self);
}
