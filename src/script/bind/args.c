/* `node.args`, which reads and assigns a node's arguments by name or position. */
#include "base/nearest.h"
#include "script/bindings.h"
#include "script/convert.h"
#include "script/sharing.h"
#include "script/trail.h"

/* The name that the key at index 2 stands for; NULL for a position past the last. */
static const char *check_key(lua_State *lua, const Node *node, const Schema *schema) {
    if (lua_isinteger(lua, 2)) {
        lua_Integer position = lua_tointeger(lua, 2) - 1;
        if (position < 0 || position >= (schema ? schema->n_params : node->n_args))
            return NULL;
        return schema ? schema->params[position].name : node->args[position].name;
    }
    const char *name = luaL_checkstring(lua, 2);
    GError *error = NULL;
    Arg nothing = arg_none();
    if (schema && !schema_param(schema, name) && !node_arg(node, name) &&
        !schema_convert(node->graph->model, schema, name, &nothing, &error))
        script_raise(lua, error);
    return name;
}

static int get_arg(lua_State *lua) {
    const Node *node = check_args(lua, 1);
    const Schema *schema = schema_of(node);
    const char *name = check_key(lua, node, schema);
    if (name && !schema && lua_isinteger(lua, 2))
        return push_arg(lua, &node->args[lua_tointeger(lua, 2) - 1].arg, true);
    return push_arg(lua, name ? schema_arg(node, name) : NULL, !schema);
}

static void begin_change(lua_State *lua, const Node *node) {
    if (node->kind == NODE_OUTPUT)
        script_error(lua, "a graph's outputs are changed by graph:set_outputs");
    if (node->kind == NODE_PLACEHOLDER)
        script_error(lua, "'%s' is an input or a weight, and calls no operator", node_name(node));
    trail_begin_edit(lua);
    sharing_note_change(node);
}

static void remove_arg(Node *node, const char *name) {
    for (int i = node->n_args; i-- > 0;)
        if (g_str_equal(node->args[i].name, name))
            edit_remove_arg(node, i);
}

static int set_arg(lua_State *lua) {
    Node *node = check_args(lua, 1);
    begin_change(lua, node);
    const Schema *schema = schema_of(node);
    const char *name = check_key(lua, node, schema);
    if (!name)
        script_error(lua, "%s has no argument at this position", node->op);
    const Param *param = schema ? schema_param(schema, name) : NULL;
    if (lua_isnil(lua, 3) && (!param || param->has_default)) {
        remove_arg(node, name);
        return 0;
    }
    Arg arg = check_arg(lua, 3, node);
    GError *error = NULL;
    if (param && !schema_convert(node->graph->model, schema, name, &arg, &error))
        script_raise(lua, error);
    edit_set_arg(node, model_intern(node->graph->model, name), arg);
    return 0;
}

static int count_args(lua_State *lua) {
    const Node *node = check_args(lua, 1);
    const Schema *schema = schema_of(node);
    return push_integer(lua, schema ? schema->n_params : node->n_args);
}

static int next_arg(lua_State *lua) {
    const Node *node = check_args(lua, 1);
    lua_Integer position = lua_tointeger(lua, lua_upvalueindex(1));
    if (position >= node->n_args)
        return 0;
    lua_pushinteger(lua, position + 1);
    lua_replace(lua, lua_upvalueindex(1));
    lua_pushstring(lua, node->args[position].name);
    return 1 + push_arg(lua, &node->args[position].arg, !schema_of(node));
}

static int walk_args(lua_State *lua) {
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_arg, 1);
    lua_pushvalue(lua, 1);
    return 2;
}

static void check_call(lua_State *lua, const Node *node) {
    GError *error = NULL;
    if (!schema_check(node, &error))
        script_raise(lua, error);
    sharing_note_change(node);
}

static void set_call(lua_State *lua, Node *node, const char *op, int index) {
    int count;
    const NamedArg *args =
        check_arg_table(lua, index, schema_find(node->graph->program, op), node, &count);
    if (op != node->op)
        edit_set_op(node, op);
    edit_set_args(node, count, args);
    check_call(lua, node);
}

static int set_args(lua_State *lua) {
    Node *node = check_node(lua, 1);
    begin_change(lua, node);
    set_call(lua, node, node->op, 3);
    return 0;
}

static const char *check_known_op(lua_State *lua, int index, const Node *node) {
    const char *op = operator_in(node->graph->program, luaL_checkstring(lua, index));
    if (!schema_find(node->graph->program, op))
        script_error(lua, "'%s' is not a known operator; insert it with its result's type", op);
    return op;
}

static int set_op(lua_State *lua) {
    Node *node = check_node(lua, 1);
    begin_change(lua, node);
    edit_set_op(node, check_known_op(lua, 3, node));
    check_call(lua, node);
    return 0;
}

static int change_call(lua_State *lua) {
    Node *node = check_node(lua, 1);
    begin_change(lua, node);
    set_call(lua, node, check_known_op(lua, 2, node), 3);
    return 0;
}

static int push_none(lua_State *lua) {
    lua_pushlightuserdata(lua, NULL);
    return 1;
}

static int operator_names(lua_State *lua) {
    const GPtrArray *names =
        script_hold(lua, schema_names_of_all(), (GDestroyNotify)g_ptr_array_unref);
    lua_createtable(lua, (int)names->len, 0);
    for (guint i = 0; i < names->len; i++) {
        lua_pushstring(lua, names->pdata[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* nearest_word(word, words) */
static int find_nearest(lua_State *lua) {
    const char *word = luaL_checkstring(lua, 1);
    GPtrArray *words = script_hold(lua, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    for (lua_Integer i = 1; lua_rawgeti(lua, 2, i) == LUA_TSTRING; i++, lua_pop(lua, 1))
        g_ptr_array_add(words, (char *)lua_tostring(lua, -1));
    return push_text(lua, nearest_word(word, words));
}

void bind_args(lua_State *lua) {
    static const luaL_Reg events[] = {{"__index", get_arg},
                                      {"__newindex", set_arg},
                                      {"__len", count_args},
                                      {"__pairs", walk_args},
                                      {NULL, NULL}};
    class_add_events(lua, CLASS_ARGS, events);
    script_add_functions(lua, (const luaL_Reg[]){{"none", push_none},
                                                 {"operator_names", operator_names},
                                                 {"nearest_word", find_nearest},
                                                 {NULL, NULL}});
    class_add_setters(lua, CLASS_NODE,
                      (const luaL_Reg[]){{"args", set_args}, {"op", set_op}, {NULL, NULL}});
    class_add_methods(lua, CLASS_NODE, (const luaL_Reg[]){{"set_call", change_call}, {NULL, NULL}});
}
