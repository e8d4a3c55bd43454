/* Rewrites that change strides, for the passes that make them. The runner repairs the views that
 * this breaks; these add the cases that no repair can save. */
#pragma once

#include "analysis/aliases.h"
#include "pass/pass.h"

/* As pass_rewrite, for one that may change the strides of `value` and of what follows from it.
 * It is declined if a write, a direct read of storage or a seeded draw could tell. */
bool restride_rewrite(PassContext *context, Aliases *aliases, const Value *value, Node *site,
                      Rewrite rewrite, void *data);

/* The tensor's elements in row-major order. They are read and packed when someone asks for them.
 * Declines if they cannot be. */
Storage *restride_packed_storage(Model *model, const Type *type, Storage *storage, GError **error);

/* From each storage to the number of weights that have it. The caller unrefs the table. */
GHashTable *restride_count_sharers(const Model *model);

/* For the placeholders of one graph. Each call below is one rewrite, or a note that says why not.
 */
typedef struct Restrider Restrider;
Restrider *restrider_new(PassContext *context, Graph *graph);
void restrider_free(Restrider *restrider);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Restrider, restrider_free)

/* Makes a weight contiguous. Tied weights stay tied. */
bool restride_repack(Restrider *restrider, Value *weight);
/* Gives an input or a weight the strides of strides_canonical. */
bool restride_canonicalize(Restrider *restrider, Value *placeholder);

/* False, with a note, where tensors have no strides. */
bool restride_applies(PassContext *context, const Graph *graph);
