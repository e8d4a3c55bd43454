/* Multiply-accumulates, of convolutions and matrix products, attention included, without bias. */
#pragma once

#include "ir/model.h"

/* Whether its family has any. */
bool macs_apply_to(const Node *node);
/* By the shapes that are shown, and without its bodies. 0 for an operator that has none; NULL where
 * a size or the operator is not known. */
Sym macs_of(const Node *node);
