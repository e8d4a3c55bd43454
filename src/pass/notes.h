/* What one run of a pass has to tell. For the runner alone: passes see pass.h. */
#pragma once

#include "ir/graph.h"

typedef struct Notes Notes;

Notes *notes_new(void);
void notes_free(Notes *notes);

/* Both drop a repeat. `site` may be NULL. */
void notes_add(Notes *notes, const char *text);
void notes_add_left(Notes *notes, const Node *site, const char *reason);

/* In the order in which they came. Three or more nodes that were left for one reason, but for
 * names and numbers, get one line with their count. The caller unrefs the array. */
GPtrArray *notes_lines(const Notes *notes);
