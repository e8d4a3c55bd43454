#include "base/intern.h"
#include "ops/build.h"
#include "script/convert.h"

#include "ops/aten/name.h"
#include <stdlib.h>

enum { MAX_LIST_DEPTH = 8 };

static const char *const tagged_kinds[] = {[ARG_DTYPE] = "dtype",
                                           [ARG_MEMORY_FORMAT] = "memory_format",
                                           [ARG_LAYOUT] = "layout",
                                           [ARG_DEVICE] = "device",
                                           [ARG_RAW] = "raw"};

static int push_word(lua_State *lua, const Arg *arg, bool typed) {
    const char *word = arg->kind == ARG_DTYPE ? dtype_name(arg->dtype) : arg->text;
    if (!typed && arg->kind != ARG_RAW)
        return push_text(lua, word);
    lua_createtable(lua, 0, 1);
    lua_pushstring(lua, word);
    lua_setfield(lua, -2, tagged_kinds[arg->kind]);
    return 1;
}

static int push_literal(lua_State *lua, const Arg *arg) {
    const Type *type = arg->tensor.type;
    lua_createtable(lua, 0, 3);
    lua_pushstring(lua, dtype_name(type->dtype));
    lua_setfield(lua, -2, "dtype");
    push_syms(lua, type->rank, type->sizes);
    lua_setfield(lua, -2, "shape");
    push_elements(lua, type, arg->tensor.storage);
    lua_setfield(lua, -2, "values");
    return 1;
}

static int push_items(lua_State *lua, const Arg *list, bool typed) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    lua_createtable(lua, list->list.count, 0);
    for (int i = 0; i < list->list.count; i++) {
        if (list->list.items[i].kind == ARG_NONE)
            lua_pushlightuserdata(lua, NULL);
        else
            push_arg(lua, &list->list.items[i], typed);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

int push_arg(lua_State *lua, const Arg *arg, bool typed) {
    switch (arg ? arg->kind : ARG_NONE) {
    case ARG_NONE:
        return push_text(lua, NULL);
    case ARG_VALUE:
        return push_value(lua, arg->use.value);
    case ARG_INT:
        return push_integer(lua, arg->integer);
    case ARG_FLOAT:
        lua_pushnumber(lua, arg->real);
        return 1;
    case ARG_BOOL:
        return push_boolean(lua, arg->integer);
    case ARG_STRING:
        return push_text(lua, arg->text);
    case ARG_LIST:
        return push_items(lua, arg, typed);
    case ARG_GRAPH:
        return push_graph(lua, arg->graph);
    case ARG_TENSOR:
        return push_literal(lua, arg);
    default:
        return push_word(lua, arg, typed);
    }
}

void check_usable(lua_State *lua, const Node *node, const Value *value) {
    if (!*value->name)
        script_error(lua, "this result of '%s' is left out, so nothing can use it",
                     node_name(value->producer));
    if (value->producer->graph != node->graph && !role_bodies_capture(node->graph->program))
        script_error(lua, "'%s' belongs to the graph '%s', and '%s' cannot use it in '%s'",
                     value->name, value->producer->graph->name, node_name(node), node->graph->name);
    if (!node_can_use(node, value))
        script_error(lua, "'%s' is not yet defined where '%s' stands", value->name,
                     node_name(node));
}

static Arg check_item(lua_State *lua, int index, Node *place, int depth);

static Arg check_list(lua_State *lua, int index, Node *place, int depth) {
    if (depth == MAX_LIST_DEPTH)
        script_error(lua, "lists in an argument nest deeper than %d", MAX_LIST_DEPTH);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    lua_Unsigned count = lua_rawlen(lua, index), n_keys = 0;
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
        n_keys++;
    if (n_keys != count)
        script_error(lua, "a list has a gap or a named field; write dimscope.none for None");
    script_charge(lua, count * sizeof(Arg));
    Arg *items = MODEL_NEW(place->graph->model, Arg, count);
    for (int i = 0; i < (int)count; i++) {
        lua_rawgeti(lua, index, i + 1);
        items[i] = check_item(lua, lua_gettop(lua), place, depth + 1);
        lua_pop(lua, 1);
    }
    return arg_list((int)count, items);
}

static Arg check_table(lua_State *lua, int index, Node *place, int depth) {
    bool is_tensor = lua_getfield(lua, index, "shape") != LUA_TNIL;
    lua_pop(lua, 1);
    if (is_tensor) {
        const Type *type;
        Storage *storage = check_tensor(lua, index, &type);
        return arg_tensor(type, storage);
    }
    for (ArgKind kind = ARG_NONE; kind <= ARG_RAW; kind++) {
        const char *word =
            tagged_kinds[kind] ? script_text_field(lua, index, tagged_kinds[kind]) : NULL;
        if (word && kind == ARG_DTYPE && dtype_parse(word) == DTYPE_UNKNOWN)
            script_error(lua, "'%s' is not a dtype", word);
        if (word)
            return kind == ARG_DTYPE ? arg_dtype(dtype_parse(word)) : arg_text(kind, word);
    }
    return check_list(lua, index, place, depth);
}

static Arg check_userdata(lua_State *lua, int index, Node *place) {
    if (is_sym(lua, index)) {
        Arg size;
        GError *error = NULL;
        if (!build_size(place, check_sym(lua, index), &size, &error))
            script_raise(lua, error);
        return size;
    }
    if (is_handle(lua, index, CLASS_GRAPH)) {
        Graph *body = check_graph(lua, index);
        if (body->owner != place)
            script_error(lua, "the graph '%s' cannot become another node's argument", body->name);
        return arg_graph(body);
    }
    if (!is_handle(lua, index, CLASS_VALUE) && !is_handle(lua, index, CLASS_NODE))
        script_error(lua, "this cannot be an argument; index node.args by an argument's name");
    Value *value = check_value(lua, index);
    check_usable(lua, place, value);
    return arg_value(value);
}

static Arg check_item(lua_State *lua, int index, Node *place, int depth) {
    switch (lua_type(lua, index)) {
    case LUA_TNIL:
    case LUA_TLIGHTUSERDATA:
        return arg_none();
    case LUA_TBOOLEAN:
        return arg_bool(lua_toboolean(lua, index));
    case LUA_TNUMBER:
        return lua_isinteger(lua, index) ? arg_int(lua_tointeger(lua, index))
                                         : arg_float(lua_tonumber(lua, index));
    case LUA_TSTRING:
        script_charge(lua, lua_rawlen(lua, index));
        return arg_text(ARG_STRING, model_intern(place->graph->model, lua_tostring(lua, index)));
    case LUA_TTABLE:
        return check_table(lua, index, place, depth);
    case LUA_TUSERDATA:
        return check_userdata(lua, index, place);
    default:
        script_error(lua, "a %s cannot be an argument", luaL_typename(lua, index));
    }
}

Arg check_arg(lua_State *lua, int index, Node *place) {
    return check_item(lua, lua_absindex(lua, index), place, 0);
}

/* While a table is read, `role` is ROLE_UNNAMED for the arguments that it gives by position. */
typedef struct {
    NamedArg *args;
    int count;
} ArgTable;

static void add_positional(lua_State *lua, const Schema *schema, ArgTable *table) {
    int position = table->count;
    if (schema && position >= schema->n_params)
        script_error(lua, "%s takes at most %d arguments", schema->name, schema->n_params);
    lua_pushfstring(lua, "arg%d", position);
    const char *name = schema ? schema->params[position].name : intern_text(lua_tostring(lua, -1));
    lua_pop(lua, 1);
    table->args[table->count++] = (NamedArg){.name = name, .role = ROLE_UNNAMED};
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const NamedArg *)a)->name, ((const NamedArg *)b)->name);
}

