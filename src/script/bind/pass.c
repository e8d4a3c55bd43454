/* Passes written in Lua, and what the runner offers them. */
#include "pass/registry.h"
#include "pass/runner.h"
#include "script/bindings.h"
#include "script/extension.h"
#include "script/handle.h"
#include "script/runtime.h"
#include "script/sharing.h"
#include "script/trail.h"

typedef struct {
    Pass pass;
    PassOption options[];
} ScriptPass;

/* The runner drops a note that repeats, so a line that is printed again gets a number. */
static void note_printed(PassContext *context) {
    g_auto(GStrv) lines = output_take();
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines; *line; line++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, *line)) + 1;
        g_hash_table_insert(counts, *line, GUINT_TO_POINTER(count));
        if (count == 1)
            pass_note(context, "%s", *line);
        else
            pass_note(context, "%s (%u)", *line, count);
    }
}

static void push_option(lua_State *lua, const PassOptions *options, const PassOption *option) {
    if (!option_is_set(options, option->name))
        lua_pushnil(lua);
    else if (option->type == OPTION_BOOL)
        lua_pushboolean(lua, option_bool(options, option->name));
    else if (option->type == OPTION_INT)
        lua_pushinteger(lua, option_int(options, option->name));
    else if (option->type == OPTION_FLOAT)
        lua_pushnumber(lua, option_float(options, option->name));
    else
        lua_pushstring(lua, option_text(options, option->name));
}

static int call_pass(lua_State *lua) {
    const Frame *frame = script_frame();
    const Pass *pass = pass_current(frame->pass);
    extension_push_function(lua, pass);
    push_graph(lua, frame->graph);
    lua_newtable(lua);
    for (const PassOption *option = pass->options; option->name; option++) {
        push_option(lua, pass_options(frame->pass), option);
        lua_setfield(lua, -2, option->name);
    }
    lua_call(lua, 2, 0);
    return 0;
}

static bool run_script_pass(PassContext *context, Graph *graph, GError **error) {
    Frame frame = {.file = pass_current(context)->file, .graph = graph, .pass = context};
    if (!extension_run_editing(&frame, call_pass, NULL, error)) {
        output_attach(error);
        return false;
    }
    note_printed(context);
    return true;
}

static PassOption check_option(lua_State *lua, int index) {
    PassOption option = {.name = script_text_field(lua, index, "name"),
                         .default_text = script_text_field(lua, index, "default"),
                         .help = script_text_field(lua, index, "help")};
    const char *type = script_text_field(lua, index, "type");
    while (option.type < OPTION_PATH && g_strcmp0(type, option_type_name(option.type)) != 0)
        option.type++;
    lua_getfield(lua, index, "required");
    option.required = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return option;
}

/* new_pass({name, summary, file}, visit, options, run, cleanup), all checked by the library. */
static int new_pass(lua_State *lua) {
    static const char *const visits[] = {
        [VISIT_EVERY_GRAPH] = "graphs", [VISIT_PROGRAMS] = "programs", [VISIT_ONCE] = "once", NULL};
    size_t count = lua_rawlen(lua, 3);
    bool is_cleanup = lua_toboolean(lua, 5);
    ScriptPass *made = extension_new(lua, sizeof(ScriptPass) + (count + 1) * sizeof(PassOption), 4);
    made->pass = (Pass){.name = script_text_field(lua, 1, "name"),
                        .summary = script_text_field(lua, 1, "summary"),
                        .file = script_text_field(lua, 1, "file"),
                        .visit = (PassVisit)luaL_checkoption(lua, 2, NULL, visits),
                        .is_cleanup = is_cleanup,
                        .options = made->options,
                        .run = run_script_pass,
                        .data = made};
    for (size_t i = 0; i < count; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, 3, (lua_Integer)i + 1);
        made->options[i] = check_option(lua, -1);
    }
    lua_pushlightuserdata(lua, made);
    return 1;
}

