/* Spells symbolic sizes so that the release that wrote a program reads them with sympy. */
#pragma once

#include "format/pt2/records.h"

void sympy_append(GString *out, const Program *program, Sym sym);
/* The key of a range, which PyTorch compares as text. The caller frees it. */
char *sympy_range_key(const Program *program, Sym sym);

/* PyTorch tells by its name that a symbol depends on data: u0, zuf0. */
bool sympy_is_unbacked(Sym symbol);
/* Whether a new symbol of this name would load. */
bool sympy_allows_name(Sym symbol);
