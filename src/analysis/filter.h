/* Conditions on rows, such as `layout!=contiguous op=conv*,linear bytes>1M`.
 * All terms must hold; a comma gives alternatives; a bare word is sought in name and operator. */
#pragma once

#include "ir/model.h"

typedef struct Filter Filter;

/* The names of the fields, ending with NULL. */
const char *const *filter_fields(void);

Filter *filter_parse(const char *text, GError **error);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* `value` is NULL for a node with no result. What is not known is neither equal nor unequal. */
bool filter_matches(const Filter *filter, const Node *node, const Value *value);
