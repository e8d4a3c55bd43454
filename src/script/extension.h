/* The passes, rules and commands that scripts have added to the core's tables. */
#pragma once

#include "script/runtime.h"

/* Zeroed memory that is tied to the Lua function at `index`. It lasts until extensions_free, since
 * the core may still hold it after a reload. */
void *extension_new(lua_State *lua, size_t size, int index);
/* Raises if the extension is from before a reload. */
void extension_push_function(lua_State *lua, const void *extension);

typedef void (*Unregister)(const void *extension);
/* Notes that it is in one of the core's tables under `name`, which is interned. */
void extension_registered(const void *extension, const char *name, Unregister unregister);
/* Takes out the script's earlier one of this kind and name, if there is one. */
void extension_make_room(const char *name, Unregister unregister);

void extensions_unregister(void);
void extensions_free(void);

/* Runs `body` as a pass's work on the frame's graph, and verifies its edits. */
bool extension_run_editing(Frame *frame, lua_CFunction body, void *data, GError **error);
/* Runs the lines that scripts have queued; with no session, drops them. */
bool extension_run_queued(Session *session, GError **error);
