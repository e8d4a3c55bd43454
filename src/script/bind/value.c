/* What a script can ask of a value. */
#include "script/bindings.h"
#include "script/convert.h"

static const Type *own_type(lua_State *lua) {
    return settled_type(lua, check_value(lua, 1));
}

static const Ranges *own_ranges(lua_State *lua) {
    return value_ranges(check_value(lua, 1));
}

static bool has_rank(const Type *type) {
    return type_is_tensor(type) && type->rank != RANK_UNKNOWN;
}

static int get_name(lua_State *lua) {
    return push_text(lua, check_value(lua, 1)->name);
}

static int get_kind(lua_State *lua) {
    return push_text(lua, value_kind_name(check_value(lua, 1)->kind));
}

static int get_type(lua_State *lua) {
    return script_push_owned(lua, type_to_string(own_type(lua)));
}

static int get_is_tensor(lua_State *lua) {
    return push_boolean(lua, type_is_tensor(own_type(lua)));
}

static int get_dtype(lua_State *lua) {
    const Type *type = own_type(lua);
    return push_text(lua, type_is_tensor(type) ? dtype_name(type->dtype) : NULL);
}

static int get_rank(lua_State *lua) {
    const Type *type = own_type(lua);
    return has_rank(type) ? push_integer(lua, type->rank) : push_text(lua, NULL);
}

static int get_shape(lua_State *lua) {
    const Type *type = own_type(lua);
    return has_rank(type) ? push_syms(lua, type->rank, type->sizes) : push_text(lua, NULL);
}

static int get_strides(lua_State *lua) {
    const Type *type = own_type(lua);
    return has_rank(type) && type_has_strides(type) ? push_syms(lua, type->rank, type->strides)
                                                    : push_text(lua, NULL);
}

static int push_known(lua_State *lua, Sym sym) {
    return sym ? push_sym(lua, sym) : push_text(lua, NULL);
}

static int get_offset(lua_State *lua) {
    return push_known(lua, own_type(lua)->offset);
}

static int get_scalar(lua_State *lua) {
    return push_known(lua, own_type(lua)->scalar);
}

static int get_content(lua_State *lua) {
    const Type *type = own_type(lua);
    return type->content ? push_syms(lua, type->n_content, type->content) : push_text(lua, NULL);
}

static int get_numel(lua_State *lua) {
    const Type *type = own_type(lua);
    return push_known(lua, has_rank(type) ? type_element_count(type) : NULL);
}

static int get_bytes(lua_State *lua) {
    uint64_t bytes;
    return type_bytes(own_type(lua), own_ranges(lua), &bytes) && bytes <= INT64_MAX
               ? push_integer(lua, (int64_t)bytes)
               : push_text(lua, NULL);
}

static int get_device(lua_State *lua) {
    const Type *type = own_type(lua);
    if (!type_is_tensor(type))
        return push_text(lua, NULL);
    return push_text(lua, type->device ? type->device : "cpu");
}

static int get_dim_order(lua_State *lua) {
    const Type *type = own_type(lua);
    int order[MAX_RANK];
    return type_dim_order(type, own_ranges(lua), order) ? push_axes(lua, type->rank, order)
                                                        : push_text(lua, NULL);
}

static int get_layout(lua_State *lua) {
    return push_text(lua, layout_name(type_layout(own_type(lua), own_ranges(lua))));
}

static int get_is_dynamic(lua_State *lua) {
    return push_boolean(lua, type_is_dynamic(own_type(lua)));
}

static int get_is_empty(lua_State *lua) {
    return push_truth(lua, type_is_empty(own_type(lua), own_ranges(lua)));
}

static int get_is_weight(lua_State *lua) {
    return push_boolean(lua, value_is_weight(check_value(lua, 1)));
}

static int get_is_output(lua_State *lua) {
    return push_boolean(lua, value_is_output(check_value(lua, 1)));
}

static int get_target(lua_State *lua) {
    return push_text(lua, check_value(lua, 1)->target);
}

static int get_producer(lua_State *lua) {
    return push_node(lua, check_value(lua, 1)->producer);
}

static int get_graph(lua_State *lua) {
    return push_graph(lua, check_value(lua, 1)->producer->graph);
}

static int get_users(lua_State *lua) {
    return push_nodes(lua, value_users(check_value(lua, 1)));
}

static int get_use_count(lua_State *lua) {
    return push_integer(lua, check_value(lua, 1)->n_uses);
}

static int has_same_shape(lua_State *lua) {
    const Type *other = settled_type(lua, check_value(lua, 2));
    return push_boolean(lua, type_same_shape(own_type(lua), other, own_ranges(lua)));
}

static int has_same_layout(lua_State *lua) {
    const Type *other = settled_type(lua, check_value(lua, 2));
    return push_boolean(lua, type_same_layout(own_type(lua), other, own_ranges(lua)));
}

void bind_value(lua_State *lua) {
    static const luaL_Reg getters[] = {
        {"name", get_name},
        {"kind", get_kind},
        {"type", get_type},
        {"is_tensor", get_is_tensor},
        {"dtype", get_dtype},
        {"rank", get_rank},
        {"shape", get_shape},
        {"strides", get_strides},
        {"offset", get_offset},
        {"scalar", get_scalar},
        {"content", get_content},
        {"numel", get_numel},
        {"bytes", get_bytes},
        {"device", get_device},
        {"dim_order", get_dim_order},
        {"layout", get_layout},
        {"is_dynamic", get_is_dynamic},
        {"is_empty", get_is_empty},
        {"is_weight", get_is_weight},
        {"is_output", get_is_output},
        {"target", get_target},
        {"producer", get_producer},
        {"graph", get_graph},
        {"users", get_users},
        {"use_count", get_use_count},
        {NULL, NULL},
    };
    static const luaL_Reg methods[] = {
        {"has_same_shape", has_same_shape}, {"has_same_layout", has_same_layout}, {NULL, NULL}};
    class_add_getters(lua, CLASS_VALUE, getters);
    class_add_methods(lua, CLASS_VALUE, methods);
}
