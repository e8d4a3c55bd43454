/* ONNX's checker, and ONNX Runtime as it loads a file, derive some shapes otherwise than the
 * kernels then give them: of a pool with ceil_mode or dilations, of an STFT, of a slice backwards
 * to the largest integer, and of a reshape with a -1 beside a size of 0. This is what they would
 * find if they saw every size. */
#pragma once

#include "ir/model.h"

typedef struct {
    GHashTable *types;  /* Value to Type, for all that follows from a misjudged node */
    GPtrArray *refused; /* the nodes among those whose shapes then conflict */
} LoaderView;

LoaderView loader_view(const Model *model);
void loader_view_clear(LoaderView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoaderView, loader_view_clear)

/* Whether the loader refuses this node, or derives another size, though its operands are right. */
bool loader_misjudges(const Node *node);
/* Whether `loaded`, which may be NULL, has a number for the dim that `real` does not have. */
bool loader_contradicts(const Type *loaded, const Type *real, int dim);
