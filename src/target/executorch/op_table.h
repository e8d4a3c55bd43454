/* A compiled-in table whose last column lists operators, and the conditions that its rows put on a
 * call. Nothing here is ever freed. */
#pragma once

#include "ir/model.h"

typedef struct {
    const char *const *rows;       /* ended by NULL */
    GHashTable *by_name, *answers; /* once they are needed */
} OpTable;

/* The rows that list this very name, each as its columns; NULL if there are none. */
const GPtrArray *op_table_listing(OpTable *table, const char *name);
/* The same for an interned operator, which may be an Edge form. Failing that it tries the name
 * without its overload, and then the form that does not work in place. */
const GPtrArray *op_table_find(OpTable *table, const char *op);

/* `conditions` is a column that lasts: `-`, or terms with spaces between them that must all hold.
 *
 *   term      QUANTITY, one of = != < > >=, and either @QUANTITY or words with commas between them
 *   quantity  an argument's name, or `result`; for a tensor, with one of .dtype .rank .numel
 * .shape, .span (its sizes along the argument `dim`), or .min and .max (of its dtype)
 *
 * A term about a list holds if it does for any item. One about what is not known does not hold. */
bool conditions_hold(const char *conditions, const Node *node);
/* Appends what the call has for those quantities: "its index, idx, is int32". Returns the first
 * tensor among them, or NULL. */
Value *conditions_describe(const char *conditions, const Node *node, GString *out);
