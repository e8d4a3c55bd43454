/* The types of one node's results, from its operands' types. propagate.h applies it to graphs. */
#pragma once

#include "ir/model.h"

typedef enum {
    INFER_OK, /* which may still leave parts of a type unknown */
    INFER_NO_RULE,
    INFER_INVALID,      /* the operator would reject these operands; `problem` says why */
    INFER_ILLEGAL_VIEW, /* a view that these strides cannot give; `types` is as for a reshape */
} InferStatus;

typedef struct {
    const Node *node;
    const Ranges *ranges;
    InferStatus status;
    GPtrArray *types; /* one a result; a rule may give more than the node has */
    /* Conditions that the operator needs and the ranges do not prove: `s0 == 4`, `2 < s1`. */
    GPtrArray *assumptions;
    char *problem;
    bool rejects_dtype; /* the problem is one of dtypes, and not of shapes */
    char *doubt;        /* the problem that it would have, if all that is assumed were true */
    /* A rule that meets something unproved runs twice: for what is proved, and then `assuming`,
     * for what is shown. */
    bool assuming, diverges;
    bool as_loader, at_all_sizes; /* see the functions of those names */
    Assumption first_assumed;
} Inference;

/* Changes nothing. It also serves a node that has no results yet, to learn how many it needs.
 * A size that depends on data keeps the symbol that the node's result has, if any. */
Inference *infer_node(const Node *node);
/* What a runtime derives as it loads the file, which is not always what it then gives. */
Inference *infer_as_loader(const Node *node);
/* Without the reasoning of PyTorch's export that a dynamic size is at least 2. */
Inference *infer_at_all_sizes(const Node *node);
void inference_free(Inference *inference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inference, inference_free)

/* The one way to infer with other types: they are lent to the values, which needs no transaction,
 * and taken back when the loans go out of scope. Make no edit meanwhile. */
typedef GPtrArray *Loans;
void loans_lend(Loans *loans, Value *value, const Type *type);
/* To the node's results; what the inference does not tell is lent as unknown. */
void loans_lend_results(Loans *loans, const Inference *inference);
void loans_end(Loans loans);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Loans, loans_end, NULL)
/* As infer_node, for a node that an edit has reached. Where the sizes of operands are bounds, so
 * are those of its results, provided that no number from the graph has a say in them. */
Inference *infer_edited(const Node *node);
/* As infer_node, with these types lent to the operands. */
typedef const Type *(*Retyper)(const Use *operand, const void *data);
Inference *infer_retyped(const Node *node, Retyper retype, const void *data);

/* The types that `owner` gives to the placeholders of one of its bodies, in order; an entry is
 * NULL where the body's own type stands. The caller unrefs the array. */
GPtrArray *infer_body_inputs(const Node *owner, const Graph *body);

/* Where a dialect only_declares: the type for a result of which `inferred` follows, and `shown` is
 * to be shown. */
const Type *infer_beside(const Value *value, const Type *inferred, const Type *shown);

/* Opens a transaction in which every type is the one that is shown, and inference guesses. It is
 * for plans and forecasts: assuming_end takes back all that happened in it. */
guint assuming_begin(Model *model);
void assuming_end(Model *model, guint mark);
/* Inference of bodies and functions can multiply, so a model has one budget for it, beyond which
 * their results are unknown. This renews it, for another go over the model. */
void infer_renew_budget(Model *model);
/* For rules: pays for one node. False if the budget is spent. */
bool infer_spend(const Inference *inference);

/* For dialects: a run with no results yet, and how the two runs become one. */
Inference *inference_new(const Node *node, bool assuming);
void inference_put_behind(Inference *proved, const Inference *shown);
/* For rules: what this run sees of an operand's type. `inference` may be NULL. */
const Type *infer_see(Inference *inference, const Type *type);
/* For rules: whether this run may go by something that is not proved. */
bool infer_may_assume(Inference *inference, AssumptionKind kind, Sym subject);

/* For rules. The first problem stands. Those that return bool give false once there is one. */
void infer_result(Inference *inference, const Type *type);
bool infer_invalid(Inference *inference, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Invalid if the condition never holds, an assumption if it may not; NULL is let through.
 * `what` completes "needs ...": "an index within the dim". */
bool infer_require(Inference *inference, Sym condition, const char *what);
/* Two sizes that must be equal; returns the better known. */
Sym infer_equal_sizes(Inference *inference, Sym a, Sym b);
/* The size that broadcasting gives. A symbol is taken not to be 1, as PyTorch's export does. */
Sym infer_broadcast_sizes(Inference *inference, Sym a, Sym b);
/* Wraps a negative axis; invalid, and 0, if it is outside the rank. Rank 0 takes 0 and -1. */
int infer_axis(Inference *inference, int64_t axis, int rank);
