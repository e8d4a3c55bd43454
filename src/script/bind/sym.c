/* Symbolic sizes, which compute like numbers, and the ranges of their symbols. */
#include "script/bindings.h"
#include "script/convert.h"
#include "script/trail.h"

static const char sym_class[] = "size";
/* Its address is the registry's key for one userdata a Sym. */
static const char cache_key;
/* Roughly what an expression and its parts take. */
enum { BYTES_PER_SYM = 256 };

int push_sym(lua_State *lua, Sym sym) {
    if (!sym)
        return push_boolean(lua, false);
    if (sym->kind == SYM_INT)
        return push_integer(lua, sym->number);
    if (sym->kind == SYM_FLOAT) {
        lua_pushnumber(lua, sym->real);
        return 1;
    }
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &cache_key);
    if (lua_rawgetp(lua, -1, sym) == LUA_TNIL) {
        lua_pop(lua, 1);
        script_charge(lua, BYTES_PER_SYM);
        *(Sym *)lua_newuserdatauv(lua, sizeof(Sym), 0) = sym;
        luaL_setmetatable(lua, sym_class);
        lua_pushvalue(lua, -1);
        lua_rawsetp(lua, -3, sym);
    }
    lua_remove(lua, -2);
    return 1;
}

bool is_sym(lua_State *lua, int index) {
    return luaL_testudata(lua, index, sym_class) != NULL;
}

Sym check_sym(lua_State *lua, int index) {
    if (is_sym(lua, index))
        return *(Sym *)lua_touserdata(lua, index);
    if (lua_type(lua, index) == LUA_TNUMBER) {
        int whole;
        lua_Integer integer = lua_tointegerx(lua, index, &whole);
        return whole ? sym_int(integer) : sym_float(lua_tonumber(lua, index));
    }
    Sym sym =
        lua_type(lua, index) == LUA_TSTRING ? sym_parse(lua_tostring(lua, index), NULL) : NULL;
    if (!sym)
        script_error(lua, "expected a size, not %s", luaL_tolstring(lua, index, NULL));
    return sym;
}

static int push_outcome(lua_State *lua, Sym sym) {
    if (!sym)
        script_error(lua, "this arithmetic on sizes overflows, divides by 0 or grows too long");
    return push_sym(lua, sym);
}

typedef struct {
    const char *name;
    Sym (*apply)(Sym a, Sym b);
} Operation;

static int apply_operation(lua_State *lua) {
    const Operation *operation = lua_touserdata(lua, lua_upvalueindex(1));
    return push_outcome(lua, operation->apply(check_sym(lua, 1), check_sym(lua, 2)));
}

static int negate(lua_State *lua) {
    return push_outcome(lua, sym_neg(check_sym(lua, 1)));
}

static int divide(lua_State *lua) {
    script_error(lua, "sizes are whole numbers: divide them with //");
}

static int size_to_string(lua_State *lua) {
    return script_push_owned(lua, sym_to_string(check_sym(lua, 1)));
}

static int push_decided(lua_State *lua, Sym condition) {
    Truth truth = range_decide(graph_ranges(script_graph(lua)), condition);
    if (truth != TRUTH_MAYBE)
        return push_truth(lua, truth);
    script_push_owned(lua, sym_to_string(condition));
    script_error(lua, "whether %s depends on the inputs; ask graph:decide", lua_tostring(lua, -1));
}

static int is_less(lua_State *lua) {
    return push_decided(lua, sym_lt(check_sym(lua, 1), check_sym(lua, 2)));
}

static int is_at_most(lua_State *lua) {
    return push_decided(lua, sym_le(check_sym(lua, 1), check_sym(lua, 2)));
}

static int make_size(lua_State *lua) {
    return push_sym(lua, check_sym(lua, 1));
}

static int minimum(lua_State *lua) {
    return push_outcome(lua, sym_min(check_sym(lua, 1), check_sym(lua, 2)));
}

static int maximum(lua_State *lua) {
    return push_outcome(lua, sym_max(check_sym(lua, 1), check_sym(lua, 2)));
}

