/* Types in which each size that is not known has a symbol of its own, which inference then carries
 * on. That proves two sizes equal where neither is known, as after a NonZero. The symbols mean
 * nothing outside: never put one of these types on a value. */
#pragma once

#include "ir/model.h"

typedef struct NamedSizes NamedSizes;

/* For a program whose types are up to date. It stays true through edits that keep each value. */
NamedSizes *named_sizes_new(Graph *top);
void named_sizes_free(NamedSizes *named);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NamedSizes, named_sizes_free)

const Type *named_type(const NamedSizes *named, const Value *value);
/* Tells it of a new value. */
void named_sizes_adopt(NamedSizes *named, const Value *value, const Type *type);
