/* Commands and keys from Lua. A command is one undoable step, and the command lines that it asks
 * for run once that step is over: `:undo` could not run inside it. */
#include "command/command.h"
#include "command/keymap.h"
#include "command/words.h"
#include "pass/runner.h"
#include "script/bindings.h"
#include "script/extension.h"
#include "script/handle.h"
#include "script/runtime.h"

enum { MAX_QUEUE_DEPTH = 16 };

static GQueue queued = G_QUEUE_INIT;

typedef struct {
    const Invocation *call;
    Graph *graph;
    bool used_selection;
    char *text; /* what replays it after the command's name */
} CommandRun;

/* A raw command's function takes the text, and may return another to replay it by. */
static int call_command(lua_State *lua) {
    CommandRun *run = lua_touserdata(lua, 1);
    const Invocation *call = run->call;
    extension_push_function(lua, call->command);
    lua_pushstring(lua, call->text);
    lua_newtable(lua);
    for (int i = 0; !call->command->raw && i < call->argc; i++) {
        lua_pushstring(lua, call->argv[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_call(lua, 2, 1);
    run->text = g_strdup(lua_isstring(lua, -1) ? lua_tostring(lua, -1) : call->text);
    return 0;
}

static bool run_as_pass(PassContext *context, G_GNUC_UNUSED Graph *graph, GError **error) {
    CommandRun *run = pass_current(context)->data;
    Frame frame = {.file = run->call->command->name,
                   .graph = run->graph,
                   .pass = context,
                   .session = run->call->session,
                   .used_selection = &run->used_selection};
    return extension_run_editing(&frame, call_command, run, error);
}

/* The lines that it queued become steps of their own, so with `!` a replay leaves them out. */
static char *replay_text(const CommandRun *run, const char *selection) {
    bool placed = run->used_selection || run->graph != model_program(run->graph->model, 0)->graph;
    g_autofree char *place = placed ? g_strdup_printf("goto %s\n", selection) : g_strdup("");
    return g_strdup_printf("%s%s%s%s%s", place, run->call->command->name, queued.length ? "!" : "",
                           *run->text ? " " : "", run->text);
}

static bool run_step(CommandRun *run, GPtrArray *said, GError **error) {
    Session *session = run->call->session;
    const Pass pass = {
        .name = run->call->command->name, .visit = VISIT_ONCE, .run = run_as_pass, .data = run};
    g_autofree char *selection = words_name_node(session->selected, NULL);
    g_autoptr(PassResult) result = pass_run_unlisted(session->model, &pass, pass.name, error);
    if (!result)
        return false;
    if (result->step) {
        g_free(result->step->command);
        result->step->command = replay_text(run, selection);
    }
    for (guint i = 0; i < result->notes->len; i++)
        g_ptr_array_add(said, g_strdup(result->notes->pdata[i]));
    return true;
}

static void say_all(Session *session, GPtrArray *notes) {
    g_auto(GStrv) printed = output_take();
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **line = printed; *line; line++)
        g_string_append_printf(text, "%s\n", *line);
    for (guint i = 0; i < notes->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)notes->pdata[i]);
    if (text->len)
        session_say(session, "%s", g_string_truncate(text, text->len - 1)->str);
}

static bool run_script_command(const Invocation *call, GError **error) {
    CommandRun run = {.call = call, .graph = call->session->selected->graph};
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    /* With no screen, nobody has run what init.lua asked for, and this is no time to. */
    extension_run_queued(NULL, NULL);
    bool ok = run_step(&run, notes, error);
    g_free(run.text);
    if (ok)
        say_all(call->session, notes);
    else
        output_attach(error);
    session_repair_selection(call->session);
    return extension_run_queued(ok && !call->force ? call->session : NULL, error) && ok;
}

bool extension_run_queued(Session *session, GError **error) {
    static int depth;
    GQueue lines = queued;
    g_queue_init(&queued);
    bool ok = !session || depth < MAX_QUEUE_DEPTH ||
              fail(error, "commands run each other more than %d deep", MAX_QUEUE_DEPTH);
    depth++;
    for (const GList *link = lines.head; session && ok && link; link = link->next)
        ok = command_run(session, link->data, error);
    depth--;
    g_queue_clear_full(&lines, g_free);
    return ok;
}

static int queue_line(lua_State *lua) {
    const char *line = luaL_checkstring(lua, 1);
    const Frame *frame = script_frame();
    if (!frame || (frame->graph && !frame->session))
        script_error(lua, "a pass or a rule cannot run commands; a pass can use graph:run_pass");
    script_charge(lua, strlen(line) + sizeof(GList));
    g_queue_push_tail(&queued, g_strdup(line));
    return 0;
}

static int current_graph(lua_State *lua) {
    return push_graph(lua, script_graph(lua));
}

static int selected_node(lua_State *lua) {
    const Frame *frame = script_frame();
    if (!frame || !frame->session)
        return push_text(lua, NULL);
    *frame->used_selection = true;
    return push_node(lua, frame->session->selected);
}

static void unregister_command(const void *command) {
    command_unregister(command);
}

/* register_command({name, summary, usage, complete, raw}, run), all checked by the library. */
static int register_command(lua_State *lua) {
    static const char *const completions[] = {
        [COMPLETE_NOTHING] = "nothing",   [COMPLETE_PASS] = "pass",
        [COMPLETE_NAME] = "name",         [COMPLETE_PATH] = "path",
        [COMPLETE_ARGUMENT] = "argument", [COMPLETE_OPERATOR] = "operator",
        [COMPLETE_RULE] = "rule",         [COMPLETE_COMMAND] = "command",
        [COMPLETE_MODULE] = "module",     NULL};
    Command *command = extension_new(lua, sizeof(Command), 2);
    lua_getfield(lua, 1, "complete");
    Completion completion = (Completion)luaL_checkoption(lua, -1, "nothing", completions);
    lua_getfield(lua, 1, "raw");
    *command = (Command){.name = script_text_field(lua, 1, "name"),
                         .summary = script_text_field(lua, 1, "summary"),
                         .usage = script_text_field(lua, 1, "usage"),
                         .run = run_script_command,
                         .max_args = -1,
                         .raw = lua_toboolean(lua, -1),
                         .complete = {completion, completion, completion}};
    extension_make_room(command->name, unregister_command);
    command_register(command, 1);
    extension_registered(command, command->name, unregister_command);
    return 0;
}

static int bind_key(lua_State *lua) {
    const char *view = luaL_checkstring(lua, 1), *key = luaL_checkstring(lua, 2);
    GError *error = NULL;
    if (!keymap_bind(view, key, luaL_optstring(lua, 3, NULL), &error))
        script_raise(lua, error);
    return 0;
}

void bind_command(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"register_command", register_command},
        {"bind", bind_key},
        {"run", queue_line},
        {"graph", current_graph},
        {"selected", selected_node},
        {NULL, NULL},
    };
    script_add_functions(lua, functions);
}
