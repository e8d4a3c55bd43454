/* The ranges and example values of a program's symbols, and what follows from them. */
#pragma once

#include "shape/sym.h"

#define RANGE_NO_MIN INT64_MIN
#define RANGE_NO_MAX INT64_MAX

typedef struct {
    int64_t min, max; /* inclusive */
    bool has_example;
    int64_t example; /* the size at which the model was exported */
} Range;

/* Maps symbols to ranges. A key may also be an expression: PyTorch stores the range of `2*s0`.
 * A symbol with no entry is taken for a size, from 0 up. Every function accepts a NULL table. */
typedef struct Ranges Ranges;

Ranges *ranges_new(void);
void ranges_free(Ranges *ranges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranges, ranges_free)

const Range *ranges_find(const Ranges *ranges, Sym key);
/* A NULL range removes the entry. In a model, go through edit_set_range. */
void ranges_set(Ranges *ranges, Sym key, const Range *range);
/* The keys in sym_compare order. The caller unrefs the array. */
GPtrArray *ranges_keys(const Ranges *ranges);

/* Bounds that `a` never leaves; they need not be tight. */
Range range_of(const Ranges *ranges, Sym a);
/* Appends `1..8`, `2..` or `..`. */
void range_append(GString *out, Range range);
/* For people: `s0 in 1..8`, `s0 >= 2`, `batch, of any size`. */
void range_describe(GString *out, Sym size, Range range);

typedef enum { TRUTH_NEVER, TRUTH_MAYBE, TRUTH_ALWAYS } Truth;
Truth range_decide(const Ranges *ranges, Sym condition);
bool range_always(const Ranges *ranges, Sym condition);

/* Resolves each min, max, division and comparison that the ranges decide. */
Sym range_simplify(const Ranges *ranges, Sym a);
Sym range_min(const Ranges *ranges, Sym a, Sym b);
Sym range_max(const Ranges *ranges, Sym a, Sym b);

/* Evaluates at the example sizes, or at a size above 1 for a symbol that has none. */
bool range_example(const Ranges *ranges, Sym a, int64_t *number);

/* True if `b` is proved to be `number` wherever `a` is. */
bool range_implies(const Ranges *ranges, Sym a, int64_t number, Sym b);
/* True if both are known, and proved equal throughout the ranges, however they are spelled. */
bool range_same(const Ranges *ranges, Sym a, Sym b);

/* True if `condition` holds at the bounds and at a spread of points between them. Only false is a
 * proof. */
bool range_holds_at_samples(const Ranges *ranges, Sym condition);
/* True if both are known, and none of those points tells them apart. */
bool range_alike(const Ranges *ranges, Sym a, Sym b);
