/* Where a tensor's dim order began, by the types that the graph has now. */
#pragma once

#include "ir/model.h"

/* The value, then each step back; the last is where the order began. The caller unrefs the array.
 */
GPtrArray *origin_trail(Value *value);
/* Names a value as the start of an order: "input x", "t, the result of aten.permute.default".
 * Not yet printable. The caller frees it. */
char *origin_describe(const Value *origin);
