/* What a script can ask of a node. */
#include "analysis/measure.h"
#include "format/text/text.h"
#include "script/bindings.h"
#include "script/convert.h"
#include "script/handle.h"
#include "script/trail.h"
#include <math.h>

static int get_name(lua_State *lua) {
    return push_text(lua, node_name(check_node(lua, 1)));
}

static int get_op(lua_State *lua) {
    return push_text(lua, check_node(lua, 1)->op);
}

static int get_short_op(lua_State *lua) {
    return push_text(lua, node_short_op(check_node(lua, 1)));
}

static int get_kind(lua_State *lua) {
    return push_text(lua, node_kind_name(check_node(lua, 1)));
}

static int get_args(lua_State *lua) {
    return push_args(lua, check_node(lua, 1));
}

static int get_result(lua_State *lua) {
    return push_value(lua, node_result(check_node(lua, 1)));
}

static int get_results(lua_State *lua) {
    const Node *node = check_node(lua, 1);
    lua_createtable(lua, node->n_results, 0);
    for (int i = 0; i < node->n_results; i++) {
        push_value(lua, node->results[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static int get_operands(lua_State *lua) {
    const Node *node = check_node(lua, 1);
    lua_Integer count = 0;
    lua_newtable(lua);
    FOR_EACH_OPERAND(use, node) {
        push_value(lua, use->value);
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
}

static int get_bodies(lua_State *lua) {
    const Node *node = check_node(lua, 1);
    lua_createtable(lua, node->n_bodies, 0);
    for (int i = 0; i < node->n_bodies; i++) {
        push_graph(lua, node->bodies[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static int get_graph(lua_State *lua) {
    return push_graph(lua, check_node(lua, 1)->graph);
}

static int get_previous(lua_State *lua) {
    return push_node(lua, check_node(lua, 1)->previous);
}

static int get_next(lua_State *lua) {
    return push_node(lua, check_node(lua, 1)->next);
}

static int get_has_users(lua_State *lua) {
    return push_boolean(lua, node_has_users(check_node(lua, 1)));
}

static int get_module(lua_State *lua) {
    const Module *module = check_node(lua, 1)->module;
    return push_text(lua, module ? module->path : NULL);
}

static int get_module_class(lua_State *lua) {
    const Module *module = check_node(lua, 1)->module;
    return push_text(lua, module ? module->class_name : NULL);
}

static int get_source(lua_State *lua) {
    return push_text(lua, check_node(lua, 1)->source);
}

static int get_instruction(lua_State *lua) {
    return push_text(lua, check_node(lua, 1)->instruction);
}

static int get_measures(lua_State *lua) {
    const Node *node = check_node(lua, 1);
    lua_newtable(lua);
    for (MeasureId id = 0; id < MEASURE_COUNT; id++) {
        const Reading *reading = measure_reading(measure_find(node->graph->model, id), node);
        if (!reading)
            continue;
        if (isnan(reading->number))
            push_text(lua, reading->text);
        else if (measure_kind(id)->scale == SCALE_CLASS)
            lua_pushinteger(lua, (lua_Integer)reading->number);
        else
            lua_pushnumber(lua, reading->number);
        lua_setfield(lua, -2, measure_kind(id)->name);
    }
    return 1;
}

static int get_text(lua_State *lua) {
    const Node *node = check_node(lua, 1);
    trail_settle(lua, node);
    GString *text = g_string_new(NULL);
    text_append_node(text, node);
    return script_push_owned(lua, g_string_free(text, FALSE));
}

static int is_op(lua_State *lua) {
    const Node *node = check_node(lua, 1);
    bool found = operator_matches(lua, 2, node);
    for (int i = 3; !found && i <= lua_gettop(lua); i++)
        found = operator_matches(lua, i, node);
    return push_boolean(lua, found);
}

static int is_before(lua_State *lua) {
    return push_boolean(lua, node_compare(check_node(lua, 1), check_node(lua, 2)) < 0);
}

static int can_use(lua_State *lua) {
    return push_boolean(lua, node_can_use(check_node(lua, 1), check_value(lua, 2)));
}

void bind_node(lua_State *lua) {
    static const luaL_Reg getters[] = {
        {"name", get_name},
        {"op", get_op},
        {"short_op", get_short_op},
        {"kind", get_kind},
        {"args", get_args},
        {"result", get_result},
        {"results", get_results},
        {"operands", get_operands},
        {"bodies", get_bodies},
        {"graph", get_graph},
        {"previous", get_previous},
        {"next", get_next},
        {"has_users", get_has_users},
        {"module", get_module},
        {"module_class", get_module_class},
        {"source", get_source},
        {"instruction", get_instruction},
        {"measures", get_measures},
        {"text", get_text},
        {NULL, NULL},
    };
    static const luaL_Reg methods[] = {
        {"is", is_op}, {"is_before", is_before}, {"can_use", can_use}, {NULL, NULL}};
    class_add_getters(lua, CLASS_NODE, getters);
    class_add_methods(lua, CLASS_NODE, methods);
}
