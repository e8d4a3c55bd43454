/* Operators that carry sizes in their arguments, where a static export bakes them in. */
#pragma once

#include "ir/edit.h"

typedef enum {
    SIZING_NONE,
    SIZING_RESHAPE,    /* the operand's elements in a stated shape */
    SIZING_EXPAND,     /* dims that the operand lacks, or has of size 1, get stated sizes */
    SIZING_FILL,       /* every size is stated */
    SIZING_PREFIX,     /* a stated number of elements from the start of `axis` */
    SIZING_ECHO,       /* its arguments repeat sizes of its operand */
    SIZING_PARTS,      /* results of one stated size along `axis`, which share the operand out */
    SIZING_INTERLEAVE, /* copies of each element along `axis`, side by side */
} SizingKind;

typedef struct {
    SizingKind kind;
    Value *operand; /* NULL for a fill */
    int axis;
    bool has_hint;     /* an optional argument foretells its size, and rewriting drops that */
    bool folds_batch;  /* a reshape that puts the batch into the channels, for an instance norm */
    bool tiles_vector; /* whole copies of a vector, even if only one */
} Sizing;

/* The ranks of the operand and of the first result, if there is one, are known. */
Sizing sizing_of(const Node *node);

/* Rewrites the arguments so that the first result has the sizes `wanted`; for an echo with no
 * result of the operand's rank, they are the operand's. `had` is what the arguments give as they
 * are, NULL where that is in doubt. What they no longer use is left in the graph. */
bool sizing_set(Node *node, const Sym *wanted, const Sym *had, GError **error);

/* Broadcasts the dims of size 1 to these sizes. */
Value *sizing_expand(Node *before, Value *value, const Sym *sizes, GError **error);

/* Whether the value is the result of size arithmetic, and known in full as plain numbers. */
bool sizing_is_known(const Value *value);
/* Gives this user the numbers themselves in place of such a value. `*constant` starts as NULL, and
 * carries a weight that was made for one user over to the next. */
bool sizing_inline(Node *user, Value *value, Value **constant, GError **error);

/* Reads a list of numbers, a lone one, or a small tensor of them, with NULL where one is not known.
 * Returns the count, or -1 if that is not known or above `capacity`. */
int sizing_read(const Arg *arg, Sym *numbers, int capacity);

/* What a dialect supplies. */
typedef struct {
    Sizing (*classify)(const Node *node);
    bool (*set)(Node *node, const Sym *wanted, const Sym *had, GError **error);
    Value *(*expand)(Node *before, Value *value, Arg shape, GError **error);
} SizingTable;

extern const SizingTable aten_sizing, onnx_sizing;

/* For dialects: turns the counts with which a tile gives `had` into those that give `wanted`. */
bool sizing_scale_counts(int rank, Sym *counts, const Sym *wanted, const Sym *had);
/* For dialects: the dim of a reshape that can be written -1 to spare computing it, or -1. */
int sizing_dim_to_leave_open(const Node *node, const Sym *wanted);
