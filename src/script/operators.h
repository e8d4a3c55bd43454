/* How scripts name operators and the parts of a graph's signature. */
#pragma once

#include "script/runtime.h"

/* The program's own form of `op`, interned: an ATen name means the Edge one in an Edge program. */
const char *operator_in(const Program *program, const char *op);
/* Whether the node calls the operator, or one of the list of operators, at `index`. A name without
 * a dot is held against node_short_op. */
bool operator_matches(lua_State *lua, int index, const Node *node);

/* "operator", "placeholder" or "output". */
const char *node_kind_name(const Node *node);
/* Whether the graph's caller gets this argument of its output node. */
bool output_is_users(const NamedArg *output);
