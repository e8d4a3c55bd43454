#include "script/runtime.h"

#include "base/intern.h"
#include "base/progress.h"
#include "script/bindings.h"

#include "script/handle.h"
#include <lualib.h>
#include <stdlib.h>

#define MEMORY_CAP (UINT64_C(1) << 30)
enum { HOOK_PERIOD = 1000, MAX_CALL_DEPTH = 24, MAX_LEVELS_SEARCHED = 40 };

static const char out_of_memory[] = "out of memory: scripts may use at most 1 GiB";
static const char declined_class[] = "dimscope.declined", box_class[] = "dimscope.box";

static struct {
    lua_State *main; /* runs nothing: it anchors one thread for each call */
    char *library;
    Frame *frame;
    int depth;
    bool capped; /* only while a failed allocation has a protected call to land in */
    uint64_t in_lua, outside;
} runtime;

static void *allocate(G_GNUC_UNUSED void *data, void *block, size_t old_size, size_t size) {
    if (!block)
        old_size = 0;
    if (size == 0) {
        free(block);
        runtime.in_lua -= old_size;
        return NULL;
    }
    if (runtime.capped && size > old_size &&
        runtime.in_lua + runtime.outside + (size - old_size) > MEMORY_CAP)
        return NULL;
    block = realloc(block, size);
    if (block)
        runtime.in_lua += size - old_size;
    return block;
}

void script_charge(lua_State *lua, uint64_t bytes) {
    if (bytes > MEMORY_CAP - runtime.outside)
        script_error(lua, "%s", out_of_memory);
    runtime.outside += bytes;
}

/* After Ctrl-C it fires at every instruction, so that a loop around pcall cannot swallow it. */
static void watch(lua_State *lua, G_GNUC_UNUSED lua_Debug *record) {
    bool going_on = progress_report("running Lua", 0, 0, NULL);
    lua_sethook(lua, watch, LUA_MASKCOUNT, going_on ? HOOK_PERIOD : 1);
    if (!going_on)
        script_error(lua, "interrupted");
}

Frame *script_frame(void) {
    return runtime.frame;
}

Graph *script_graph(lua_State *lua) {
    if (!runtime.frame || !runtime.frame->graph)
        script_error(lua, "no model is open here: use it in a pass, a rule or a command");
    return runtime.frame->graph;
}

typedef struct {
    void *resource;
    GDestroyNotify destroy;
} Box;

static int empty_box(lua_State *lua) {
    Box *box = lua_touserdata(lua, 1);
    if (box->resource)
        box->destroy(g_steal_pointer(&box->resource));
    return 0;
}

void *script_hold(lua_State *lua, void *resource, GDestroyNotify destroy) {
    runtime.capped = false;
    *(Box *)lua_newuserdatauv(lua, sizeof(Box), 0) = (Box){resource, destroy};
    luaL_setmetatable(lua, box_class);
    runtime.capped = true;
    return resource;
}

int script_push_owned(lua_State *lua, char *text) {
    runtime.capped = false;
    lua_pushstring(lua, text);
    runtime.capped = true;
    g_free(text);
    return 1;
}

static G_NORETURN void raise_top(lua_State *lua) {
    lua_error(lua);
    g_assert_not_reached();
}

void script_error(lua_State *lua, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *message = g_strdup_vprintf(format, args);
    va_end(args);
    script_push_owned(lua, message);
    raise_top(lua);
}

static int decline_rewrite(lua_State *lua) {
    luaL_checkstring(lua, -1);
    lua_createtable(lua, 0, 1);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, "reason");
    luaL_setmetatable(lua, declined_class);
    raise_top(lua);
}

static int push_reason(lua_State *lua) {
    lua_getfield(lua, 1, "reason");
    return 1;
}

void script_raise(lua_State *lua, GError *error) {
    bool declined = error->code == ERROR_DECLINED;
    char *message = g_strdup(error->message);
    g_error_free(error);
    script_push_owned(lua, message);
    if (declined)
        decline_rewrite(lua);
    raise_top(lua);
}

static bool read_level(lua_State *lua, int level, lua_Debug *record) {
    return level < MAX_LEVELS_SEARCHED && lua_getstack(lua, level, record) &&
           lua_getinfo(lua, "Sl", record);
}

static Place place_from(lua_State *lua, int level) {
    for (lua_Debug record; read_level(lua, level, &record); level++) {
        bool named = *record.source == '@' || *record.source == '=';
        if (record.currentline > 0 &&
            !(named && g_str_has_prefix(record.source + 1, runtime.library)))
            return (Place){intern_text(named ? record.source + 1 : record.short_src),
                           record.currentline};
    }
    return (Place){0};
}

Place script_place(lua_State *lua) {
    return place_from(lua, 0);
}

/* Lua's own position is cut short, or lies in the library; this puts the user's in its place. */
static char *locate(lua_State *thread, const Frame *frame, const char *message) {
    int level = 0;
    size_t length = 0;
    for (lua_Debug record; !length && read_level(thread, level, &record); level++) {
        g_autofree char *prefix = g_strdup_printf("%s:%d: ", record.short_src, record.currentline);
        length = g_str_has_prefix(message, prefix) ? strlen(prefix) : 0;
    }
    if (g_regex_match_simple("^(.*\\.(?i:lua)|:lua):\\d+[: ]", message + length, 0, 0))
        return g_strdup(message + length);
    Place place = place_from(thread, length ? level - 1 : 0);
    if (place.file)
        return g_strdup_printf("%s:%d: %s", place.file, place.line, message + length);
    /* The call around a rewrite still has the user's line to give. */
    if (frame->site)
        return g_strdup(message + length);
    return g_strdup_printf("%s: %s", frame->file, message + length);
}

