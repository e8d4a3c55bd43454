/* When the bytes of each tensor are needed. Time is a position in the graph: 0 while the caller
 * sets the inputs, then one for each operator, and one for the outputs. */
#pragma once

#include "ir/model.h"

typedef struct {
    guint from, to; /* `to` is the first position that runs next; it is at most `from` in a loop */
} Jump;

typedef struct {
    GPtrArray *nodes; /* by position; the first is the last placeholder, or NULL */
    GArray *jumps;    /* in order */
} Timeline;

/* A jump lands right after the instructions that are numbered below its destination, so that it
 * follows edits which have not been numbered yet. */
Timeline *timeline_new(const Graph *graph);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* Inclusive. */
typedef struct {
    guint start, end;
} Period;

/* The bytes of one tensor, which its views and its later versions share. */
typedef struct {
    Value *value; /* the first to hold them */
    uint64_t
        size; /* at the example sizes; a symbol without one counts as 1, and the unknown as 0 */
    bool size_is_known;
    Period alive;
    Period reserved;  /* that, and while a move may have handed them to another tensor */
    guint last_write; /* after the one that made it; 0 if nothing may */
    bool is_output;
    bool is_moved; /* the source or the target of a move */
} Allocation;

typedef struct {
    Timeline *timeline;
    GArray *allocations; /* of every tensor, weights too, as they are defined */
    guint *numbers;      /* by value id: the index of its allocation, plus 1 */
} Lifetimes;

Lifetimes *lifetimes_new(const Graph *graph);
void lifetimes_free(Lifetimes *lifetimes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lifetimes, lifetimes_free)

/* NULL if it is no tensor. */
Allocation *lifetimes_of(const Lifetimes *lifetimes, const Value *value);
/* Whether a lowered program's node may write to this operand. */
bool lifetimes_may_write(const Lifetimes *lifetimes, const Node *node, const Value *operand);
/* A weight that has to be kept from one call to the next. */
bool allocation_is_state(const Allocation *allocation);