static int graph_decide(lua_State *lua) {
    static const char *const relations[] = {"==", "~=", "<", "<=", ">", ">=", NULL};
    const Ranges *ranges = graph_ranges(check_graph(lua, 1));
    Sym a = check_sym(lua, 2);
    if (lua_isnone(lua, 3))
        return push_truth(lua, range_decide(ranges, a));
    Sym b = check_sym(lua, 4);
    Sym conditions[] = {sym_eq(a, b), sym_ne(a, b), sym_lt(a, b),
                        sym_le(a, b), sym_lt(b, a), sym_le(b, a)};
    return push_truth(lua,
                      range_decide(ranges, conditions[luaL_checkoption(lua, 3, NULL, relations)]));
}

static int push_if(lua_State *lua, bool known, int64_t number) {
    return known ? push_integer(lua, number) : push_text(lua, NULL);
}

static int graph_range(lua_State *lua) {
    Range range = range_of(graph_ranges(check_graph(lua, 1)), check_sym(lua, 2));
    return push_if(lua, range.min != RANGE_NO_MIN, range.min) +
           push_if(lua, range.max != RANGE_NO_MAX, range.max);
}

static int graph_example(lua_State *lua) {
    int64_t number = 0;
    bool known = range_example(graph_ranges(check_graph(lua, 1)), check_sym(lua, 2), &number);
    return push_if(lua, known, number);
}

static int graph_set_range(lua_State *lua) {
    Program *program = check_graph(lua, 1)->program;
    Sym key = check_sym(lua, 2);
    const Range *old = ranges_find(program->ranges, key);
    Range range = old ? *old : (Range){0};
    range.min = luaL_checkinteger(lua, 3);
    range.max = luaL_optinteger(lua, 4, RANGE_NO_MAX);
    range.has_example = range.has_example || !lua_isnoneornil(lua, 5);
    range.example = luaL_optinteger(lua, 5, range.example);
    if (!sym_is_dynamic(key))
        script_error(lua, "a number has no range to set");
    if (range.min > range.max)
        script_error(lua, "this range is empty");
    if (range.has_example && (range.example < range.min || range.example > range.max))
        script_error(lua, "the example size %" G_GINT64_FORMAT " is outside this range",
                     range.example);
    trail_begin_edit(lua);
    edit_set_range(program, key, &range);
    return 0;
}

static int graph_symbols(lua_State *lua) {
    GPtrArray *keys = script_hold(lua, ranges_keys(graph_ranges(check_graph(lua, 1))),
                                  (GDestroyNotify)g_ptr_array_unref);
    return push_syms(lua, (int)keys->len, (const Sym *)keys->pdata);
}

static void add_size_class(lua_State *lua) {
    static Operation operations[] = {{"__add", sym_add}, {"__sub", sym_sub},
                                     {"__mul", sym_mul}, {"__idiv", sym_floor_div},
                                     {"__mod", sym_mod}, {"__pow", sym_pow}};
    static const luaL_Reg events[] = {{"__unm", negate},
                                      {"__div", divide},
                                      {"__lt", is_less},
                                      {"__le", is_at_most},
                                      {"__concat", push_concatenation},
                                      {"__tostring", size_to_string},
                                      {NULL, NULL}};
    luaL_newmetatable(lua, sym_class);
    luaL_setfuncs(lua, events, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        lua_pushlightuserdata(lua, &operations[i]);
        lua_pushcclosure(lua, apply_operation, 1);
        lua_setfield(lua, -2, operations[i].name);
    }
    lua_pushstring(lua, sym_class);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 1);
}

void bind_sym(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"size", make_size}, {"min", minimum}, {"max", maximum}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"decide", graph_decide},
                                       {"range", graph_range},
                                       {"example", graph_example},
                                       {"set_range", graph_set_range},
                                       {NULL, NULL}};
    lua_newtable(lua);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &cache_key);
    add_size_class(lua);
    script_add_functions(lua, functions);
    class_add_methods(lua, CLASS_GRAPH, methods);
    class_add_getters(lua, CLASS_GRAPH,
                      (const luaL_Reg[]){{"symbols", graph_symbols}, {NULL, NULL}});
}
