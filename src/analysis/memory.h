/* A program's memory plan: how large each arena is, and how much of it is ever in use at once. */
#pragma once

#include "ir/model.h"

/* The bytes of one tensor, which its views and its later versions share. */
typedef struct {
    Value *value;       /* the first to hold them; its placement says where they are */
    Node *first, *last; /* alive from one to the other, inclusive */
} Allocation;

typedef struct {
    int id;              /* as in Placement.arena */
    uint64_t size;       /* what the plan reserves */
    uint64_t peak;       /* the most bytes that are alive at once, without padding */
    Node *peak_node;     /* the first node at which they are; NULL if the arena holds nothing */
    GArray *allocations; /* Allocation: all in the arena, as they come alive */
    GArray *at_peak;     /* Allocation: those alive at the peak, largest first */
} Arena;

/* The arenas that have a size or a tensor, by id; none for a program without a plan.
 * The array owns them, and the caller unrefs it. */
GPtrArray *memory_arenas(const Program *program);