static void unregister_pass(const void *pass) {
    pass_unregister(pass);
}

static int register_pass(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TLIGHTUSERDATA);
    const Pass *pass = lua_touserdata(lua, 1);
    GError *error = NULL;
    extension_make_room(pass->name, unregister_pass);
    if (!pass_register(pass, &error))
        script_raise(lua, error);
    extension_registered(pass, pass->name, unregister_pass);
    return 0;
}

/* Outside a pass it answers false, and the library prints the text. */
static int note(lua_State *lua) {
    const char *text = luaL_checkstring(lua, 1);
    const Frame *frame = script_frame();
    if (!frame || !frame->pass || frame->session)
        return push_boolean(lua, false);
    script_charge(lua, strlen(text));
    pass_note(frame->pass, "%s", text);
    return push_boolean(lua, true);
}

/* Takes the function at index 3 of the thread that called graph:rewrite. */
static int call_rewrite(lua_State *lua) {
    lua_State *caller = lua_touserdata(lua, 1);
    lua_pushvalue(caller, 3);
    lua_xmove(caller, lua, 1);
    push_node(lua, script_frame()->site);
    lua_call(lua, 1, 0);
    return 0;
}

static bool run_rewrite(G_GNUC_UNUSED PassContext *context, Node *site, void *caller,
                        GError **error) {
    Frame frame = *script_frame();
    frame.site = site;
    guint mark = journal_pending(site->graph->model)->len;
    return script_call(&frame, call_rewrite, caller, error) &&
           trail_verify(&frame, mark, false, error);
}

static int rewrite(lua_State *lua) {
    check_graph(lua, 1);
    Node *site = check_node(lua, 2);
    luaL_checktype(lua, 3, LUA_TFUNCTION);
    trail_begin_edit(lua);
    const Frame *frame = script_frame();
    if (frame->site) {
        guint mark = journal_pending(site->graph->model)->len;
        lua_settop(lua, 3);
        lua_pushvalue(lua, 2);
        lua_call(lua, 1, 0);
        return push_boolean(lua, journal_pending(site->graph->model)->len > mark);
    }
    bool stands = lua_isnoneornil(lua, 4)
                      ? pass_rewrite(frame->pass, site, run_rewrite, lua)
                      : sharing_rewrite(check_value(lua, 4), site, run_rewrite, lua);
    if (pass_failure(frame->pass))
        script_raise(lua, g_error_copy(pass_failure(frame->pass)));
    return push_boolean(lua, stands);
}

static void set_count(lua_State *lua, const char *key, guint count) {
    lua_pushinteger(lua, count);
    lua_setfield(lua, -2, key);
}

static int run_pass(lua_State *lua) {
    const char *spec = luaL_checkstring(lua, 1);
    trail_begin_edit(lua);
    trail_settle(lua, NULL);
    GError *error = NULL;
    PassResult *result = pass_run(script_graph(lua)->model, spec, &error);
    sharing_forget();
    if (!result)
        script_raise(lua, error);
    script_hold(lua, result, (GDestroyNotify)pass_result_free);
    lua_newtable(lua);
    lua_pushboolean(lua, result->changed);
    lua_setfield(lua, -2, "changed");
    set_count(lua, "added", result->added);
    set_count(lua, "removed", result->removed);
    set_count(lua, "modified", result->modified);
    lua_newtable(lua);
    for (guint i = 0; i < result->notes->len; i++) {
        lua_pushstring(lua, result->notes->pdata[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "notes");
    return 1;
}

void bind_pass(lua_State *lua) {
    static const luaL_Reg functions[] = {{"new_pass", new_pass},
                                         {"register_pass", register_pass},
                                         {"note", note},
                                         {"run_pass", run_pass},
                                         {NULL, NULL}};
    script_add_functions(lua, functions);
    class_add_methods(lua, CLASS_GRAPH, (const luaL_Reg[]){{"rewrite", rewrite}, {NULL, NULL}});
}
