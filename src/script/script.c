/* Finds and loads the library, the plugins and the user's configuration. */
#include "script/script.h"

#include "base/file.h"
#include "base/printable.h"
#include "command/command.h"
#include "command/keymap.h"
#include "pass/registry.h"
#include "script/extension.h"
#include "script/runtime.h"

static struct {
    char *data_dir;
    char *config_dir; /* NULL to leave it alone */
    GStrv plugins;
} places;

static int open_library(lua_State *lua) {
    lua_getglobal(lua, "package");
    /* Lua's own search starts in the working folder, where a model's stray files may lie. */
    lua_pushfstring(lua, "%s/lua/?.lua;%s/lua/?/init.lua", places.data_dir, places.data_dir);
    if (places.config_dir) {
        lua_pushfstring(lua, ";%s/lua/?.lua", places.config_dir);
        lua_concat(lua, 2);
    }
    lua_setfield(lua, -2, "path");
    lua_pushliteral(lua, "");
    lua_setfield(lua, -2, "cpath");
    lua_getglobal(lua, "require");
    lua_pushliteral(lua, "dimscope");
    lua_call(lua, 1, 1);
    lua_setglobal(lua, "dimscope");
    return 0;
}

/* A call of one function of lua/dimscope/loader.lua. */
typedef struct {
    const char *function, *path;
    const void *result;
} Load;

static int call_loader(lua_State *lua) {
    Load *load = lua_touserdata(lua, 1);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_getfield(lua, -1, "dimscope.loader");
    lua_getfield(lua, -1, load->function);
    lua_pushstring(lua, load->path);
    lua_call(lua, 1, 1);
    load->result = lua_touserdata(lua, -1);
    return 0;
}

/* With `strict`, a failure goes there and not into `problems`. */
static bool report(GError *failure, GPtrArray *problems, GError **strict) {
    if (failure && !strict)
        g_ptr_array_add(problems, g_strdup(failure->message));
    return !failure || !strict || fail(strict, "%s", failure->message);
}

static bool load_file(const char *function, const char *path, GPtrArray *problems,
                      GError **strict) {
    g_autoptr(GError) error = NULL;
    script_call(&(Frame){.file = path}, call_loader, &(Load){function, path}, &error);
    g_auto(GStrv) printed = output_take();
    for (char **line = printed; *line; line++)
        g_ptr_array_add(problems, g_strdup_printf("%s: %s", path, *line));
    return report(error, problems, strict);
}

static const Pass *load_pass_file(const char *path, GError **error) {
    Load load = {"pass_file", path};
    if (script_call(&(Frame){.file = path}, call_loader, &load, error))
        return load.result;
    output_attach(error);
    return NULL;
}

static bool load_folder(const char *folder, GPtrArray *problems, GError **strict) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) dir = g_dir_open(folder, 0, &error);
    if (!dir)
        return error->code == G_FILE_ERROR_NOENT || error->code == G_FILE_ERROR_NOTDIR ||
               report(error, problems, strict);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = g_dir_read_name(dir); name; name = g_dir_read_name(dir))
        if (*name != '.' && file_has_ending(name, ".lua"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_strings);
    for (guint i = 0; i < paths->len; i++)
        if (!load_file("plugin", paths->pdata[i], problems, strict))
            return false;
    return paths->len > 0 || !strict ||
           fail(strict, "%s: this folder holds no .lua file to load", folder);
}

static bool load_plugins(GPtrArray *problems, GError **strict) {
    g_autofree char *installed = g_build_filename(places.data_dir, "plugins", NULL);
    load_folder(installed, problems, NULL);
    if (places.config_dir) {
        g_autofree char *own = g_build_filename(places.config_dir, "plugins", NULL);
        load_folder(own, problems, NULL);
    }
    for (char **path = places.plugins; path && *path; path++)
        if (g_file_test(*path, G_FILE_TEST_IS_DIR) ? !load_folder(*path, problems, strict)
                                                   : !load_file("plugin", *path, problems, strict))
            return false;
    return true;
}

static bool load_all(GPtrArray *problems, bool strict, GError **error) {
    g_autofree char *library = g_build_filename(places.data_dir, "lua", NULL);
    g_autofree char *keys = g_build_filename(library, "keys.lua", NULL);
    runtime_open(library);
    if (!script_call(&(Frame){.file = library}, open_library, NULL, NULL))
        return fail(error, "%s: dimscope's Lua library is missing or damaged; install it again",
                    library);
    load_file("config", keys, problems, NULL);
    if (!load_plugins(problems, strict ? error : NULL))
        return false;
    g_autofree char *init =
        places.config_dir ? g_build_filename(places.config_dir, "init.lua", NULL) : NULL;
    if (init && g_file_test(init, G_FILE_TEST_EXISTS))
        load_file("config", init, problems, NULL);
    return true;
}

static void unload_all(void) {
    extension_run_queued(NULL, NULL);
    extensions_unregister();
    keymap_clear();
    runtime_close();
    g_strfreev(output_take());
}

static bool reload(const Invocation *call, GError **error) {
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    unload_all();
    if (!load_all(problems, false, error))
        return false;
    g_ptr_array_add(problems, g_strdup("reloaded the plugins and the configuration"));
    g_ptr_array_add(problems, NULL);
    g_autofree char *text = g_strjoinv("\n", (char **)problems->pdata);
    session_say(call->session, "%s", text);
    return script_run_queued(call->session, error);
}

static const Command reload_command = {
    .name = "reload", .usage = "", .summary = "Load the plugins and init.lua again", .run = reload};

bool script_start(const ScriptSetup *setup, GPtrArray *problems, GError **error) {
    /* A relative folder would be the working folder's, which nobody asked to trust. */
    const char *config = g_get_user_config_dir();
    if (!setup->skip_config && g_path_is_absolute(config))
        places.config_dir = g_build_filename(config, "dimscope", NULL);
    places.data_dir = g_canonicalize_filename(setup->data_dir, NULL);
    places.plugins = g_strdupv((char **)setup->plugins);
    command_register(&reload_command, 1);
    pass_set_file_loader(load_pass_file);
    return load_all(problems, true, error);
}

bool script_run_queued(Session *session, GError **error) {
    return extension_run_queued(session, error);
}

void script_stop(void) {
    if (!places.data_dir)
        return;
    unload_all();
    extensions_free();
    pass_set_file_loader(NULL);
    command_unregister(&reload_command);
    g_clear_pointer(&places.data_dir, g_free);
    g_clear_pointer(&places.config_dir, g_free);
    g_clear_pointer(&places.plugins, g_strfreev);
}