/* Names are sorted, as lua_next has no stable order and converting one can insert nodes. */
static int list_names(lua_State *lua, int index, const Schema *schema, ArgTable *table) {
    for (; lua_rawgeti(lua, index, table->count + 1) != LUA_TNIL; lua_pop(lua, 1))
        add_positional(lua, schema, table);
    int n_positional = table->count;
    while (lua_next(lua, index)) {
        lua_pop(lua, 1);
        if (lua_type(lua, -1) == LUA_TSTRING)
            table->args[table->count++] =
                (NamedArg){.name = intern_text(lua_tostring(lua, -1)), .role = ROLE_KEYWORD};
        else if (lua_tointeger(lua, -1) < 1 || lua_tointeger(lua, -1) > n_positional)
            script_error(lua, "the arguments have a gap; write dimscope.none for None");
    }
    qsort(table->args + n_positional, (size_t)(table->count - n_positional), sizeof(NamedArg),
          compare_names);
    return n_positional;
}

static void apply_schema(lua_State *lua, const Schema *schema, Model *model, ArgTable *table) {
    for (int i = 0; i < table->count; i++) {
        GError *error = NULL;
        if (!schema_convert(model, schema, table->args[i].name, &table->args[i].arg, &error))
            script_raise(lua, error);
        table->args[i].role = ROLE_BY_SCHEMA;
    }
    int n_placed = 0;
    for (int p = 0; p < schema->n_params; p++) {
        int first = n_placed;
        for (int i = first; i < table->count; i++) {
            NamedArg named = table->args[i];
            if (!g_str_equal(named.name, schema->params[p].name))
                continue;
            if (n_placed > first)
                script_error(lua, "%s is given '%s' twice", schema->name, named.name);
            table->args[i] = table->args[n_placed];
            table->args[n_placed++] = named;
        }
    }
}

/* Another node's `args` stand for a table of them. */
static void replace_by_table(lua_State *lua, int index) {
    const Node *node = check_args(lua, index);
    lua_createtable(lua, 0, node->n_args);
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *named = &node->args[i];
        if (named->arg.kind == ARG_NONE)
            lua_pushlightuserdata(lua, NULL);
        else
            push_arg(lua, &named->arg, true);
        if (named->role == ROLE_UNNAMED)
            lua_rawseti(lua, -2, i + 1);
        else
            lua_setfield(lua, -2, named->name);
    }
    lua_replace(lua, index);
}

NamedArg *check_arg_table(lua_State *lua, int index, const Schema *schema, Node *place,
                          int *count) {
    if (is_handle(lua, index, CLASS_ARGS))
        replace_by_table(lua, index);
    luaL_checktype(lua, index, LUA_TTABLE);
    size_t capacity = 0;
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
        capacity++;
    ArgTable table = {lua_newuserdatauv(lua, capacity * sizeof(NamedArg), 0), 0};
    int n_positional = list_names(lua, index, schema, &table);
    for (int i = 0; i < table.count; i++) {
        if (i < n_positional)
            lua_rawgeti(lua, index, i + 1);
        else
            lua_getfield(lua, index, table.args[i].name);
        table.args[i].arg = check_arg(lua, -1, place);
        lua_pop(lua, 1);
    }
    if (schema)
        apply_schema(lua, schema, place->graph->model, &table);
    *count = table.count;
    return table.args;
}

const char *operator_in(const Program *program, const char *op) {
    return g_str_has_prefix(op, "aten.") ? aten_spelled(program->graph, op) : intern_text(op);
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
