/* One record an operator. A dialect's records are the rows of its operators.tsv, whose columns are:
 *
 *   family     `pool` for FAMILY_POOL
 *   rule       `pool` for the function DIALECT_infer_pool, which the row declares; or `-`
 *   details    `FIELD=VALUE` for any field of Record, and bare words for its variant; or `-`
 *   operators  `add/ADD` has MATH_ADD; a word such as `prims.` is the namespace of those after it
 *   signature  where no schemas.tsv has it. ATen's is as PyTorch prints it. A delegate's is its
 *              fields, marked by kind: < a tensor that it reads, > one that it gives, <* and >*
 *              lists of those, . a float, * a list of integers, $ a string, ? anything, and no
 *              mark an integer.
 *
 * A new field of Record needs nothing but its line here. What holds for a whole family belongs in
 * a switch on the family, and not in its rows. */
#pragma once

#include "ops/roles.h"

/* What an operator does, in any dialect. */
typedef enum {
    FAMILY_NONE,        /* no operator, or one without a record */
    FAMILY_OTHER,       /* like no other */
    FAMILY_ELEMENTWISE, /* so are those up to FAMILY_DROPOUT, where role_is_elementwise agrees */
    FAMILY_IDENTITY,
    FAMILY_CAST,
    FAMILY_QUANTIZE,
    FAMILY_DEQUANTIZE,
    FAMILY_DROPOUT,
    FAMILY_PERMUTE,
    FAMILY_VIEW,    /* a reshape that fails where the strides do not allow it */
    FAMILY_RESHAPE, /* one that copies there */
    FAMILY_REGROUP, /* one that any strides allow: squeeze, unflatten */
    FAMILY_SLICE,
    FAMILY_SELECT, /* drops the axis that it picks from */
    FAMILY_EXPAND,
    FAMILY_TILE,
    FAMILY_PAD,
    FAMILY_CONCAT,
    FAMILY_STACK,
    FAMILY_SPLIT,
    FAMILY_GATHER,
    FAMILY_EMBEDDING,
    FAMILY_SCATTER,
    FAMILY_REDUCE,
    FAMILY_SOFTMAX,
    FAMILY_ALONG_AXIS, /* mixes elements along axes that stay: cumsum, sort, flip */
    FAMILY_BATCH_NORM,
    FAMILY_GROUP_NORM, /* also instance norm */
    FAMILY_LAYER_NORM,
    FAMILY_MATMUL,
    FAMILY_LINEAR, /* its weight is [out, in] */
    FAMILY_EINSUM,
    FAMILY_ATTENTION,
    FAMILY_RECURRENT,
    FAMILY_CONVOLUTION, /* transposed too, if an argument says so */
    FAMILY_TRANSPOSED_CONVOLUTION,
    FAMILY_POOL,
    FAMILY_ADAPTIVE_POOL, /* also global pooling */
    FAMILY_RESIZE,
    FAMILY_SHUFFLE, /* between channels and space */
    FAMILY_SAMPLER,
    FAMILY_SHADER,
    FAMILY_FOURIER,
    FAMILY_LOSS,
    FAMILY_CONSTANT,
    FAMILY_FILL,       /* one stated number in a stated shape */
    FAMILY_FACTORY,    /* any other tensor that is made from sizes and numbers */
    FAMILY_LIKE,       /* a new tensor of its operand's shape */
    FAMILY_SIZE,       /* reads its operand's shape, and nothing else */
    FAMILY_ARITHMETIC, /* on sizes and numbers that are no tensors */
    FAMILY_ASSERT,
    FAMILY_CONTROL, /* runs bodies, and gives results of its own */
    FAMILY_WRAPPER, /* runs one body, and gives what that gives */
    FAMILY_COUNT
} Family;

/* What is done to each element, or what a reduction combines them with. Arguments may qualify it,
 * as `alpha` and `rounding_mode` do. */
