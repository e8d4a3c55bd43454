/* What a run of edits comes to: a node that was inserted and erased again does not appear, nor
 * does a field that was set back. */
#pragma once

#include "ir/journal.h"

typedef enum { CHANGE_NONE, CHANGE_ADDED, CHANGE_REMOVED, CHANGE_MODIFIED } ChangeKind;

typedef struct {
    /* Nodes, in the order of their first edit. Modified: in operator, arguments, place, or a
     * result's name, type, bytes or placement. A new instruction number is no change. */
    GPtrArray *added, *removed, *modified;
    bool symbols_changed; /* a range or a guard */
    GHashTable *kinds;
    bool programs_changed; /* a name, an arena, or which there are */
} Changes;

/* Folds the edits [first, end). The model must stand at `end`. */
Changes *changes_new(const GArray *edits, guint first, guint end);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

ChangeKind changes_kind(const Changes *changes, const Node *node);
bool changes_are_empty(const Changes *changes);
