/* Inference on a node as it would be if its operands had other types. */
#pragma once

#include "ops/infer.h"

typedef const Type *(*Retyper)(const Value *operand, void *data);

/* Changes nothing, and needs no transaction. */
Inference *infer_retyped(const Node *node, Retyper retype, void *data);
