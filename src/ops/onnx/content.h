/* Follows the values of small tensors, which is how ONNX graphs compute shapes. */
#pragma once

#include "ops/onnx/site.h"

/* Integers and booleans, and floats if they are as few as the scales of a Resize. */
bool content_is_followed(const Type *type);
/* As many unknown elements as a tensor of this type has. False if that is unknown, or too many. */
bool content_blank(const Type *type, Content *content);
bool content_says_something(const Content *content);

/* Where the elements of a result lie in an operand: at `first`, and then by `steps` a dim. */
typedef struct {
    int64_t first;
    int64_t steps[MAX_RANK];
} Walk;

/* Over all of a tensor that has content, in order. */
Walk content_walk(const Type *type);
/* The elements of a result of this shape. False if the walk leaves `from`. */
bool content_pick(const Content *from, Walk walk, const Type *shape, Content *out);
/* An input's content, broadcast to this shape. */
bool content_broadcast(const Site *site, guint position, const Type *shape, Content *out);

/* The element for a number, rounded to this dtype. */
Sym content_real(Dtype dtype, double number);
/* False unless the element is a plain number. */
bool content_number(Sym element, double *number);
/* `size` times a float, rounded down as runtimes do it. */
Sym content_scale(Sym size, Sym scale);

/* One element of an elementwise operator's result, whose dtype is `to`, from its operands'. */
Sym content_cast(Site *site, Dtype to, Sym a);
Sym content_unary(Site *site, Dtype dtype, Sym a);
/* `dtype` is that of the operands. */
Sym content_binary(Site *site, Math math, Dtype dtype, Sym a, Sym b);
