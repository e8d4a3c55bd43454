/* What each dialect supplies for roles.h and build.h, which state the contracts. For ops/ alone.
 *
 * A question gets only known operators, and a NULL entry answers no. A builder gets only tensors
 * of known rank; those that a dialect has no use for may be NULL. */
#pragma once

#include "ops/build.h"

typedef struct {
    bool has_strides;
    bool bodies_capture;
    /* NULL if an operator is known exactly when it has a schema. This one gets any operator. */
    bool (*is_known)(const Node *node);
    /* Without those of its bodies. */
    unsigned (*effects)(const Node *node);
    bool (*writes)(const Node *node, const Value *operand);
    bool (*reshapes_in_place)(const Node *node);
    Aliasing (*alias)(const Value *result, Value **base);
    bool (*is_elementwise)(const Node *node);
    Value *(*permute)(const Node *node, int *axes);
    Value *(*reshape)(const Node *node);
    bool (*is_strict_view)(const Node *node);
    /* An operand that the result equals provided that both have one shape and dtype, which the
     * caller checks. It also tries reshapes, permutes and concats of one part by itself. */
    Value *(*noop)(const Node *node);
    Value *(*size_query)(const Node *node, int *axis);
    Value *(*dtype_assert)(const Node *node);
    /* `axis` may be left negative. Neither is NULL. */
    bool (*concat)(const Node *node, GPtrArray *parts, int64_t *axis);
    bool (*is_fill)(const Node *node);
    bool (*reads_storage)(const Node *node);
    bool (*image)(const Node *node, ImageRole *role);
    bool (*grid_sampler)(const Node *node, GridSampler *sampler);
} RoleTable;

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

/* ATen's also serve the Edge and ExecuTorch forms of its operators. */
const RoleTable *aten_role_table(void);
const BuildTable *aten_build_table(void);
const RoleTable *onnx_role_table(void);
const BuildTable *onnx_build_table(void);

const BuildTable *build_table_of(const Program *program);
