/* What part an operator plays, whatever its dialect. Each question takes any node, placeholders
 * and malformed calls too, and answers no unless it is sure. */
#pragma once

#include "ir/model.h"

/* Whether tensors have strides and share memory. ONNX's do neither. */
bool role_has_strides(const Program *program);
/* Whether a body may use the values around it, rather than take them as operands. */
bool role_bodies_capture(const Program *program);

bool role_is_known(const Node *node);

typedef enum {
    EFFECT_WRITE = 1 << 0,
    EFFECT_ASSERT = 1 << 1, /* also printing, and whatever else is called for no result */
    EFFECT_UNKNOWN = 1 << 2,
    EFFECT_RANDOM = 1 << 3, /* it draws numbers, which moves the generator on for later draws */
} Effect;

/* The node's own effects and those of its bodies. */
unsigned role_effects(const Node *node);
/* A write, an assert or an unknown operator: it has to stay even if nothing uses its results. */
bool role_has_effects(const Node *node);
bool role_is_random(const Node *node);
/* Whether it may write to this operand. An unknown operator may, unless the program is functional.
 */
bool role_writes(const Node *node, const Value *operand);
/* Whether it may write to any. */
bool role_may_write(const Node *node);
/* Whether it changes its operand's own shape or strides, as `transpose_` does, and an out form
 * whose destination has another shape. */
bool role_reshapes_in_place(const Node *node);

typedef enum {
    ALIAS_NONE,       /* the result has memory of its own */
    ALIAS_ALWAYS,     /* a view of `base`, or `base` itself written in place */
    ALIAS_MAYBE,      /* perhaps not the same as `base`, whatever the strides */
    ALIAS_BY_STRIDES, /* a view of `base` if its strides allow, else a copy: `reshape` */
    ALIAS_ANY,        /* perhaps of any operand; there is no `base` */
} Aliasing;

/* `base` may be NULL. */
Aliasing role_alias(const Value *result, Value **base);

/* One result, each element of which depends only on the same element of each tensor operand, after
 * broadcasting. Casts and plain copies count, and so do forms that write in place. */
bool role_is_elementwise(const Node *node);

/* Those that return a Value give the tensor that the node works on, or NULL for "no". */

/* Dim `i` of the result is dim `axes[i]` of the operand, whose rank is known. Not in place. */
Value *role_permute(const Node *node, int *axes);
/* The axes that undo these. */
void role_invert_axes(int rank, const int *axes, int *inverse);
/* The same elements in the same row-major order: view, reshape, flatten, squeeze... */
Value *role_reshape(const Node *node);
/* A reshape that fails, rather than copy, where the strides do not allow it. */
bool role_is_strict_view(const Node *node);
/* The result has the operand's values, shape and dtype, though perhaps other strides or memory of
 * its own: a clone, a cast to the same dtype, a whole slice, dropout at inference, `x * 1`... */
Value *role_noop(const Node *node);
/* It reads this tensor's shape and nothing else of it. `axis` becomes the dim, or -1 if it is not
 * one dim; it may be NULL. */
Value *role_size_query(const Node *node, int *axis);
/* It asserts this tensor's dtype or device and nothing about its shape. */
Value *role_dtype_assert(const Node *node);

/* Appends the tensors that it joins to `parts`. `axis` is not negative. Both may be NULL. */
bool role_concat(const Node *node, GPtrArray *parts, int *axis);
/* The operator that build_fill inserts. */
bool role_is_fill(const Node *node);
/* It has no operands, and its result's `storage` holds its values. */
bool role_is_literal(const Node *node);
/* Its results or its success depend on where an operand's elements lie in their storage, as with
 * `as_strided`, in its bodies too. False for an unknown operator, which callers have to ask about
 * apart. */
bool role_reads_storage(const Node *node);

/* It draws numbers, and deals them out in the order in which an operand lies in memory. */
bool role_draws_by_layout(const Node *node);

/* A convolution, pooling or the like, which takes `image` and gives its first result with the
 * batch (unless there is none), the channels and then the spatial dims. */
typedef struct {
    Value *image;
    bool batched;
    int n_spatial;
} ImageRole;
bool role_image(const Node *node, ImageRole *role);

typedef enum { SAMPLE_BILINEAR, SAMPLE_NEAREST, SAMPLE_BICUBIC } SampleMode;
typedef enum { PAD_ZEROS, PAD_BORDER, PAD_REFLECTION } SamplePadding;

typedef struct {
    Value *image, *grid;
    SampleMode mode;
    SamplePadding padding;
    bool align_corners;
    bool is_shader; /* the custom operator of Arm's VGF backend, which wants NHWC */
    Value *grid_scale, *grid_zero_point; /* of a shader's int8 form; else NULL */
    const Arg *attributes;               /* the shader's, as a list of bytes */
} GridSampler;
bool role_grid_sampler(const Node *node, GridSampler *sampler);
/* Whether a shader's shapes fit an NCHW image and do not fit an NHWC one. */
Truth role_shader_is_fed_nchw(const Node *node);
