/* A PermuteRegion's parts, for permute_region.c, which chooses, and region_apply.c, which edits. */
#pragma once

#include "pass/layout/permute_region.h"

typedef struct {
    Node *node;
    guint index;
    int rank, turn[MAX_RANK];
    bool is_turned;
} Member;

/* A tensor of the region. It has two forms: as it is, and permuted by `order`. */
typedef struct {
    Value *value;
    int rank, order[MAX_RANK]; /* a higher rank than its own if broadcasting pads it */
    Value *source;             /* what it is a permute of, by `axes`; else NULL */
    int axes[MAX_RANK];
    const Member *maker; /* whose turn would give it in the second form; or NULL */
    Value *turned;       /* the second form, once there is one */
} Tensor;

struct PermuteRegion {
    Graph *graph;
    GPtrArray *members; /* in the end only those that are turned, in the graph's order */
    GPtrArray *tensors;
    GHashTable *member_of, *tensor_of; /* by Node and by Value */
    GHashTable *readers;               /* from a Use of a Tensor to the Member that may turn it */
};

/* Which form a use needs, if its node is not turned. A permute can read either. */
typedef enum { NEEDS_OLD, NEEDS_TURNED, NEEDS_EITHER } Need;
Need region_need(const PermuteRegion *region, const Tensor *tensor, const Use *use);

/* How a tensor from outside the region gets its second form. */
typedef enum { BY_PERMUTE, BY_RESHAPE, BY_NEW_WEIGHT } Making;
Making region_making(const Tensor *tensor);
/* Its sizes, with the dims that broadcasting adds. */
void region_pad_sizes(const Tensor *tensor, Sym *sizes);
