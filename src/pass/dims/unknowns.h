/* The stand-ins with which a plan follows dims through a graph.
 *
 * A *dynamic* symbol is one that the pass brings in. An *open* size is a baked-in number that may
 * turn out to be such a symbol in disguise, as the 4 in `expand(4, -1)`: it is settled by what its
 * users require, or else stays a number. A *merged* size is the product of dims that a reshape
 * joined, and remembers their order, so that a later split finds the batch even where it equals the
 * number of heads. All have example values, as ranges that the plan's transaction takes back. */
#pragma once

#include "ir/edit.h"

typedef struct Unknowns Unknowns;

Unknowns *unknowns_new(Program *program, const GPtrArray *dynamic_symbols);
void unknowns_free(Unknowns *unknowns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unknowns, unknowns_free)

/* A new open size, if `size` is a number above 0; else `size`. */
Sym unknowns_open(Unknowns *unknowns, Sym size);
/* The product of these factors, outermost first. */
Sym unknowns_merge(Unknowns *unknowns, int count, const Sym *factors);
/* For a merged size, a call whose arguments are its factors; else NULL. */
Sym unknowns_factors(const Unknowns *unknowns, Sym size);

typedef enum { HOLDS_DYNAMIC = 1, HOLDS_OPEN = 2, HOLDS_OPEN_ONE = 4 } Holding;
/* What a size holds, inside merged ones too. An open size of 1 counts as both of the last. */
unsigned unknowns_in(const Unknowns *unknowns, Sym size);
unsigned unknowns_in_type(const Unknowns *unknowns, const Type *type);

typedef enum {
    RESOLVE_SETTLED,  /* puts in what is known of open sizes */
    RESOLVE_ONES,     /* and takes those of 1 for 1, as broadcasting does */
    RESOLVE_NUMBERS,  /* and takes all the rest for their numbers */
    RESOLVE_FINAL,    /* and multiplies merged sizes out */
    RESOLVE_ORIGINAL, /* and puts the dynamic symbols at their example sizes */
} Resolution;
typedef struct {
    Unknowns *unknowns;
    Resolution resolution;
} Resolver;
Sym unknowns_resolve(Unknowns *unknowns, Sym size, Resolution resolution);
const Type *unknowns_resolve_type(Unknowns *unknowns, const Type *type, Resolution resolution);

/* Settles an open size as two open ones, of which the outer has this number. False if `size` is
 * no open size that divides so. */
bool unknowns_split(Unknowns *unknowns, Sym size, int64_t number, Sym *outer, Sym *inner);
/* Settles open sizes so that these two are equal, where that can be done. */
void unknowns_equate(Unknowns *unknowns, Sym a, Sym b);
