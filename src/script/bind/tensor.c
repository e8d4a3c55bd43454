/* The values of weights and constants: reading them, and making new ones. */
#include "ir/weights/tensor.h"
#include "analysis/constants.h"
#include "ops/build.h"
#include "script/bindings.h"
#include "script/convert.h"
#include "script/sharing.h"
#include "script/trail.h"

enum { CHUNK = 1 << 16 };

static uint64_t count_elements(lua_State *lua, const Type *type, const Storage *storage) {
    GError *error = NULL;
    uint64_t count;
    if (!tensor_check(type, storage, &count, &error))
        script_raise(lua, error);
    return count;
}

/* Appends the elements from `first` on to the list on top of the stack. */
static void append_chunk(lua_State *lua, const Type *type, const Storage *storage, uint64_t first,
                         uint64_t count, void *buffer) {
    DtypeCategory category = dtype_category(type->dtype);
    bool whole = category == CATEGORY_INT || category == CATEGORY_BOOL;
    GError *error = NULL;
    if (whole ? !tensor_read_ints(type, storage, first, count, buffer, &error)
              : !tensor_read_doubles(type, storage, first, count, buffer, &error))
        script_raise(lua, error);
    lua_Integer length = (lua_Integer)lua_rawlen(lua, -1);
    for (uint64_t i = 0; i < count; i++) {
        if (category == CATEGORY_BOOL)
            lua_pushboolean(lua, ((const int64_t *)buffer)[i] != 0);
        else if (whole)
            lua_pushinteger(lua, ((const int64_t *)buffer)[i]);
        else
            lua_pushnumber(lua, ((const double *)buffer)[i]);
        lua_rawseti(lua, -2, ++length);
    }
}

static int push_run(lua_State *lua, const Type *type, const Storage *storage, uint64_t first,
                    uint64_t count) {
    void *buffer = lua_newuserdatauv(lua, MIN(count, CHUNK) * sizeof(double), 0);
    lua_createtable(lua, (int)MIN(count, G_MAXINT), 0);
    for (uint64_t done = 0; done < count; done += CHUNK)
        append_chunk(lua, type, storage, first + done, MIN(count - done, CHUNK), buffer);
    lua_remove(lua, -2);
    return 1;
}

int push_elements(lua_State *lua, const Type *type, const Storage *storage) {
    return push_run(lua, type, storage, 0, count_elements(lua, type, storage));
}

static const Value *check_weight(lua_State *lua, uint64_t *count) {
    const Value *value = check_value(lua, 1);
    GError *error = NULL;
    if (!value->storage)
        script_error(lua, "'%s' has no stored values: it is no weight", value->name);
    if (!tensor_check(value->type, value->storage, count, &error)) {
        g_prefix_error(&error, "'%s': ", value->name);
        script_raise(lua, error);
    }
    return value;
}

static int value_has_values(lua_State *lua) {
    const Value *value = check_value(lua, 1);
    uint64_t count;
    return push_boolean(lua,
                        value->storage && tensor_check(value->type, value->storage, &count, NULL));
}

static int value_values(lua_State *lua) {
    uint64_t total;
    const Value *value = check_weight(lua, &total);
    uint64_t first = (uint64_t)luaL_optinteger(lua, 2, 1) - 1;
    luaL_argcheck(lua, first <= total, 2, "outside the tensor, whose first element is 1");
    uint64_t count = (uint64_t)luaL_optinteger(lua, 3, (lua_Integer)(total - first));
    return push_run(lua, value->type, value->storage, first, MIN(count, total - first));
}

static int value_at(lua_State *lua) {
    uint64_t total, flat = 0;
    const Value *value = check_weight(lua, &total);
    const Type *type = value->type;
    if (lua_gettop(lua) - 1 != type->rank)
        script_error(lua, "'%s' needs %d indices", value->name, type->rank);
    for (int i = 0; i < type->rank; i++) {
        int64_t size = type->sizes[i]->number, index = luaL_checkinteger(lua, i + 2);
        if (index < -size || index >= size)
            script_error(lua,
                         "the index %" G_GINT64_FORMAT " is outside dim %d of '%s', which has the "
                         "size %" G_GINT64_FORMAT " and starts at 0",
                         index, i, value->name, size);
        flat = flat * (uint64_t)size + (uint64_t)(index < 0 ? index + size : index);
    }
    push_run(lua, type, value->storage, flat, 1);
    lua_rawgeti(lua, -1, 1);
    return 1;
}

