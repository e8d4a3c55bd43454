/* The dialects, and what each supplies. Passes, rules and views use the headers built on this. */
#pragma once

#include "ops/build.h"
#include "ops/infer.h"
#include "ops/record.h"
#include "ops/schema.h"
#include "ops/sizing.h"

/* The first three are stages of one operator set. */
extern const Dialect aten_dialect, edge_dialect, executorch_dialect, onnx_dialect, xnnpack_dialect,
    tosa_dialect, vulkan_dialect;

/* Of those that a program can have; else NULL. */
const Dialect *dialect_named(const char *name);
/* That of the bodies of a back end's delegates, as a .pte names it; else NULL. */
const Dialect *dialect_of_backend(const char *backend);

/* What roles.h, which states the contracts, cannot tell from a record. An entry gets only known
 * operators, of the families that play its role. Where it is NULL, the role goes by the family and
 * the first operand, or else the answer is no. */
typedef struct {
    /* This one gets any operator. NULL if one is known exactly when it has a schema. */
    bool (*is_known)(const Node *node);
    /* Without those of its bodies. */
    unsigned (*effects)(const Node *node);
    bool (*writes)(const Node *node, const Value *operand);
    bool (*reshapes_in_place)(const Node *node);
    Aliasing (*alias)(const Value *result, Value **base);
    bool (*is_elementwise)(const Node *node);
    /* The operand has this rank. If NULL, the axes are its one list. */
    bool (*permute)(const Node *node, int rank, int *axes);
    bool (*reshapes)(const Node *node);
    bool (*is_strict_view)(const Node *node);
    /* An operand that the result equals provided that both have one shape and dtype, which the
     * caller checks. It also tries reshapes, permutes and concats of one part by itself. */
    Value *(*noop)(const Node *node);
    /* The one dim of a tensor of this rank that it reads, or -1. */
    int (*queried_axis)(const Node *node, int rank);
    Value *(*dtype_assert)(const Node *node);
    bool (*reads_storage)(const Node *node);
    /* Whether its first operand's channels come before its spatial dims. */
    bool (*is_channels_first)(const Node *node);
    bool (*grid_sampler)(const Node *node, GridSampler *sampler);
} RoleTable;

/* For build.h. A builder gets only tensors of known rank; those that a dialect has no use for may
 * be NULL. */
typedef struct {
    Value *(*permute)(Node *before, Value *value, const int *axes, bool copy, GError **error);
    Value *(*reshape)(Node *before, Value *value, int rank, const Sym *sizes, GError **error);
    Value *(*slice)(Node *before, Value *value, int axis, int64_t start, int64_t end,
                    GError **error);
    Value *(*pad)(Node *before, Value *value, int axis, int64_t low, int64_t high, GError **error);
    Value *(*fill)(Node *before, const Type *type, double number, GError **error);
    /* `order` is never NULL. */
    Value *(*copy)(Node *before, Value *value, const int *order, GError **error);
    Value *(*restride)(Node *before, Value *value, const Type *wanted, GError **error);
    bool (*repair_view)(Node *view, GError **error);
    void (*set_parts)(Node *concat, const GPtrArray *parts);
    void (*set_permute)(Node *permute, Value *value, const int *axes);
    Value *(*drop_body_input)(Value *input);
    Value *(*shader)(Node *before, const GridSampler *sampler, GBytes *attributes, GError **error);

    /* The steps of build_size. Inference has to give each result its `scalar`, or its `content` of
     * one element, by which it is found again. */
    bool (*size_literal)(Node *before, int64_t number, Arg *out, GError **error);
    Value *(*size_query)(Node *before, Value *tensor, int axis, GError **error);
    /* `kind` is SYM_ADD, SYM_MUL, SYM_FLOOR_DIV, SYM_MOD, SYM_MIN or SYM_MAX. */
    Value *(*size_arithmetic)(Node *before, SymKind kind, Arg a, Arg b, GError **error);
    bool (*shape)(Node *before, int rank, const Sym *sizes, Arg *out, GError **error);
} BuildTable;

/* Only the records are required. */
struct OperatorSet {
    const Record *records;
    size_t n_records;
    /* If NULL, an operator's record is the one of its name. */
    const Record *(*find_record)(const char *op);
    /* If NULL, a schema is the record's signature, followed by `shared_signature`. */
    const Schema *(*find_schema)(const Program *program, const char *op);
    const char *shared_signature;
    /* Sets INFER_NO_RULE, or gives the results. If NULL, a record's rule is such a function. */
    void (*infer)(Inference *inference);
    void (*infer_body_inputs)(const Node *owner, const Graph *body, GPtrArray *types);
    const RoleTable *roles;
    /* NULL in a delegate's dialect, whose graphs are only read. */
    void (*list_operators)(const Program *program, GPtrArray *names);
    const BuildTable *builders;
    const SizingTable *sizing;
};

const OperatorSet *operators_of(const Node *node);
/* NULL if it has no record. */
const Schema *schema_from_signature(const OperatorSet *operators, const char *op);
/* NULL if it has none. */
const Record *record_named(const OperatorSet *operators, const char *name);
/* The argument for the schema's first positional parameter, if it is a tensor. */
Value *first_tensor(const Node *node);
