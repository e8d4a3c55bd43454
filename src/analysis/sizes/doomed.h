/* Nodes whose shapes a runtime would find to conflict: one in a branch that is never taken, or one
 * that loader.h finds refused. ONNX Runtime loads such a model only for as long as it cannot work
 * out that node's shapes, so they must not be made plainer. */
#pragma once

#include "ir/model.h"

/* Maps each such node, and all that it is computed from, to that node. The caller unrefs it. */
GHashTable *doomed_and_their_sources(const Model *model);
/* A node in a body whose shapes conflict, among the users of what the pending edits from `mark`
 * have retyped; or NULL. */
Node *doomed_by_edits(const Model *model, guint mark);
