#include "script/operators.h"

#include "ops/aten/name.h"

const char *operator_in(const Program *program, const char *op) {
    return g_str_has_prefix(op, "aten.") ? aten_spelled(program->graph, op) : g_intern_string(op);
}

static bool matches_name(lua_State *lua, int index, const Node *node) {
    if (lua_type(lua, index) != LUA_TSTRING)
        script_error(lua, "an operator is named by a string, not a %s", luaL_typename(lua, index));
    const char *name = lua_tostring(lua, index);
    if (g_str_equal(name, node->op))
        return true;
    if (!strchr(name, '.'))
        return g_str_equal(name, node_short_op(node));
    return g_str_equal(name, aten_name(node->op)->plain);
}

bool operator_matches(lua_State *lua, int index, const Node *node) {
    if (!lua_istable(lua, index))
        return matches_name(lua, index, node);
    bool found = false;
    for (lua_Integer i = (lua_Integer)lua_rawlen(lua, index); i > 0 && !found; i--) {
        lua_rawgeti(lua, index, i);
        found = matches_name(lua, -1, node);
        lua_pop(lua, 1);
    }
    return found;
}

const char *node_kind_name(const Node *node) {
    return node->kind == NODE_OPERATOR ? "operator" : node->op;
}

bool output_is_users(const NamedArg *output) {
    return output->role != ROLE_WRITE_BACK && output->role != ROLE_OTHER_OUTPUT;
}
