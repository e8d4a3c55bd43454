/* Rewiring, renaming and erasing. Each edit is checked as it is made, so that a mistake is
 * reported at its own line. */
#include "analysis/liveness.h"
#include "ir/weights/tensor.h"
#include "script/bindings.h"
#include "script/convert.h"
#include "script/sharing.h"
#include "script/trail.h"

static void rename_value(lua_State *lua, Value *value) {
    const char *name = luaL_checkstring(lua, 3);
    GError *error = NULL;
    trail_begin_edit(lua);
    if (!g_str_equal(name, value->name) && !edit_rename(value, name, &error))
        script_raise(lua, error);
}

static int set_value_name(lua_State *lua) {
    rename_value(lua, check_value(lua, 1));
    return 0;
}

static int set_node_name(lua_State *lua) {
    const Node *node = check_node(lua, 1);
    if (!node->n_results || !g_str_equal(node_name(node), node->results[0]->name))
        script_error(lua, "only a node that is named after its result can be renamed; rename the "
                          "results instead");
    rename_value(lua, node->results[0]);
    return 0;
}

static int set_type(lua_State *lua) {
    Value *value = check_value(lua, 1);
    const Type *type = check_type(lua, 3, value->producer->graph);
    GError *error = NULL;
    uint64_t count;
    if (value->storage && !tensor_check(type, value->storage, &count, &error))
        script_raise(lua, error);
    trail_begin_edit(lua);
    edit_set_type(value, type, false);
    return 0;
}

static int replace_all_uses_with(lua_State *lua) {
    Value *old = check_value(lua, 1), *replacement = check_value(lua, 2);
    trail_begin_edit(lua);
    if (old == replacement)
        return 0;
    FOR_EACH_USE(use, old)
        if (use->node != replacement->producer)
            check_usable(lua, use->node, replacement);
    sharing_note_replacement(old, replacement);
    edit_replace_uses(old, replacement);
    return 0;
}

static int replace_input_with(lua_State *lua) {
    const Node *node = check_node(lua, 1);
    Value *old = check_value(lua, 2), *replacement = check_value(lua, 3);
    bool found = false;
    trail_begin_edit(lua);
    check_usable(lua, node, replacement);
    sharing_note_replacement(old, replacement);
    FOR_EACH_OPERAND(use, node) {
        if (use->value == old) {
            edit_set_use(use, replacement);
            found = true;
        }
    }
    if (!found)
        script_error(lua, "'%s' does not use '%s'", node_name(node), old->name);
    return 0;
}

static Node *check_member(lua_State *lua, int index) {
    const Graph *graph = check_graph(lua, 1);
    Node *node = check_node(lua, index);
    if (node->graph != graph)
        script_error(lua, "'%s' is in the graph '%s', not in '%s'", node_name(node),
                     node->graph->name, graph->name);
    return node;
}

static int erase(lua_State *lua) {
    Node *node = check_member(lua, 2);
    trail_begin_edit(lua);
    if (node->kind == NODE_OUTPUT)
        script_error(lua, "the output node cannot be erased; use graph:set_outputs");
    for (int i = 0; i < node->n_results; i++) {
        const Value *result = node->results[i];
        if (result->first_use)
            script_error(lua, "'%s' cannot be erased: '%s' still uses '%s'", node_name(node),
                         node_name(result->first_use->node), result->name);
        if (node->kind == NODE_PLACEHOLDER && result->storage && result->storage->pinned)
            script_error(lua, "'%s' cannot be erased: the file cannot be saved without its bytes",
                         result->name);
    }
    edit_erase(node);
    return 0;
}

static int sweep(lua_State *lua) {
    Node *node = check_member(lua, 2);
    trail_begin_edit(lua);
    if (node->kind != NODE_OUTPUT)
        liveness_sweep(node);
    return push_boolean(lua, !node->live);
}

