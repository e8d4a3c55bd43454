#include "format/text/text.h"
#include "ops/roles.h"
#include "script/convert.h"
#include "script/trail.h"

int push_syms(lua_State *lua, int count, const Sym *syms) {
    lua_createtable(lua, MAX(count, 0), 0);
    for (int i = 0; i < count; i++) {
        push_sym(lua, syms[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

int check_syms(lua_State *lua, int index, Sym *syms) {
    if (!lua_istable(lua, index) || lua_rawlen(lua, index) > MAX_RANK)
        script_error(lua, "expected a list of at most %d sizes", MAX_RANK);
    int count = (int)lua_rawlen(lua, index);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, index, i + 1);
        syms[i] = lua_toboolean(lua, -1) ? check_sym(lua, -1) : NULL;
        int64_t size;
        if (syms[i] && (syms[i]->is_real || (sym_as_int(syms[i], &size) && size < 0)))
            script_error(lua, "%s is not a size", luaL_tolstring(lua, -1, NULL));
        lua_pop(lua, 1);
    }
    return count;
}

void check_axes(lua_State *lua, int index, int rank, int *axes) {
    luaL_checktype(lua, index, LUA_TTABLE);
    bool fits = rank >= 0 && lua_rawlen(lua, index) == (lua_Unsigned)rank;
    for (int i = 0; fits && i < rank; i++) {
        lua_rawgeti(lua, index, i + 1);
        fits =
            lua_isinteger(lua, -1) && lua_tointeger(lua, -1) >= 0 && lua_tointeger(lua, -1) < rank;
        axes[i] = (int)lua_tointeger(lua, -1);
        lua_pop(lua, 1);
    }
    if (!fits || !order_is_permutation(rank, axes))
        script_error(lua, "expected each of the tensor's axes once, numbered from 0");
}

const Type *settled_type(lua_State *lua, const Value *value) {
    trail_settle(lua, value->producer);
    return value->type;
}

static const Type *parse_type(lua_State *lua, const char *text, Graph *graph) {
    GError *error = NULL;
    const Type *type = text_parse_type(graph, &text, &error);
    if (!type)
        script_raise(lua, error);
    if (*text)
        script_error(lua, "the type ends before '%s'", text);
    return type;
}

static const Type *check_type_table(lua_State *lua, int index, const Graph *graph) {
    script_check_fields(lua, index, (const char *const[]){"dtype", "shape", "strides", NULL});
    const char *name = script_text_field(lua, index, "dtype");
    if (!name || dtype_parse(name) == DTYPE_UNKNOWN)
        script_error(lua, "a type needs a dtype such as \"float32\"");
    Sym sizes[MAX_RANK];
    lua_getfield(lua, index, "shape");
    int rank = check_syms(lua, -1, sizes);
    const Type *type = type_tensor(dtype_parse(name), rank, sizes);
    if (role_has_strides(graph->program))
        type = type_with_order(type, NULL, graph_ranges(graph));
    Type draft = *type;
    if (lua_getfield(lua, index, "strides") != LUA_TNIL &&
        check_syms(lua, -1, draft.strides) != rank)
        script_error(lua, "a type needs one stride for each dim");
    lua_pop(lua, 2);
    return type_intern(&draft);
}

const Type *check_type(lua_State *lua, int index, Graph *graph) {
    index = lua_absindex(lua, index);
    script_charge(lua, sizeof(Type));
    if (lua_type(lua, index) == LUA_TSTRING)
        return parse_type(lua, lua_tostring(lua, index), graph);
    if (lua_istable(lua, index))
        return check_type_table(lua, index, graph);
    if (!lua_isuserdata(lua, index))
        script_error(lua, "a type is text such as \"f32[2, 3]\", a value, or {dtype, shape}");
    return settled_type(lua, check_value(lua, index));
}
