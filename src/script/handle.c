#include "script/handle.h"

typedef struct {
    guint id; /* a graph goes by its output node's */
    guint epoch;
} Handle;

static const char *const class_names[] = {"graph", "node", "value", "args"};

/* Their addresses are keys in the registry. */
static struct { char handles, getters, setters, methods; } keys[CLASS_COUNT];

/* Ids mean something only in one model, so the epoch rises whenever scripts meet another. */
static Model *known_model;
static guint epoch;

static void forget_model(void *model) {
    if (known_model == model)
        known_model = NULL;
}

static void new_registry_table(lua_State *lua, const char *key) {
    lua_newtable(lua);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, key);
}

static Model *current_model(lua_State *lua) {
    Model *model = script_graph(lua)->model;
    if (model != known_model) {
        epoch++;
        for (Class kind = 0; kind < CLASS_COUNT; kind++)
            new_registry_table(lua, &keys[kind].handles);
        known_model = model_keep(model, model, forget_model);
    }
    return model;
}

static int push_handle(lua_State *lua, Class kind, guint id) {
    current_model(lua);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &keys[kind].handles);
    if (lua_rawgeti(lua, -1, id) == LUA_TNIL) {
        lua_pop(lua, 1);
        *(Handle *)lua_newuserdatauv(lua, sizeof(Handle), 0) = (Handle){id, epoch};
        luaL_setmetatable(lua, class_names[kind]);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, id);
    }
    lua_remove(lua, -2);
    return 1;
}

int push_graph(lua_State *lua, const Graph *graph) {
    return graph ? push_handle(lua, CLASS_GRAPH, graph->output->id) : push_text(lua, NULL);
}

int push_node(lua_State *lua, const Node *node) {
    return node ? push_handle(lua, CLASS_NODE, node->id) : push_text(lua, NULL);
}

int push_value(lua_State *lua, const Value *value) {
    return value ? push_handle(lua, CLASS_VALUE, value->id) : push_text(lua, NULL);
}

int push_args(lua_State *lua, const Node *node) {
    return push_handle(lua, CLASS_ARGS, node->id);
}

