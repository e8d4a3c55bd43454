/* The constants that go into a .pte's own segment. */
#pragma once

#include "ir/model.h"

/* Whether the weight is, or will be, stored there. */
bool constants_include(const Value *weight);
/* The first of them if there are some and none has any bytes, which the runtime cannot load; else
 * NULL. For a lowered program this takes in all methods of its file. */
Value *constants_all_empty(const Program *program);
