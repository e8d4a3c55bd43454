/* All there is to say of one node. */
#pragma once

#include "ui/parts/view.h"

/* For a pane: long lists are cut short, and a wide one is filled in two columns. `value` is one of
 * the node's results, or NULL. */
void detail_add_brief(GPtrArray *lines, const Ui *ui, const Node *node, const Value *value,
                      int width);
void detail_add_full(GPtrArray *lines, const Ui *ui, const Node *node);