static bool replace_by_reason(lua_State *thread) {
    if (!lua_istable(thread, -1) || !lua_getmetatable(thread, -1))
        return false;
    luaL_getmetatable(thread, declined_class);
    bool declined = lua_rawequal(thread, -1, -2);
    lua_pop(thread, 2);
    if (declined) {
        lua_pushliteral(thread, "reason");
        lua_rawget(thread, -2);
    }
    return declined;
}

static void describe_failure(lua_State *thread, const Frame *frame, int status, GError **error) {
    bool declined = lua_checkstack(thread, 3) && replace_by_reason(thread);
    const char *cause = lua_isstring(thread, -1) ? lua_tostring(thread, -1)
                                                 : "error() was given something other than text";
    ErrorCode code = ERROR_FAILED;
    if (progress_is_interrupted()) {
        code = ERROR_INTERRUPTED;
        cause = "interrupted";
    } else if (status == LUA_ERRMEM) {
        cause = out_of_memory;
    } else if (declined && frame->site) {
        decline(error, "%s", cause);
        return;
    }
    g_autofree char *message = locate(thread, frame, cause);
    g_set_error_literal(error, DIMSCOPE_ERROR, (int)code, message);
}

/* Calling through this keeps a stray coroutine.yield from leaving the thread. */
static int call_body(lua_State *lua) {
    lua_call(lua, 1, 0);
    return 0;
}

/* Unlike lua_pcall, a thread keeps its stack after any error, so running out of memory has a line
 * too. */
bool script_call(Frame *frame, lua_CFunction body, void *data, GError **error) {
    if (runtime.depth == MAX_CALL_DEPTH)
        return fail(error, "scripts call each other more than %d deep", MAX_CALL_DEPTH);
    bool was_capped = runtime.capped;
    Frame *outer = runtime.frame;
    runtime.capped = false;
    lua_checkstack(runtime.main, 1);
    lua_State *thread = lua_newthread(runtime.main);
    lua_sethook(thread, watch, LUA_MASKCOUNT, HOOK_PERIOD);
    lua_pushcfunction(thread, call_body);
    lua_pushcfunction(thread, body);
    lua_pushlightuserdata(thread, data);

    runtime.frame = frame;
    runtime.depth++;
    runtime.capped = true;
    int n_results, status = lua_resume(thread, NULL, 2, &n_results);
    runtime.capped = false;
    if (status != LUA_OK)
        describe_failure(thread, frame, status, error);
    /* An error does not unwind a thread, so its <close> variables are still open. They stay so
     * after an error in the hook, which leaves hooks off: nothing could interrupt their code. */
    if (status != LUA_OK && !progress_is_interrupted()) {
        runtime.capped = true;
        lua_resetthread(thread);
        runtime.capped = false;
    }
    runtime.frame = outer;
    if (--runtime.depth == 0)
        runtime.outside = 0;

    lua_pop(runtime.main, 1);
    if (status == LUA_ERRMEM)
        lua_gc(runtime.main, LUA_GCCOLLECT);
    runtime.capped = was_capped;
    return status == LUA_OK && progress_report("running Lua", 0, 0, error);
}

void script_add_functions(lua_State *lua, const luaL_Reg *functions) {
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    luaL_getsubtable(lua, -1, "dimscope.core");
    luaL_setfuncs(lua, functions, 0);
    lua_pop(lua, 2);
}

const char *script_text_field(lua_State *lua, int index, const char *name) {
    int type = lua_getfield(lua, index, name);
    if (type != LUA_TNIL && type != LUA_TSTRING)
        script_error(lua, "'%s' must be a string, not a %s", name, luaL_typename(lua, -1));
    const char *text = intern_text(lua_tostring(lua, -1));
    lua_pop(lua, 1);
    return text;
}

void script_check_fields(lua_State *lua, int index, const char *const *names) {
    luaL_checktype(lua, index, LUA_TTABLE);
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) == LUA_TSTRING && g_strv_contains(names, lua_tostring(lua, -2)))
            continue;
        const char *key = luaL_tolstring(lua, -2, NULL);
        script_push_owned(lua, g_strjoinv(", ", (char **)names));
        script_error(lua, "there is no field '%s' here (%s)", key, lua_tostring(lua, -1));
    }
}

static int is_interrupted(lua_State *lua) {
    lua_pushboolean(lua, progress_is_interrupted());
    return 1;
}

static void add_class(lua_State *lua, const char *name, const char *event, lua_CFunction handler) {
    luaL_newmetatable(lua, name);
    lua_pushcfunction(lua, handler);
    lua_setfield(lua, -2, event);
    lua_pop(lua, 1);
}

void runtime_open(const char *library) {
    static const luaL_Reg functions[] = {
        {"decline", decline_rewrite}, {"is_interrupted", is_interrupted}, {NULL, NULL}};
    lua_State *lua = runtime.main = lua_newstate(allocate, NULL);
    runtime.library = g_strconcat(library, G_DIR_SEPARATOR_S, NULL);
    luaL_openlibs(lua);
    add_class(lua, box_class, "__gc", empty_box);
    add_class(lua, declined_class, "__tostring", push_reason);
    script_add_functions(lua, functions);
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

void runtime_close(void) {
    g_clear_pointer(&runtime.main, lua_close);
    g_clear_pointer(&runtime.library, g_free);
}
