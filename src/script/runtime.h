/* The Lua state, and the one door through which the core calls into it.
 *
 * A Lua error jumps out of every binding on its way, so a binding owns no C memory while it can
 * raise one: it hands such memory to script_hold. */
#pragma once

#include "analysis/aliases.h"
#include "check/check.h"
#include "command/session.h"
#include "pass/pass.h"

#include <lauxlib.h>
#include <lua.h>

/* What the running script may reach. Any of it may be NULL. */
typedef struct {
    const char *file; /* for errors that no line accounts for */
    Graph *graph;
    PassContext *pass; /* without it, nothing can be edited */
    CheckContext *check;
    Session *session;
    Node *site;          /* of the rewrite that is under way */
    GArray *trail;       /* see trail.h */
    GHashTable *aliases; /* by graph */
    bool *used_selection;
} Frame;

/* Files under `library` are not the user's, so errors point past them. */
void runtime_open(const char *library);
void runtime_close(void);

/* Runs `body` protected, with `data` as light userdata at index 1. An error reads
 * `FILE:LINE: cause`. */
bool script_call(Frame *frame, lua_CFunction body, void *data, GError **error);
Frame *script_frame(void);
/* Raises unless a model is open. */
Graph *script_graph(lua_State *lua);

/* Frees `error`, and raises it. A decline stays one. */
G_NORETURN void script_raise(lua_State *lua, GError *error);
G_NORETURN void script_error(lua_State *lua, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Pushes a box that destroys `resource` when it is collected. Returns `resource`. */
void *script_hold(lua_State *lua, void *resource, GDestroyNotify destroy);
/* Pushes `text`, or nil, and frees it. */
int script_push_owned(lua_State *lua, char *text);
/* Counts memory that the script takes outside of Lua against its cap. */
void script_charge(lua_State *lua, uint64_t bytes);

/* The innermost line of the user's own code; `file` is interned, and NULL if there is none. */
typedef struct {
    const char *file;
    int line;
} Place;
Place script_place(lua_State *lua);

/* Adds to the module dimscope.core, on which lua/dimscope/ builds the public API. */
void script_add_functions(lua_State *lua, const luaL_Reg *functions);
/* The field `name` of the table at `index` as an interned string, or NULL for nil. */
const char *script_text_field(lua_State *lua, int index, const char *name);
/* Raises if the table has a key that is not among `names`, which end with NULL. */
void script_check_fields(lua_State *lua, int index, const char *const *names);

/* What scripts print waits for whoever called them, so it never reaches the terminal by itself. */
/* The lines printed since the last call, not yet printable. The caller frees them. */
GStrv output_take(void);
/* Adds the last of those lines to an error, where there is no other place to show them. */
void output_attach(GError **error);
