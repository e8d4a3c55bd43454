/* Each kind of binding adds its fields, methods and functions to a new state. */
#pragma once

#include <lua.h>

void bind_graph(lua_State *lua);
void bind_node(lua_State *lua);
void bind_args(lua_State *lua);
void bind_value(lua_State *lua);
void bind_sym(lua_State *lua);
void bind_tensor(lua_State *lua);
void bind_roles(lua_State *lua);
void bind_edit(lua_State *lua);
void bind_build(lua_State *lua);
void bind_output(lua_State *lua);
void bind_pass(lua_State *lua);
void bind_rule(lua_State *lua);
void bind_command(lua_State *lua);
