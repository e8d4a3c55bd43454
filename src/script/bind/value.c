/* What a script can ask of a value. */
#include "analysis/fields.h"
#include "script/bindings.h"
#include "script/convert.h"

static const Type *own_type(lua_State *lua) {
    return settled_type(lua, check_value(lua, 1));
}

static const Ranges *own_ranges(lua_State *lua) {
    return value_ranges(check_value(lua, 1));
}

static int push_record(lua_State *lua, const struct DatumMember *member) {
    lua_newtable(lua);
    for (; member->name; member++) {
        if (member->number)
            push_sym(lua, member->number);
        else
            push_text(lua, member->text);
        lua_setfield(lua, -2, member->name);
    }
    return 1;
}

static int get_tensor_field(lua_State *lua) {
    const TensorField *field = field_find(lua_tostring(lua, 2), IN_LUA);
    if (!field->typeless)
        own_type(lua);
    Datum datum = field->get(check_value(lua, 1));
    switch (datum.kind) {
    case DATUM_TRUTH:
        return push_boolean(lua, datum.truth);
    case DATUM_NUMBER:
        return push_sym(lua, datum.number);
    case DATUM_SIZES:
        return push_syms(lua, datum.count, datum.sizes);
    case DATUM_ORDER:
        return push_axes(lua, datum.count, datum.order);
    case DATUM_RECORD:
        return push_record(lua, datum.members);
    default:
        return push_text(lua, datum.kind == DATUM_TEXT ? datum.text : NULL);
    }
}

static int get_type(lua_State *lua) {
    return script_push_owned(lua, type_to_string(own_type(lua)));
}

static int get_is_tensor(lua_State *lua) {
    return push_boolean(lua, type_is_tensor(own_type(lua)));
}

static int get_strides(lua_State *lua) {
    const Type *type = own_type(lua);
    return type->rank >= 0 && type_has_strides(type) ? push_syms(lua, type->rank, type->strides)
                                                     : push_text(lua, NULL);
}

static int push_known(lua_State *lua, Sym sym) {
    return sym ? push_sym(lua, sym) : push_text(lua, NULL);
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
    return push_known(lua, type->rank >= 0 ? type_element_count(type) : NULL);
}

static int get_is_dynamic(lua_State *lua) {
    return push_boolean(lua, type_is_dynamic(own_type(lua)));
}

static int get_is_weight(lua_State *lua) {
    return push_boolean(lua, value_is_weight(check_value(lua, 1)));
}

static int get_is_output(lua_State *lua) {
    return push_boolean(lua, value_is_output(check_value(lua, 1)));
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
        {"type", get_type},
        {"is_tensor", get_is_tensor},
        {"strides", get_strides},
        {"scalar", get_scalar},
        {"content", get_content},
        {"numel", get_numel},
        {"is_dynamic", get_is_dynamic},
        {"is_weight", get_is_weight},
        {"is_output", get_is_output},
        {"producer", get_producer},
        {"graph", get_graph},
        {"users", get_users},
        {"use_count", get_use_count},
        {NULL, NULL},
    };
    static const luaL_Reg methods[] = {
        {"has_same_shape", has_same_shape}, {"has_same_layout", has_same_layout}, {NULL, NULL}};
    for (const TensorField *field = tensor_fields; field->name; field++)
        if (field->uses & IN_LUA)
            class_add_getters(lua, CLASS_VALUE,
                              (luaL_Reg[]){{field->name, get_tensor_field}, {NULL}});
    class_add_getters(lua, CLASS_VALUE, getters);
    class_add_methods(lua, CLASS_VALUE, methods);
}