static int move_before(lua_State *lua) {
    Node *node = check_member(lua, 2), *before = check_member(lua, 3);
    trail_begin_edit(lua);
    if (node->kind != NODE_OPERATOR || before->kind == NODE_PLACEHOLDER)
        script_error(lua, "only an operator can be moved, and not before an input or a weight");
    if (node != before && node->next != before)
        edit_move(node, before);
    sharing_note_change(node);
    return 0;
}

static int add_input(lua_State *lua) {
    Graph *graph = check_graph(lua, 1);
    const char *name = luaL_checkstring(lua, 2);
    const Type *type = check_type(lua, 3, graph);
    luaL_argcheck(lua, *name, 2, "an input needs a name");
    trail_begin_edit(lua);
    GError *error = NULL;
    Value *value = edit_add_placeholder(graph, VALUE_INPUT, name, type, NULL, &error);
    if (!value)
        script_raise(lua, error);
    return push_value(lua, value);
}

/* An output keeps its name: that of its place if the number of outputs stays, else its own. */
static const char *output_name(const Node *output, const Arg *arg, const NamedArg *same_place) {
    if (same_place)
        return same_place->name;
    for (int i = 0; i < output->n_args; i++)
        if (output_is_users(&output->args[i]) && arg_equal(&output->args[i].arg, arg))
            return output->args[i].name;
    bool named = false;
    for (int i = 0; i < output->n_args; i++)
        named = named || (output_is_users(&output->args[i]) && *output->args[i].name);
    return named && arg->kind == ARG_VALUE ? arg->use.value->name : "";
}

static int set_outputs(lua_State *lua) {
    Node *output = check_graph(lua, 1)->output;
    trail_begin_edit(lua);
    luaL_checktype(lua, 2, LUA_TTABLE);
    Arg list = check_arg(lua, 2, output);
    luaL_argcheck(lua, list.kind == ARG_LIST, 2, "expected a list of values");
    int n_old = 0, n_taken = 0, count = 0;
    for (int i = 0; i < output->n_args; i++)
        n_old += output_is_users(&output->args[i]);
    NamedArg *args =
        lua_newuserdatauv(lua, sizeof(NamedArg) * (size_t)(output->n_args + list.list.count), 0);
    for (int i = 0; i < output->n_args || n_taken < list.list.count; i++) {
        if (i < output->n_args && !output_is_users(&output->args[i])) {
            args[count++] = output->args[i];
        } else if (n_taken < list.list.count) {
            const Arg *arg = &list.list.items[n_taken++];
            const NamedArg *same_place = n_old == list.list.count ? &output->args[i] : NULL;
            if (arg->kind != ARG_VALUE && !arg_as_sym(arg) && arg->kind != ARG_NONE)
                script_error(lua, "output %d is neither a value nor a number", n_taken);
            args[count++] =
                (NamedArg){output_name(output, arg, same_place), *arg, ROLE_USER_OUTPUT};
        }
    }
    edit_set_args(output, count, args);
    sharing_forget();
    return 0;
}

void bind_edit(lua_State *lua) {
    static const luaL_Reg graph_methods[] = {
        {"erase", erase},
        {"sweep", sweep},
        {"add_input", add_input},
        {"move_before", move_before},
        {"set_outputs", set_outputs},
        {NULL, NULL},
    };
    static const luaL_Reg value_setters[] = {
        {"name", set_value_name}, {"type", set_type}, {NULL, NULL}};
    class_add_methods(lua, CLASS_GRAPH, graph_methods);
    class_add_setters(lua, CLASS_VALUE, value_setters);
    class_add_setters(lua, CLASS_NODE, (const luaL_Reg[]){{"name", set_node_name}, {NULL, NULL}});
    class_add_methods(
        lua, CLASS_VALUE,
        (const luaL_Reg[]){{"replace_all_uses_with", replace_all_uses_with}, {NULL, NULL}});
    class_add_methods(lua, CLASS_NODE,
                      (const luaL_Reg[]){{"replace_input_with", replace_input_with}, {NULL, NULL}});
}
