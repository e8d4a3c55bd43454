/* What Lua holds of a model: ids, checked at each use. One thing has one handle, so handles
 * compare with `==` and serve as keys. */
#pragma once

#include "script/runtime.h"

typedef enum { CLASS_GRAPH, CLASS_NODE, CLASS_VALUE, CLASS_ARGS, CLASS_COUNT } Class;

void handles_open(lua_State *lua);

/* A getter finds the handle at index 1 and the key at 2; a setter also finds the new value at 3. */
void class_add_getters(lua_State *lua, Class kind, const luaL_Reg *getters);
void class_add_setters(lua_State *lua, Class kind, const luaL_Reg *setters);
void class_add_methods(lua_State *lua, Class kind, const luaL_Reg *methods);
void class_add_events(lua_State *lua, Class kind, const luaL_Reg *events);

/* Each pushes nil for NULL, and returns 1. */
int push_graph(lua_State *lua, const Graph *graph);
int push_node(lua_State *lua, const Node *node);
int push_value(lua_State *lua, const Value *value);
int push_args(lua_State *lua, const Node *node);
/* Each pushes a list, and unrefs the array. */
int push_graphs(lua_State *lua, GPtrArray *graphs);
int push_nodes(lua_State *lua, GPtrArray *nodes);
int push_values(lua_State *lua, GPtrArray *values);

bool is_handle(lua_State *lua, int index, Class kind);
/* Each raises unless the handle is of its class, and live in the open model. */
Graph *check_graph(lua_State *lua, int index);
Node *check_node(lua_State *lua, int index);
Node *check_args(lua_State *lua, int index);
/* A node with one result stands for that result. */
Value *check_value(lua_State *lua, int index);

int push_boolean(lua_State *lua, bool truth);
int push_integer(lua_State *lua, int64_t integer);
int push_text(lua_State *lua, const char *text);
/* true, false, or nil for "maybe". */
int push_truth(lua_State *lua, Truth truth);
int push_axes(lua_State *lua, int count, const int *axes);
/* For `__concat`: the first two arguments, as text. */
int push_concatenation(lua_State *lua);
