/* What a node means whatever its dialect, and who shares or writes a value's memory. */
#include "ops/roles.h"
#include "analysis/layout/origin.h"
#include "analysis/layout/waste.h"
#include "analysis/liveness.h"
#include "ops/axis_map.h"
#include "script/bindings.h"
#include "script/convert.h"
#include "script/sharing.h"
#include "script/trail.h"

/* Roles depend on types. */
static const Node *settled_node(lua_State *lua) {
    const Node *node = check_node(lua, 1);
    trail_settle(lua, node);
    return node;
}

static Value *settled_value(lua_State *lua, int index) {
    Value *value = check_value(lua, index);
    trail_settle(lua, value->producer);
    return value;
}

static int is_known(lua_State *lua) {
    return push_boolean(lua, role_is_known(check_node(lua, 1)));
}

static int has_effects(lua_State *lua) {
    return push_boolean(lua, role_has_effects(check_node(lua, 1)));
}

static int is_random(lua_State *lua) {
    return push_boolean(lua, role_is_random(check_node(lua, 1)));
}

static int is_elementwise(lua_State *lua) {
    return push_boolean(lua, role_is_elementwise(settled_node(lua)));
}

static int is_fill(lua_State *lua) {
    return push_boolean(lua, role_is_fill(check_node(lua, 1)));
}

static int writes(lua_State *lua) {
    return push_boolean(lua, role_writes(check_node(lua, 1), check_value(lua, 2)));
}

static int as_permute(lua_State *lua) {
    int axes[MAX_RANK];
    const Value *operand = role_permute(settled_node(lua), axes);
    if (!operand)
        return push_text(lua, NULL);
    push_value(lua, operand);
    return 1 + push_axes(lua, operand->type->rank, axes);
}

static int as_reshape(lua_State *lua) {
    return push_value(lua, role_reshape(settled_node(lua)));
}

static int as_noop(lua_State *lua) {
    return push_value(lua, role_noop(settled_node(lua)));
}

static int as_size_query(lua_State *lua) {
    int axis = -1;
    const Value *operand = role_size_query(settled_node(lua), &axis);
    push_value(lua, operand);
    return operand && axis >= 0 ? 1 + push_integer(lua, axis) : 1;
}

static int as_concat(lua_State *lua) {
    const Node *node = settled_node(lua);
    GPtrArray *parts = g_ptr_array_new();
    int axis;
    bool joins = role_concat(node, parts, &axis);
    push_values(lua, parts);
    return joins ? 1 + push_integer(lua, axis) : push_text(lua, NULL);
}

static int as_image(lua_State *lua) {
    ImageRole role;
    if (!role_image(settled_node(lua), &role))
        return push_text(lua, NULL);
    push_value(lua, role.image);
    return 1 + push_integer(lua, role.n_spatial);
}

static void set_sides(lua_State *lua, const char *key, const AxisSide *sides, int count) {
    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        lua_createtable(lua, MAX(sides[i].rank, 0), 1);
        push_value(lua, sides[i].value);
        lua_setfield(lua, -2, "value");
        for (int dim = 0; dim < sides[i].rank; dim++) {
            if (sides[i].axes[dim] == NO_AXIS)
                lua_pushboolean(lua, false);
            else
                lua_pushinteger(lua, sides[i].axes[dim]);
            lua_rawseti(lua, -2, dim + 1);
        }
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, key);
}

