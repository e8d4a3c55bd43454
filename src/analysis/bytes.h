/* Where the bytes of a model's files go. Each byte is counted once, so the parts add up. */
#pragma once

#include "ir/model.h"

typedef struct {
    const Source *source;
    uint64_t size;
    uint64_t of_kind[BYTE_KINDS];
} FileBytes;

/* The model's own file first, then those that hold its weights, as they were when it was opened: a
 * weight that an edit left unread is dead. The caller unrefs the array. */
GArray *bytes_of_files(const Model *model);

/* "weights", "dead"... */
const char *bytes_kind_name(ByteKind kind);
/* Appends `41 KiB: weights 7.4 KiB, graphs...`, the largest first, and names any other file than
 * the model's own. */
void bytes_append(GString *out, const Model *model, const FileBytes *file);

/* What the weights of these graphs take, with their scales and what delegates hold as weights.
 * Bytes that several share count once. `count` becomes the number of weights. */
uint64_t bytes_of_weights(Graph *const *graphs, guint n_graphs, guint *count);
