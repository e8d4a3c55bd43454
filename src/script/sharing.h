/* What the running script knows about shared memory: made when it first asks, and kept up. */
#pragma once

#include "script/runtime.h"

/* For a Frame's `aliases`. */
GHashTable *sharing_new(void);
Aliases *sharing_of(Graph *graph);

/* Call these around edits: the first before and after a node's call changes. */
void sharing_note_change(const Node *node);
void sharing_note_replacement(const Value *old, const Value *replacement);
void sharing_forget(void);

/* pass_rewrite, for a rewrite that may give the users of `value` other strides. */
bool sharing_rewrite(const Value *value, Node *site, Rewrite rewrite, void *data);
