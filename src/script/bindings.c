#include "script/bindings.h"

#include "script/handle.h"

void bindings_open(lua_State *lua) {
    handles_open(lua);
    bind_graph(lua);
    bind_node(lua);
    bind_args(lua);
    bind_value(lua);
    bind_sym(lua);
    bind_tensor(lua);
    bind_roles(lua);
    bind_edit(lua);
    bind_build(lua);
    bind_output(lua);
    bind_pass(lua);
    bind_rule(lua);
    bind_command(lua);
}
