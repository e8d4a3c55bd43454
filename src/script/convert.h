/* Sizes, types, tensors, arguments and operators, between Lua's form and the IR's. */
#pragma once

#include "ops/schema.h"
#include "script/handle.h"

/* A number where it is one, and false where it is not known. */
int push_sym(lua_State *lua, Sym sym);
int push_syms(lua_State *lua, int count, const Sym *syms);
bool is_sym(lua_State *lua, int index);
/* A number, a size, or the text of an expression. */
Sym check_sym(lua_State *lua, int index);
/* A list of at most MAX_RANK sizes, in which false gives NULL. Returns its length. */
int check_syms(lua_State *lua, int index, Sym *syms);
/* A list that names each of `rank` dims once. */
void check_axes(lua_State *lua, int index, int rank, int *axes);

/* The value's type, brought up to date with the edits so far. */
const Type *settled_type(lua_State *lua, const Value *value);
/* Text such as "f32[2, 3]", a value whose type it is, or {dtype, shape, strides}. */
const Type *check_type(lua_State *lua, int index, Graph *graph);

/* All elements, in row-major order. */
int push_elements(lua_State *lua, const Type *type, const Storage *storage);
/* From {dtype, shape, values} or {dtype, shape, bytes}. `type` has no strides. */
Storage *check_tensor(lua_State *lua, int index, const Type **type);

/* `typed` keeps dtypes and the like apart from strings, where no schema can. */
int push_arg(lua_State *lua, const Arg *arg, bool typed);
/* An argument for a node that stands at `place`, before which symbolic sizes get computed. */
Arg check_arg(lua_State *lua, int index, Node *place);
/* Raises unless `value` is defined where `node` stands. */
void check_usable(lua_State *lua, const Node *node, const Value *value);
/* A table of arguments by position and by name, converted by `schema` unless that is NULL. They
 * last as long as the userdata that this pushes. */
NamedArg *check_arg_table(lua_State *lua, int index, const Schema *schema, Node *place, int *count);

/* The program's own form of `op`, interned: an ATen name means the Edge one in an Edge program. */
const char *operator_in(const Program *program, const char *op);
/* Whether the node calls the operator, or one of the list of operators, at `index`. A name without
 * a dot is held against node_short_op. */
bool operator_matches(lua_State *lua, int index, const Node *node);

/* "operator", "placeholder" or "output". */
const char *node_kind_name(const Node *node);
/* Whether the graph's caller gets this argument of its output node. */
bool output_is_users(const NamedArg *output);
