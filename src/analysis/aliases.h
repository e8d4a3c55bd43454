/* Which values of one graph may share memory, and who writes to it or sees it from outside.
 *
 * It errs towards sharing. It stays usable through edits: new values are taken in when they are
 * asked about, and aliases_join tells it of a replacement. */
#pragma once

#include "ir/model.h"

typedef struct Aliases Aliases;

Aliases *aliases_new(Graph *graph);
void aliases_free(Aliases *aliases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aliases, aliases_free)

bool aliases_may_share(Aliases *aliases, const Value *a, const Value *b);
/* The last node that may write to the value's memory, or NULL. A write-back counts as a write by
 * the output node. */
const Node *aliases_last_write(Aliases *aliases, const Value *value);
/* The last such node before `node`, or NULL. */
const Node *aliases_write_before(Aliases *aliases, const Value *value, const Node *node);
/* Whether one lies strictly between the two nodes; a NULL `to` is the end of the graph. */
bool aliases_written_between(Aliases *aliases, const Value *value, const Node *from,
                             const Node *to);
/* A node that reads the value's storage directly, or NULL. */
const Node *aliases_storage_reader(Aliases *aliases, const Value *value);
/* A node that changes the shape or strides of such a value in place, or NULL. */
const Node *aliases_reshaper(Aliases *aliases, const Value *value);
/* Whether the memory may belong to an input, a weight or a graph further out. */
bool aliases_are_external(Aliases *aliases, const Value *value);
bool aliases_are_output(Aliases *aliases, const Value *value);
/* The same number for all values that may share memory, until the next join. */
guint aliases_group(Aliases *aliases, const Value *value);

/* Whether a write could tell if this node's result is a view or a copy, which strides decide. */
bool aliases_hinge_on_strides(Aliases *aliases, const Node *node);
/* Whether the caller could, as an output would share memory with an input, a weight or another. */
bool aliases_caller_sees_copy(Aliases *aliases, const Node *node);
/* Whether the value leads to such a node, or to one that reads storage or draws by layout. */
bool aliases_strides_may_matter(Aliases *aliases, const Value *value);

/* `old` is a result that has the values of `replacement` when it is computed. Declines, with the
 * reason, if anyone could tell that its users got `replacement` instead: through a write, a direct
 * read of storage, a conjugate or negative bit, or an output that would share memory with an input,
 * a weight or an output. */
bool aliases_check_replacement(Aliases *aliases, const Value *old, const Value *replacement,
                               GError **error);
void aliases_join(Aliases *aliases, const Value *a, const Value *b);
