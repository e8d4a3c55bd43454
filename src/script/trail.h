/* Which line of a script made which edits, so that a later failure can name one. */
#pragma once

#include "script/runtime.h"

GArray *trail_new(void);

/* A binding calls this before it edits. It raises where nothing may be edited. */
void trail_begin_edit(lua_State *lua);
/* Brings types up to date as far as `limit`, or everywhere for NULL. */
void trail_settle(lua_State *lua, const Node *limit);
/* Checks the edits since `mark`, and infers what follows from them if `settle`. */
bool trail_verify(const Frame *frame, guint mark, bool settle, GError **error);
