/* Rules for `check` written in Lua. */
#include "script/bindings.h"
#include "script/extension.h"
#include "script/handle.h"
#include "script/runtime.h"
#include "script/sharing.h"

static Severity check_severity(lua_State *lua) {
    const char *name = script_text_field(lua, 1, "severity");
    if (!name)
        return SEVERITY_WARNING;
    for (Severity severity = SEVERITY_NOTE; severity <= SEVERITY_ERROR; severity++)
        if (g_str_equal(name, severity_name(severity)))
            return severity;
    script_error(lua, "a severity is error, warning or note, not '%s'", name);
}

static Value *value_field(lua_State *lua, const char *name) {
    return lua_getfield(lua, 1, name) == LUA_TNIL ? NULL : check_value(lua, -1);
}

static int report(lua_State *lua) {
    const Frame *frame = script_frame();
    if (!frame || !frame->check)
        script_error(lua, "only a rule that is running can report a finding");
    script_check_fields(lua, 1,
                        (const char *const[]){"severity", "message", "node", "tensor", "origin",
                                              "fix", "fix_pass", NULL});
    const char *message = script_text_field(lua, 1, "message");
    const char *fix = script_text_field(lua, 1, "fix");
    const char *fix_pass = script_text_field(lua, 1, "fix_pass");
    if (!message)
        script_error(lua, "a finding needs a 'message'");
    Value *tensor = value_field(lua, "tensor"), *origin = value_field(lua, "origin");
    Node *node = tensor ? tensor->producer : NULL;
    if (lua_getfield(lua, 1, "node") != LUA_TNIL)
        node = check_node(lua, -1);
    script_charge(lua, sizeof(Finding) + strlen(message));
    Finding *finding = check_report(frame->check, check_severity(lua), node, tensor, "%s", message);
    finding->origin = origin;
    finding->fix = g_strdup(fix);
    finding->fix_pass = g_strdup(fix_pass);
    return 0;
}

static int call_rule(lua_State *lua) {
    const Frame *frame = script_frame();
    extension_push_function(lua, check_current_rule(frame->check));
    push_graph(lua, frame->graph);
    lua_pushcfunction(lua, report);
    lua_call(lua, 2, 0);
    return 0;
}

static bool run_script_rule(CheckContext *context, Graph *graph, GError **error) {
    g_autoptr(GHashTable) aliases = sharing_new();
    Frame frame = {.file = check_current_rule(context)->file,
                   .graph = graph,
                   .check = context,
                   .aliases = aliases};
    if (!script_call(&frame, call_rule, NULL, error)) {
        output_attach(error);
        return false;
    }
    g_auto(GStrv) lines = output_take();
    for (char **line = lines; *line; line++)
        check_report(context, SEVERITY_NOTE, NULL, NULL, "printed: %s", *line);
    return true;
}

static void unregister_rule(const void *rule) {
    rule_unregister(rule);
}

/* register_rule({name, summary, file}, check), all checked by the library. */
static int register_rule(lua_State *lua) {
    Rule *rule = extension_new(lua, sizeof(Rule), 2);
    *rule = (Rule){.name = script_text_field(lua, 1, "name"),
                   .summary = script_text_field(lua, 1, "summary"),
                   .file = script_text_field(lua, 1, "file"),
                   .run = run_script_rule};
    GError *error = NULL;
    extension_make_room(rule->name, unregister_rule);
    if (!rule_register(rule, &error))
        script_raise(lua, error);
    extension_registered(rule, rule->name, unregister_rule);
    return 0;
}

void bind_rule(lua_State *lua) {
    script_add_functions(lua, (const luaL_Reg[]){{"register_rule", register_rule}, {NULL, NULL}});
}
