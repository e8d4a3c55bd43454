/* How much memory a program needs at once: in each arena of its plan or, without one, for all of
 * its activations. */
#pragma once

#include "analysis/lifetimes.h"

enum { NO_ARENA = -1 };

/* A tensor's stay in an arena. It holds its own numbers, so it outlasts edits. */
typedef struct {
    Value *value; /* the first to hold the bytes */
    uint64_t offset, size;
    uint64_t room; /* its size, aligned */
    Period period; /* one that is written over in place ends just before that */
} Block;

typedef struct {
    int id;           /* as in Placement.arena, or NO_ARENA */
    uint64_t size;    /* what the plan reserves; without one, the peak */
    uint64_t peak;    /* the most bytes that are alive at once, each tensor aligned */
    guint peak_time;  /* the first position at which they are */
    Node *peak_node;  /* NULL if the arena holds nothing */
    guint n_unknown;  /* tensors whose size is not known, so that the peak may be higher */
    GPtrArray *nodes; /* by position */
    GArray *blocks;   /* as they come alive; without a plan, every offset is 0 */
    GArray *at_peak;  /* Block: those alive at the peak, largest first */
} Arena;

/* The arenas that have a size or a tensor, by id. A program without a plan has just NO_ARENA, with
 * its inputs and results at the example sizes. The array owns them, and the caller unrefs it. */
GPtrArray *memory_arenas(const Program *program);
/* The bytes that are alive at each position. The caller frees them. */
uint64_t *memory_profile(const Arena *arena);
