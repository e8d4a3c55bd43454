/* The symbols of two programs, matched by the places where they stand. */
#pragma once

#include "analysis/diff/match.h"

typedef struct SymbolMap SymbolMap;

SymbolMap *symbol_map_new(const Match *match, const Program *before, const Program *after);
void symbol_map_free(SymbolMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolMap, symbol_map_free)

/* A type of the later program, in the symbols of the earlier. */
const Type *symbol_map_type(SymbolMap *map, const Type *type);
/* Adds the differences in ranges and guards. */
void symbol_map_compare(SymbolMap *map, GPtrArray *differences);
