/* For the files that implement sym.h and range.h. */
#pragma once

#include "shape/sym.h"

/* The one node of this structure, which the caller has made canonical. NULL if an argument is. */
Sym sym_make(SymKind kind, int64_t number, const char *name, int n_args, const Sym *args);

/* Rebuilds `a` from what `map` makes of its own arguments. */
Sym sym_map_args(Sym a, SymMap map, void *data);

/* A Sym read as a sum: its constant, and terms that each are a coefficient times factors. */
int64_t sym_constant(Sym a);
int sym_count_terms(Sym a);
Sym sym_term(Sym a, int index);
int64_t term_coefficient(Sym term);
int term_count_factors(Sym term);
Sym term_factor(Sym term, int index);
/* The term with another coefficient. */
Sym term_scaled_to(Sym term, int64_t coefficient);

typedef struct {
    bool is_real;
    int64_t integer;
    double real;
} Number;

typedef int64_t (*SymbolLookup)(Sym symbol, const void *data);
/* False on overflow, division by zero or an unknown function. */
bool sym_evaluate(Sym a, SymbolLookup lookup, const void *data, Number *out);
bool call_is_real(const char *name);
/* Rounds down. `b` is not 0, and the quotient fits. */
int64_t floor_quotient(int64_t a, int64_t b);
