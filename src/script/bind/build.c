/* New nodes: a call of any operator, and the builders that serve every dialect. */
#include "ops/build.h"
#include "ops/create.h"
#include "script/bindings.h"
#include "script/convert.h"
#include "script/sharing.h"
#include "script/trail.h"

/* Starts an edit before the node at index 2, with all earlier types up to date. */
static Node *begin_before(lua_State *lua, bool after) {
    const Graph *graph = check_graph(lua, 1);
    Node *node = check_node(lua, 2);
    if (node->graph != graph)
        script_error(lua, "'%s' is in the graph '%s', not in '%s'", node_name(node),
                     node->graph->name, graph->name);
    if (after && node->kind == NODE_OUTPUT)
        script_error(lua, "nothing can follow the output node");
    Node *before = after ? node->next : node;
    if (before->kind == NODE_PLACEHOLDER)
        before = graph->last_placeholder->next;
    if (before->previous)
        trail_settle(lua, before->previous);
    trail_begin_edit(lua);
    return before;
}

/* Reads {name, type, types} at index 5. The types last as long as the userdata that this pushes. */
static void check_results(lua_State *lua, Graph *graph, Call *call) {
    script_check_fields(lua, 5, (const char *const[]){"name", "type", "types", NULL});
    call->name = script_text_field(lua, 5, "name");
    bool single = lua_getfield(lua, 5, "type") != LUA_TNIL;
    if (!single && lua_getfield(lua, 5, "types") == LUA_TNIL)
        return;
    int given = lua_gettop(lua);
    if (!single && !lua_istable(lua, given))
        script_error(lua, "'types' must be a list");
    call->n_types = single ? 1 : (int)lua_rawlen(lua, given);
    const Type **types = lua_newuserdatauv(lua, sizeof(Type *) * (size_t)call->n_types, 0);
    for (int i = 0; i < call->n_types; i++, lua_pop(lua, 1)) {
        if (single)
            lua_pushvalue(lua, given);
        else
            lua_rawgeti(lua, given, i + 1);
        types[i] = check_type(lua, -1, graph);
    }
    call->types = types;
}

static int insert_call(lua_State *lua, bool after) {
    Node *before = begin_before(lua, after);
    const Program *program = before->graph->program;
    Call call = {.op = operator_in(program, luaL_checkstring(lua, 3))};
    lua_settop(lua, 5);
    if (!lua_isnil(lua, 5))
        check_results(lua, before->graph, &call);
    call.args = check_arg_table(lua, 4, schema_find(program, call.op), before, &call.n_args);
    for (int i = 0; i < call.n_args; i++)
        if (call.args[i].arg.kind == ARG_GRAPH)
            script_error(lua, "a body cannot become another node's argument");
    GError *error = NULL;
    Node *node = create_call(before, &call, &error);
    if (!node)
        script_raise(lua, error);
    sharing_note_change(node);
    return push_node(lua, node);
}

static int insert_before(lua_State *lua) {
    return insert_call(lua, false);
}

static int insert_after(lua_State *lua) {
    return insert_call(lua, true);
}

static int push_built(lua_State *lua, const Value *value, GError **error) {
    if (!value)
        script_raise(lua, *error);
    return push_value(lua, value);
}

/* The tensor at index 3. */
static Value *check_operand(lua_State *lua, const Node *before) {
    Value *value = check_value(lua, 3);
    check_usable(lua, before, value);
    if (!type_is_tensor(value->type) || value->type->rank == RANK_UNKNOWN)
        script_error(lua, "'%s' is not a tensor of known rank", value->name);
    return value;
}

static int check_axis(lua_State *lua, const Value *value) {
    lua_Integer axis = luaL_checkinteger(lua, 4), rank = value->type->rank;
    luaL_argcheck(lua, axis >= -rank && axis < rank, 4, "the tensor has no such axis");
    return (int)(axis < 0 ? axis + rank : axis);
}

static int permute(lua_State *lua) {
    Node *before = begin_before(lua, false);
    Value *value = check_operand(lua, before);
    int axes[MAX_RANK];
    GError *error = NULL;
    check_axes(lua, 4, value->type->rank, axes);
    return push_built(lua, build_permute(before, value, axes, &error), &error);
}

static int reshape(lua_State *lua) {
    Node *before = begin_before(lua, false);
    Value *value = check_operand(lua, before);
    Sym sizes[MAX_RANK];
    int rank = check_syms(lua, 4, sizes);
    GError *error = NULL;
    for (int i = 0; i < rank; i++)
        luaL_argcheck(lua, sizes[i], 4, "every size must be known");
    return push_built(lua, build_reshape(before, value, rank, sizes, &error), &error);
}

static int slice(lua_State *lua) {
    Node *before = begin_before(lua, false);
    Value *value = check_operand(lua, before);
    int axis = check_axis(lua, value);
    int64_t start = luaL_checkinteger(lua, 5), end = luaL_checkinteger(lua, 6);
    GError *error = NULL;
    return push_built(lua, build_slice(before, value, axis, start, end, &error), &error);
}

static int pad(lua_State *lua) {
    Node *before = begin_before(lua, false);
    Value *value = check_operand(lua, before);
    int axis = check_axis(lua, value);
    int64_t low = luaL_checkinteger(lua, 5), high = luaL_checkinteger(lua, 6);
    GError *error = NULL;
    return push_built(lua, build_pad(before, value, axis, low, high, &error), &error);
}

static int copy(lua_State *lua) {
    Node *before = begin_before(lua, false);
    Value *value = check_operand(lua, before);
    int order[MAX_RANK];
    GError *error = NULL;
    bool ordered = !lua_isnoneornil(lua, 4);
    if (ordered)
        check_axes(lua, 4, value->type->rank, order);
    return push_built(lua, build_copy(before, value, ordered ? order : NULL, &error), &error);
}

static int restride(lua_State *lua) {
    Node *before = begin_before(lua, false);
    Value *value = check_operand(lua, before);
    const Type *wanted = check_type(lua, 4, before->graph);
    GError *error = NULL;
    luaL_argcheck(lua, type_same_shape(value->type, wanted, value_ranges(value)), 4,
                  "its shape or dtype differs");
    return push_built(lua, build_restride(before, value, wanted, &error), &error);
}

static int fill(lua_State *lua) {
    Node *before = begin_before(lua, false);
    const Type *type = check_type(lua, 3, before->graph);
    double number = luaL_checknumber(lua, 4);
    GError *error = NULL;
    luaL_argcheck(lua, type_is_tensor(type), 3, "expected the type of a tensor");
    return push_built(lua, build_fill(before, type, number, &error), &error);
}

static int shape(lua_State *lua) {
    Node *before = begin_before(lua, false);
    Sym sizes[MAX_RANK];
    int rank = check_syms(lua, 3, sizes);
    Arg arg;
    GError *error = NULL;
    for (int i = 0; i < rank; i++)
        luaL_argcheck(lua, sizes[i], 3, "every size must be known");
    if (!build_shape(before, rank, sizes, &arg, &error))
        script_raise(lua, error);
    return push_arg(lua, &arg, false);
}

void bind_build(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"insert_before", insert_before},
        {"insert_after", insert_after},
        {"build_permute", permute},
        {"build_reshape", reshape},
        {"build_slice", slice},
        {"build_pad", pad},
        {"build_copy", copy},
        {"build_restride", restride},
        {"build_fill", fill},
        {"build_shape", shape},
        {NULL, NULL},
    };
    class_add_methods(lua, CLASS_GRAPH, methods);
}
