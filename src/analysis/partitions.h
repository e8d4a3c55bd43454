/* What each delegate call of a graph holds, and what it costs to get in and out of it. */
#pragma once

#include "ir/model.h"

typedef struct {
    Node *call;
    const char *backend;
    Graph *body; /* NULL if its graph cannot be seen */
    /* Each of these is negative where it is not known. */
    int64_t operators, transposes;
    int64_t conversions;         /* to another dtype or, on a GPU, another packing */
    int64_t bytes_in, bytes_out; /* at the upper bounds of dynamic shapes */
    int64_t weight_bytes, scratch_bytes, command_bytes;
} Partition;

/* Those numbers, by their names in JSON and Lua. A NULL name ends them. */
typedef struct {
    const char *name;
    size_t offset;
} PartitionCount;
extern const PartitionCount partition_counts[];
int64_t partition_count(const Partition *partition, const PartitionCount *count);

/* In the order of the calls. The caller unrefs the array. */
GArray *partitions_of(const Graph *graph);
/* Appends its operators, the most frequent first: `3 Conv2d, 1 Add`; or what else is known. */
void partition_append_contents(GString *out, const Partition *partition);
/* Appends how many calls and operators there are on each side; nothing if it has no delegates. */
void partitions_append_summary(GString *out, const Graph *graph);
/* Whether it is left to the runtime's own kernels. */
bool partitions_leave_out(const Node *node);