static int value_pack(lua_State *lua) {
    uint64_t count;
    const Value *value = check_weight(lua, &count);
    script_charge(lua, count * (uint64_t)dtype_bits(value->type->dtype) / 8);
    GError *error = NULL;
    GBytes *bytes = tensor_pack(value->type, value->storage, &error);
    if (!bytes)
        script_raise(lua, error);
    script_hold(lua, bytes, (GDestroyNotify)g_bytes_unref);
    lua_pushlstring(lua, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return 1;
}

static bool encode_top(lua_State *lua, Dtype dtype, void *bytes, uint64_t index) {
    if (lua_isboolean(lua, -1))
        return dtype_encode(dtype, bytes, index, lua_toboolean(lua, -1));
    if (lua_isinteger(lua, -1) && dtype_category(dtype) != CATEGORY_FLOAT)
        return dtype_encode_int(dtype, bytes, index, lua_tointeger(lua, -1));
    return lua_type(lua, -1) == LUA_TNUMBER &&
           dtype_encode(dtype, bytes, index, lua_tonumber(lua, -1));
}

/* From the list on top of the stack. */
static GBytes *encode_list(lua_State *lua, Dtype dtype, uint64_t count, size_t size) {
    if (!lua_istable(lua, -1) || lua_rawlen(lua, -1) != count)
        script_error(lua, "this shape needs 'values' to be a flat list of %" G_GUINT64_FORMAT,
                     count);
    int list = lua_gettop(lua);
    void *bytes = lua_newuserdatauv(lua, size, 0);
    for (uint64_t i = 0; i < count; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, list, (lua_Integer)i + 1);
        if (!encode_top(lua, dtype, bytes, i))
            script_error(lua, "value %" G_GUINT64_FORMAT ", %s, cannot be stored as %s", i + 1,
                         luaL_tolstring(lua, -1, NULL), dtype_name(dtype));
    }
    return g_bytes_new(bytes, size);
}

static const Type *check_tensor_type(lua_State *lua, int index, int64_t *count) {
    const char *name = script_text_field(lua, index, "dtype");
    Dtype dtype = name ? dtype_parse(name) : DTYPE_FLOAT32;
    if (!dtype_bits(dtype))
        script_error(lua, "'%s' is not a dtype of a fixed size", name);
    Sym sizes[MAX_RANK];
    lua_getfield(lua, index, "shape");
    int rank = check_syms(lua, -1, sizes);
    const Type *type = type_tensor(dtype, rank, sizes);
    if (!type_is_static(type) || !sym_as_int(type_element_count(type), count))
        script_error(lua, "a constant needs a shape of plain numbers");
    return type;
}

Storage *check_tensor(lua_State *lua, int index, const Type **type) {
    script_check_fields(lua, index,
                        (const char *const[]){"name", "dtype", "shape", "values", "bytes", NULL});
    int top = lua_gettop(lua);
    int64_t count;
    *type = check_tensor_type(lua, index, &count);
    size_t size =
        ((size_t)MIN(count, INT64_C(1) << 40) * (size_t)dtype_bits((*type)->dtype) + 7) / 8;
    script_charge(lua, size);
    GBytes *bytes;
    if (lua_getfield(lua, index, "bytes") == LUA_TNIL) {
        lua_getfield(lua, index, "values");
        bytes = encode_list(lua, (*type)->dtype, (uint64_t)count, size);
    } else if (lua_type(lua, -1) == LUA_TSTRING && lua_rawlen(lua, -1) == size) {
        bytes = g_bytes_new(lua_tostring(lua, -1), size);
    } else {
        script_error(lua, "this shape needs 'bytes' to be a string of length %zu", size);
    }
    lua_settop(lua, top);
    return storage_in_memory(script_graph(lua)->model, bytes);
}

