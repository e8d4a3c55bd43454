/* Lowers a .pt2 with the user's own ExecuTorch, for the chosen target, and says where each node
 * went. */
#pragma once

#include "command/bridge/bridge.h"

/* A node of the .pt2, which may have become several operators. */
typedef struct {
    Node *node;
    int partition;      /* from 1, in execution order; 0 if none of it is in one */
    bool fell_back;     /* some of it is left to the portable kernels */
    const char *reason; /* the partitioner's own, or NULL */
    const char *left;   /* the operators that are left, by their names in ExecuTorch */
} Placing;

typedef struct {
    bool has_backend;
    const char *caption; /* "for XNNPACK" */
    const char *version; /* of ExecuTorch */
    int partitions;
    GArray *placings;    /* in execution order */
    const char *failure; /* NULL, or why it did not lower */
    Node *culprit;       /* where it failed, if that could be found */
    GPtrArray *notes;
    GStringChunk *texts;
} Lowered;

/* Saves the .pte as `output`, unless that is NULL or lowering fails. NULL is for trouble before
 * ExecuTorch had its say. The model is taken with its edits. */
Lowered *lower_model(Model *model, const Python *python, const char *output, GError **error);
void lowered_free(Lowered *lowered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lowered, lowered_free)

/* A quantize or dequantize node that is outside only because its neighbour is. */
bool placing_is_conversion(const Placing *placing);

/* Neither of these texts is printable yet. The caller frees them. */
/* "lowered for XNNPACK: 3 partitions; 4 nodes fell back", or else the failure and its place.
 * `earlier` is how many partitions there were before, or -1. */
char *lowered_summary(const Lowered *lowered, int earlier);
/* A line for each node that fell back, or for each group of those that did for one reason. */
char *lowered_reasons(const Lowered *lowered);
/* Puts the partitions and reasons on the model's nodes, and shows them. */
void lowered_measure(const Lowered *lowered, Model *model);