static int push_axis_map(lua_State *lua) {
    static const char *const actions[] = {"kept", "cut", "spread", "picked", "mixed"};
    const AxisMap *map = lua_touserdata(lua, 1);
    lua_createtable(lua, 0, 4);
    set_sides(lua, "operands", map->operands, map->n_operands);
    set_sides(lua, "results", map->results, map->n_results);
    lua_createtable(lua, map->n_axes, 0);
    for (int i = 0; i < map->n_axes; i++) {
        lua_pushstring(lua, actions[map->actions[i]]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "actions");
    push_boolean(lua, turn_rank(map->results->value->producer, map) > 0);
    lua_setfield(lua, -2, "in_any_order");
    return 1;
}

/* The table is made in a protected call, so that running out of memory does not leak the map. */
static int get_axis_map(lua_State *lua) {
    AxisMap *map = axis_map_new(settled_node(lua));
    if (!map)
        return push_text(lua, NULL);
    lua_pushcfunction(lua, push_axis_map);
    lua_pushlightuserdata(lua, map);
    int status = lua_pcall(lua, 1, 1, 0);
    g_free(map);
    return status == LUA_OK ? 1 : lua_error(lua);
}

static int get_base(lua_State *lua) {
    Value *base = NULL;
    return push_value(lua, role_alias(settled_value(lua, 1), &base) == ALIAS_ALWAYS ? base : NULL);
}

static int get_layout_origin(lua_State *lua) {
    GPtrArray *trail = origin_trail(settled_value(lua, 1));
    const Value *origin = trail->pdata[trail->len - 1];
    g_ptr_array_unref(trail);
    return push_value(lua, origin);
}

static int is_computed_empty(lua_State *lua) {
    return push_boolean(lua, waste_is_computed_empty(settled_value(lua, 1)));
}

static Aliases *aliases_around(const Value *value) {
    return sharing_of(value->producer->graph);
}

static int is_written(lua_State *lua) {
    const Value *value = check_value(lua, 1);
    return push_boolean(lua, aliases_last_write(aliases_around(value), value) != NULL);
}

static int get_storage_user(lua_State *lua) {
    const Value *value = check_value(lua, 1);
    const Node *reader = aliases_storage_reader(aliases_around(value), value);
    return push_node(lua, reader ? reader : aliases_reshaper(aliases_around(value), value));
}

static int is_written_between(lua_State *lua) {
    const Value *value = check_value(lua, 1);
    const Node *from = check_node(lua, 2), *to = check_node(lua, 3);
    luaL_argcheck(lua, from->graph == to->graph, 3, "the two nodes are in different graphs");
    return push_boolean(lua, aliases_written_between(sharing_of(from->graph), value, from, to));
}

static int may_share(lua_State *lua) {
    const Value *value = check_value(lua, 1);
    return push_boolean(lua, aliases_may_share(aliases_around(value), value, check_value(lua, 2)));
}

static int can_be_replaced_by(lua_State *lua) {
    const Value *old = settled_value(lua, 1), *replacement = settled_value(lua, 2);
    GError *error = NULL;
    if (aliases_check_replacement(aliases_around(old), old, replacement, &error))
        return push_boolean(lua, true);
    char *reason = g_strdup(error->message);
    g_error_free(error);
    lua_pushboolean(lua, false);
    return 1 + script_push_owned(lua, reason);
}

static int dead_nodes(lua_State *lua) {
    return push_nodes(lua, liveness_dead_nodes(check_graph(lua, 1)));
}

void bind_roles(lua_State *lua) {
    static const luaL_Reg node_getters[] = {
        {"is_known", is_known}, {"has_effects", has_effects},       {"is_random", is_random},
        {"is_fill", is_fill},   {"is_elementwise", is_elementwise}, {"axis_map", get_axis_map},
        {NULL, NULL},
    };
    static const luaL_Reg node_methods[] = {
        {"writes", writes},       {"as_permute", as_permute},
        {"as_noop", as_noop},     {"as_reshape", as_reshape},
        {"as_concat", as_concat}, {"as_size_query", as_size_query},
        {"as_image", as_image},   {NULL, NULL},
    };
    static const luaL_Reg value_getters[] = {{"base", get_base},
                                             {"layout_origin", get_layout_origin},
                                             {"is_computed_empty", is_computed_empty},
                                             {"is_written", is_written},
                                             {"storage_user", get_storage_user},
                                             {NULL, NULL}};
    static const luaL_Reg value_methods[] = {{"is_written_between", is_written_between},
                                             {"may_share", may_share},
                                             {"can_be_replaced_by", can_be_replaced_by},
                                             {NULL, NULL}};
    class_add_getters(lua, CLASS_NODE, node_getters);
    class_add_methods(lua, CLASS_NODE, node_methods);
    class_add_getters(lua, CLASS_VALUE, value_getters);
    class_add_methods(lua, CLASS_VALUE, value_methods);
    class_add_methods(lua, CLASS_GRAPH,
                      (const luaL_Reg[]){{"dead_nodes", dead_nodes}, {NULL, NULL}});
}