static int push_new_constant(lua_State *lua, Graph *graph, const char *name, Constant constant) {
    const Type *type = constant.type;
    Node *first = graph->last_placeholder ? graph->last_placeholder->next : graph->first;
    GError *error = NULL;
    Value *value = build_constant(first, name && *name ? name : "constant", type->dtype, type->rank,
                                  type->sizes, constant.storage, &error);
    if (!value)
        script_raise(lua, error);
    return push_value(lua, value);
}

static int graph_add_constant(lua_State *lua) {
    Graph *graph = check_graph(lua, 1);
    trail_begin_edit(lua);
    Constant constant;
    constant.storage = check_tensor(lua, 2, &constant.type);
    return push_new_constant(lua, graph, script_text_field(lua, 2, "name"), constant);
}

/* Always says why not. */
static bool find_constant(const Value *value, Constant *out, GError **error) {
    g_autoptr(Constants) constants = constants_new(sharing_of(value->producer->graph));
    if (constants_find(constants, value, out, error))
        return constant_verify(*out, error);
    g_autoptr(GError) unreadable = NULL;
    if (value->storage && !tensor_check(value->type, value->storage, NULL, &unreadable))
        return decline(error, "'%s': %s", value->name, unreadable->message);
    return decline(error,
                   value->storage ? "%s can change while the model runs"
                                  : "%s is not known to be constant",
                   value->name);
}

static int value_is_constant(lua_State *lua) {
    Constant constant;
    return push_boolean(lua, find_constant(check_value(lua, 1), &constant, NULL));
}

static int value_evaluate(lua_State *lua) {
    Constant constant;
    GError *error = NULL;
    if (find_constant(check_value(lua, 1), &constant, &error))
        return push_elements(lua, constant.type, constant.storage);
    if (error->code != ERROR_DECLINED)
        script_raise(lua, error);
    lua_pushnil(lua);
    lua_pushstring(lua, ((GError *)script_hold(lua, error, (GDestroyNotify)g_error_free))->message);
    lua_remove(lua, -2);
    return 2;
}

static int value_fold(lua_State *lua) {
    const Value *value = check_value(lua, 1);
    Graph *graph = value->producer->graph;
    const char *name = luaL_optstring(lua, 2, value->name);
    Constant constant, factors = {0};
    GError *error = NULL;
    trail_begin_edit(lua);
    if (!lua_isnoneornil(lua, 3))
        factors.storage = check_tensor(lua, 3, &factors.type);
    if (!find_constant(value, &constant, &error) ||
        !evaluate_packed(graph->model, constant, factors.type ? &factors : NULL, &constant,
                         &error) ||
        !constant_verify(constant, &error))
        script_raise(lua, error);
    return push_new_constant(lua, graph, name, constant);
}

static int value_set_tensor(lua_State *lua) {
    Value *value = check_value(lua, 1);
    const Program *program = value->producer->graph->program;
    if (value->producer->kind != NODE_PLACEHOLDER || !value_is_weight(value))
        script_error(lua, "'%s' is no weight", value->name);
    if (value->storage && value->storage->pinned)
        script_error(lua, "the file's bytes of '%s' cannot be replaced; add a constant instead",
                     value->name);
    trail_begin_edit(lua);
    const Type *type;
    Storage *storage = check_tensor(lua, 2, &type);
    edit_set_storage(value, storage);
    edit_set_type(value,
                  role_has_strides(program) ? type_with_order(type, NULL, program->ranges) : type,
                  false);
    return 0;
}

void bind_tensor(lua_State *lua) {
    static const luaL_Reg methods[] = {{"values", value_values},
                                       {"at", value_at},
                                       {"pack", value_pack},
                                       {"evaluate", value_evaluate},
                                       {"fold", value_fold},
                                       {"set_tensor", value_set_tensor},
                                       {NULL, NULL}};
    class_add_methods(lua, CLASS_VALUE, methods);
    class_add_getters(lua, CLASS_VALUE,
                      (const luaL_Reg[]){{"has_values", value_has_values},
                                         {"is_constant", value_is_constant},
                                         {NULL, NULL}});
    class_add_methods(lua, CLASS_GRAPH,
                      (const luaL_Reg[]){{"add_constant", graph_add_constant}, {NULL, NULL}});
}
