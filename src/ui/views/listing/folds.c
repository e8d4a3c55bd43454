#include "ui/views/listing/folds.h"

bool folds_is_closed(const Folds *folds, const Module *module) {
    void *closed;
    if (g_hash_table_lookup_extended(folds->overrides, module, NULL, &closed))
        return closed != NULL;
    return module->depth > folds->level;
}

void folds_set_closed(Folds *folds, const Module *module, bool closed) {
    g_hash_table_insert(folds->overrides, (void *)module, GINT_TO_POINTER(closed));
}

static int depth_before(const Node *node) {
    return outline_shared_depth(node->previous, node);
}

static int depth_after(const Node *node) {
    return outline_shared_depth(node, node->next);
}

int folds_depth(const Node *node) {
    int before = depth_before(node), after = depth_after(node);
    return MAX(before, after);
}

void folds_reveal(Folds *folds, const Node *node) {
    for (int depth = folds_depth(node); depth > 0; depth--)
        if (folds_is_closed(folds, outline_module(node, depth))) {
            folds_set_closed(folds, outline_module(node, depth), false);
            g_ptr_array_add(folds->revealed, (void *)outline_module(node, depth));
        }
}

/* The depth of the outermost closed run around the node, or 0. */
static int hidden_at(const Folds *folds, const Node *node) {
    int deepest = folds_depth(node);
    for (int depth = 1; depth <= deepest; depth++)
        if (folds_is_closed(folds, outline_module(node, depth)))
            return depth;
    return 0;
}

static Node *run_end(const Folds *folds, Node *node, int depth, int direction) {
    const ModuleRun *run = outline_run(folds->outline, node, depth);
    Node *hint = node;
    if (run)
        hint = direction > 0 ? run->last : run->first;
    if (hint->live && outline_shared_depth(node, hint) >= depth &&
        (hint->order > node->order) == (direction > 0))
        node = hint;
    while ((direction > 0 ? depth_after(node) : depth_before(node)) >= depth)
        node = direction > 0 ? node->next : node->previous;
    return node;
}

Row folds_first_row(Node *node) {
    int before = depth_before(node);
    return (Row){node, depth_after(node) > before ? before + 1 : 0};
}

Row folds_heading(const Folds *folds, Node *node, int depth) {
    return (Row){run_end(folds, node, depth, -1), depth};
}

Row folds_last_row(const Folds *folds, Node *node) {
    int depth = hidden_at(folds, node);
    return depth ? folds_heading(folds, node, depth) : (Row){node, MIN(1 - node->n_results, 0)};
}

bool folds_show(const Folds *folds, Row row) {
    const Node *node = row.item;
    if (!node || !node->live)
        return false;
    int hidden = hidden_at(folds, node);
    if (row.index <= 0)
        return !hidden && -row.index < MAX(node->n_results, 1);
    return row.index > depth_before(node) && row.index <= depth_after(node) &&
           (!hidden || hidden >= row.index);
}

static bool step_down(const Folds *folds, Row *row) {
    Node *node = row->item;
    int depth = (int)row->index;
    if (depth > 0 && folds_is_closed(folds, outline_module(node, depth)))
        *row = folds_first_row(run_end(folds, node, depth, 1)->next);
    else if (depth > 0)
        row->index = depth < depth_after(node) ? depth + 1 : 0;
    else if (1 - row->index < node->n_results)
        row->index--;
    else if (node->next)
        *row = folds_first_row(node->next);
    else
        return false;
    return true;
}

static bool step_up(const Folds *folds, Row *row) {
    Node *node = row->item;
    gint64 heading = row->index > 0 ? row->index - 1 : depth_after(node);
    if (row->index < 0)
        row->index++;
    else if (heading > depth_before(node))
        row->index = heading;
    else if (node->previous)
        *row = folds_last_row(folds, node->previous);
    else
        return false;
    return true;
}

bool folds_step(const Folds *folds, Row *row, int direction) {
    return direction > 0 ? step_down(folds, row) : step_up(folds, row);
}