typedef enum {
    MATH_NONE,
    MATH_ADD,
    MATH_SUB,
    MATH_MUL,
    MATH_DIV, /* ONNX's truncates integers */
    MATH_FLOOR_DIV,
    MATH_MOD,
    MATH_POW,
    MATH_MIN,
    MATH_MAX,
    MATH_SHIFT_LEFT,
    MATH_SHIFT_RIGHT,
    MATH_EQUAL,
    MATH_UNEQUAL,
    MATH_LESS,
    MATH_AT_MOST,
    MATH_GREATER,
    MATH_AT_LEAST,
    MATH_AND,
    MATH_OR,
    MATH_XOR,
    MATH_NOT,
    MATH_NEG,
    MATH_ABS,
    MATH_RELU,
    MATH_FLOOR,
    MATH_CEIL,
    MATH_ROUND,
    MATH_TRUNC,
    MATH_SQRT,
    MATH_RECIPROCAL,
    MATH_RSQRT,
    MATH_EXP,
    MATH_LOG,
    MATH_SIN,
    MATH_COS,
    MATH_TANH,
    MATH_SIGMOID,
    MATH_ERF,
    MATH_SIGN,
    MATH_IS_NAN,
    MATH_CLAMP,
    MATH_WHERE,
    MATH_MEAN,
    MATH_DOT,   /* a sum of products, and nothing more */
    MATH_LOWER, /* what is not in this triangle of a matrix becomes 0 */
    MATH_UPPER,
} Math;

/* What neither the family nor the schema says. */
typedef enum {
    ON_IMAGE = 1 << 0,           /* it has role_image, though its family has not */
    CHANNELS_LAST = 1 << 1,      /* its image's shape is NHWC */
    QUANTIZED = 1 << 2,          /* each operand is followed by its scale and zero point */
    TAKES_PARAMETERS = 1 << 3,   /* its later operands are bounds or scales, and do not broadcast */
    TAKES_NUMBERS = 1 << 4,      /* in place of tensors */
    READS_STORAGE = 1 << 5,      /* see role_reads_storage */
    UPDATES_STATISTICS = 1 << 6, /* in training, with no annotation */
    COUNTS = 1 << 7,             /* from a start, in equal steps */
    CHOOSES_SCALE = 1 << 8,      /* of quantization, from its operand's values */
    FLATTENED_ONCE = 1 << 9,     /* before opset 13, its axis took in all later ones */
    /* PyTorch may conjugate or negate by a bit on the tensor, which its views keep and any copy
     * resolves. */
    SETS_LAZY_BITS = 1 << 10,
    READS_LAZY_BITS = 1 << 11, /* it fails on such a tensor, or tells it from a copy */
    OF_ZEROS = 1 << 12,        /* every element that it makes is 0 */
    OF_ONES = 1 << 13,
    LOOPS = 1 << 14,  /* it may run its bodies many times */
    BOUNDS = 1 << 15, /* it clamps, under another name and with other arguments */
} Fact;

/* Which kind of axis map it has (axis_map.h). */
typedef enum {
    AXES_OF_FAMILY,
    AXES_BROADCAST,
    AXES_RESHAPE,
    AXES_NAMED,   /* it works along the axes that `dim` or `axis` names, and may drop them */
    AXES_JOIN,    /* it joins tensors there */
    AXES_PART,    /* it parts one there */
    AXES_SPREAD,  /* it repeats each element there */
    AXES_WINDOWS, /* it lists windows there */
    AXES_SLICE,
    AXES_TAKE,        /* indices pick whole slices, as in an embedding */
    AXES_ELEMENTS,    /* one index an element */
    AXES_COORDINATES, /* one row of indices an element */
    AXES_INDEX,       /* one tensor of indices an axis */
    AXES_CHANNEL,     /* it keeps only dim 1 apart */
    AXES_FIRST,       /* only dim 0 */
    AXES_ALL,         /* every dim of its first operand, or all but the last few */
    AXES_BUT_LAST,
    AXES_BUT_LAST_TWO,
    AXES_BUT_LAST_THREE,
} AxisKind;

/* Each dialect casts it to the type that it calls. */
typedef void (*AnyRule)(void);

typedef struct {
    const char *name; /* "aten.add", "aten.view.dtype", "onnx.Conv" */
    Family family;
    AnyRule rule; /* infers its results; or NULL */
    int variant;  /* tells apart those that share a rule or a role */
    Math math;
    unsigned facts;
    int spatial;    /* how many dims of its image are; 0 leaves that to the rank */
    Aliasing alias; /* of its first operand, where neither family nor schema shows it */
    AxisKind axes;
    const char *signature;
} Record;

/* Never NULL. The call itself may be malformed. */
const Record *record_of(const Node *node);
Family family_of(const Node *node);
#define HAS_RULE(node, function) (record_of(node)->rule == (AnyRule)(function))
bool has_fact(const Node *node, Fact fact);
/* The node, or one in its bodies. */
bool has_fact_within(const Node *node, Fact fact);
