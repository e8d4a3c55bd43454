/* What differs between two models, or between the two ends of a step. */
#pragma once

#include "analysis/diff/difference.h"
#include "ir/changes.h"

typedef struct {
    ChangeKind kind;
    Node *nodes[SIDE_COUNT]; /* NULL on the side that lacks it */
    GPtrArray *differences;  /* of a modified node; else NULL */
} DiffEntry;

typedef struct {
    Model *models[SIDE_COUNT];
    const Step *step; /* NULL for two models */
    guint first_edit, end_edit;
    GPtrArray *entries;
    guint added, removed, modified;
    GPtrArray *general;    /* differences in ranges, guards and programs */
    GPtrArray *unverified; /* sentences on values that could not be compared */
    bool inconclusive;     /* some of those may differ */
    GHashTable *entries_by_node;
    struct Match *match;
} Diff;

/* Nodes are matched by structure and symbols by place, so the only names that count are those that
 * callers use. An argument that is left out equals its default, and weights compare by logical
 * value. */
Diff *diff_models(Model *before, Model *after, GError **error);
/* `step` is the last applied one; NULL gives an empty diff. With a `span`, only that rewrite. */
Diff *diff_step(Model *model, const Step *step, const RewriteSpan *span);
void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

bool diff_is_empty(const Diff *diff);
/* NULL for a node that is the same on both sides. */
const DiffEntry *diff_entry_of(const Diff *diff, const Node *node);
/* The node of the other side that stands for this node of `side`, or NULL. */
Node *diff_partner(const Diff *diff, const Node *node, Side side);

/* The nodes of one side may be looked at only between these two, which do not nest. */
void diff_enter(const Diff *diff, Side side);
void diff_leave(const Diff *diff, Side side);

/* For the two builders. The entry takes over `differences`. */
Diff *diff_new(Model *before, Model *after);
void diff_add_entry(Diff *diff, Node *before, Node *after, GPtrArray *differences);