static int push_list(lua_State *lua, Class kind, GPtrArray *items) {
    script_hold(lua, items, (GDestroyNotify)g_ptr_array_unref);
    lua_createtable(lua, (int)items->len, 0);
    for (guint i = 0; i < items->len; i++) {
        if (kind == CLASS_GRAPH)
            push_graph(lua, items->pdata[i]);
        else if (kind == CLASS_NODE)
            push_node(lua, items->pdata[i]);
        else
            push_value(lua, items->pdata[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_remove(lua, -2);
    return 1;
}

int push_graphs(lua_State *lua, GPtrArray *graphs) {
    return push_list(lua, CLASS_GRAPH, graphs);
}

int push_nodes(lua_State *lua, GPtrArray *nodes) {
    return push_list(lua, CLASS_NODE, nodes);
}

int push_values(lua_State *lua, GPtrArray *values) {
    return push_list(lua, CLASS_VALUE, values);
}

bool is_handle(lua_State *lua, int index, Class kind) {
    return luaL_testudata(lua, index, class_names[kind]) != NULL;
}

/* The node that the handle's life hangs on, erased or not; NULL if it is of another model. */
static Node *node_behind(lua_State *lua, const Handle *handle, Class kind) {
    const Model *model = current_model(lua);
    if (handle->epoch != epoch)
        return NULL;
    return kind == CLASS_VALUE ? model_value(model, handle->id)->producer
                               : model_node(model, handle->id);
}

static const char *name_behind(const Handle *handle, Class kind, const Node *node) {
    if (kind == CLASS_VALUE)
        return model_value(node->graph->model, handle->id)->name;
    return kind == CLASS_GRAPH ? node->graph->name : node_name(node);
}

static const Handle *check_handle(lua_State *lua, int index, Class kind) {
    const Handle *handle = luaL_checkudata(lua, index, class_names[kind]);
    const Node *node = node_behind(lua, handle, kind);
    const char *noun = class_names[kind == CLASS_ARGS ? CLASS_NODE : kind];
    if (!node)
        script_error(lua, "this %s belongs to a model that is no longer open", noun);
    if (!node->live)
        script_error(lua, "the %s '%s' was erased or undone", noun,
                     name_behind(handle, kind, node));
    return handle;
}

static Node *check_node_of(lua_State *lua, int index, Class kind) {
    guint id = check_handle(lua, index, kind)->id;
    return model_node(known_model, id);
}

Graph *check_graph(lua_State *lua, int index) {
    return check_node_of(lua, index, CLASS_GRAPH)->graph;
}

Node *check_node(lua_State *lua, int index) {
    return check_node_of(lua, index, CLASS_NODE);
}

Node *check_args(lua_State *lua, int index) {
    return check_node_of(lua, index, CLASS_ARGS);
}

Value *check_value(lua_State *lua, int index) {
    if (is_handle(lua, index, CLASS_NODE)) {
        const Node *node = check_node(lua, index);
        if (node->n_results != 1)
            script_error(lua, "expected a value, but the node '%s' has %d results", node_name(node),
                         node->n_results);
        return node->results[0];
    }
    guint id = check_handle(lua, index, CLASS_VALUE)->id;
    return model_value(known_model, id);
}

int push_boolean(lua_State *lua, bool truth) {
    lua_pushboolean(lua, truth);
    return 1;
}

int push_integer(lua_State *lua, int64_t integer) {
    lua_pushinteger(lua, integer);
    return 1;
}

int push_text(lua_State *lua, const char *text) {
    lua_pushstring(lua, text);
    return 1;
}

int push_truth(lua_State *lua, Truth truth) {
    return truth == TRUTH_MAYBE ? push_text(lua, NULL) : push_boolean(lua, truth == TRUTH_ALWAYS);
}

int push_axes(lua_State *lua, int count, const int *axes) {
    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        lua_pushinteger(lua, axes[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

/* The events below have their class as an upvalue. */
static Class event_class(lua_State *lua) {
    return (Class)lua_tointeger(lua, lua_upvalueindex(1));
}

/* Pushes the member that the key at index 2 names, if there is one. */
static bool push_member(lua_State *lua, const char *table) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, table);
    lua_pushvalue(lua, 2);
    return lua_rawget(lua, -2) != LUA_TNIL;
}

static int call_member(lua_State *lua, int n_args) {
    lua_CFunction member = lua_tocfunction(lua, -1);
    lua_settop(lua, n_args);
    return member(lua);
}

static int get_field(lua_State *lua) {
    Class kind = event_class(lua);
    if (push_member(lua, &keys[kind].getters))
        return call_member(lua, 2);
    if (push_member(lua, &keys[kind].methods))
        return 1;
    const char *key = luaL_tolstring(lua, 2, NULL);
    if (g_str_equal(key, "live")) {
        const Node *node = node_behind(lua, lua_touserdata(lua, 1), kind);
        return push_boolean(lua, node && node->live);
    }
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &keys[CLASS_VALUE].getters);
    bool of_result = kind == CLASS_NODE && lua_getfield(lua, -1, key) != LUA_TNIL;
    script_error(lua, "a %s has no field '%s' (%s)", class_names[kind], key,
                 of_result ? "its result has" : "see dimscope-lua(3)");
}

static int set_field(lua_State *lua) {
    Class kind = event_class(lua);
    if (push_member(lua, &keys[kind].setters))
        return call_member(lua, 3);
    script_error(lua, "the field '%s' of a %s cannot be assigned", luaL_tolstring(lua, 2, NULL),
                 class_names[kind]);
}

static int handle_to_string(lua_State *lua) {
    Class kind = event_class(lua);
    const Handle *handle = lua_touserdata(lua, 1);
    const Node *node = node_behind(lua, handle, kind);
    lua_pushfstring(lua, node && node->live ? "%s" : "%s (erased)",
                    node ? name_behind(handle, kind, node) : class_names[kind]);
    return 1;
}

int push_concatenation(lua_State *lua) {
    luaL_tolstring(lua, 1, NULL);
    luaL_tolstring(lua, 2, NULL);
    lua_concat(lua, 2);
    return 1;
}

static void add_members(lua_State *lua, const char *table, const luaL_Reg *members) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, table);
    luaL_setfuncs(lua, members, 0);
    lua_pop(lua, 1);
}

void class_add_getters(lua_State *lua, Class kind, const luaL_Reg *getters) {
    add_members(lua, &keys[kind].getters, getters);
}

void class_add_setters(lua_State *lua, Class kind, const luaL_Reg *setters) {
    add_members(lua, &keys[kind].setters, setters);
}

void class_add_methods(lua_State *lua, Class kind, const luaL_Reg *methods) {
    add_members(lua, &keys[kind].methods, methods);
}

void class_add_events(lua_State *lua, Class kind, const luaL_Reg *events) {
    luaL_getmetatable(lua, class_names[kind]);
    lua_pushinteger(lua, kind);
    luaL_setfuncs(lua, events, 1);
    lua_pop(lua, 1);
}

static int push_graph_methods(lua_State *lua) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &keys[CLASS_GRAPH].methods);
    return 1;
}

void handles_open(lua_State *lua) {
    static const luaL_Reg events[] = {{"__index", get_field},
                                      {"__newindex", set_field},
                                      {"__tostring", handle_to_string},
                                      {"__concat", push_concatenation},
                                      {NULL, NULL}};
    known_model = NULL;
    for (Class kind = 0; kind < CLASS_COUNT; kind++) {
        new_registry_table(lua, &keys[kind].getters);
        new_registry_table(lua, &keys[kind].setters);
        new_registry_table(lua, &keys[kind].methods);
        luaL_newmetatable(lua, class_names[kind]);
        lua_pushstring(lua, class_names[kind]);
        lua_setfield(lua, -2, "__metatable");
        lua_pop(lua, 1);
        class_add_events(lua, kind, events);
    }
    script_add_functions(lua,
                         (const luaL_Reg[]){{"graph_methods", push_graph_methods}, {NULL, NULL}});
}
