/* How far each dynamic dim reaches through a program and its bodies. */
#pragma once

#include "ir/model.h"

typedef struct {
    Sym symbol;
    /* Values: the inputs that bring it, or the result whose size depends on data. */
    GPtrArray *sources;
    GPtrArray *values; /* all whose sizes, or whose value as a size, hold it */
    GPtrArray *stops;  /* nodes that take it in an operand, and whose known results lack it */
} Reach;

/* One for each symbol that some value holds, as they first appear. The array owns them, and the
 * caller unrefs it. */
GPtrArray *reach_of_symbols(const Program *program);

typedef enum { EXTENT_UNKNOWN, EXTENT_STATIC, EXTENT_BOUNDED, EXTENT_UNBOUNDED } Extent;

/* Whether a value's sizes are fixed, vary up to a limit, or vary without one. */
Extent reach_extent(const Value *value);
/* Appends each symbol of its sizes, or of its value as a size, that `symbols` lacks. */
void reach_collect_symbols(const Type *type, GPtrArray *symbols);
