#include "check/check.h"
#include "command/command.h"
#include "command/families/families.h"
#include "target/target.h"

static bool run_check(const Invocation *call, GError **error) {
    g_autoptr(GPtrArray) findings = check_run_with_inputs(call->session->model, call->argv, error);
    if (!findings)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) groups = findings_group(findings);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        const Finding *finding = group->pdata[0];
        g_autofree char *place = finding_place(finding), *target = finding_target(finding);
        g_autofree char *others = group->len > 1 ? findings_other_places(group) : NULL;
        g_string_append_printf(text, "%s: %s at %s [%s]: %s%s%s\n",
                               severity_name(finding->severity), finding->rule, place, target,
                               finding->message, others ? " " : "", others ? others : "");
    }
    g_autofree char *summary = check_summary(findings);
    session_say(call->session, "%s%s", text->str, summary);
    return true;
}

static bool list_rules(const Invocation *call) {
    g_autoptr(GPtrArray) rules = rule_list();
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < rules->len; i++) {
        g_autofree char *line = rule_describe(rules->pdata[i]);
        g_string_append_printf(text, "%s%s", i ? "\n" : "", line);
    }
    session_say(call->session, "%s", text->str);
    return true;
}

static bool run_rule(const Invocation *call, GError **error) {
    if (call->argc == 0)
        return list_rules(call);
    bool on = call->argc == 2 && g_ascii_strcasecmp(call->argv[1], "on") == 0;
    if (!on && (call->argc != 2 || g_ascii_strcasecmp(call->argv[1], "off") != 0))
        return fail(error, "say on or off: `:rule %s off`", call->argv[0]);
    if (!rule_set_enabled(call->argv[0], on, error))
        return false;
    session_say(call->session, "%s is %s", call->argv[0], on ? "on" : "off");
    return true;
}

static bool run_target(const Invocation *call, GError **error) {
    if (call->argc && !target_choose(call->argv, call->session->model, error))
        return false;
    Target target = target_of(call->session->selected->graph->program);
    g_autofree char *name = target_name(&target);
    session_say(call->session, "The target is %s", name);
    return true;
}

void check_commands_register(void) {
    static const Command commands[] = {
        {.name = "check",
         .usage = "[NAME=SIZES[/STRIDES]]...",
         .summary = "List what will fail on the device or waste work",
         .run = run_check,
         .max_args = -1,
         .complete = {COMPLETE_NAME, COMPLETE_NAME, COMPLETE_NAME}},
        {.name = "rule",
         .usage = "[RULE on|off]",
         .summary = "Switch a rule of the check on or off, or list the rules",
         .run = run_rule,
         .max_args = 2,
         .complete = {COMPLETE_RULE}},
        {.name = "target",
         .usage = "[RUNTIME] [BACKEND]",
         .summary = "Choose what findings and passes are for, or say what that is",
         .run = run_target,
         .max_args = 2,
         .complete = {COMPLETE_TARGET, COMPLETE_TARGET}},
    };
    command_register(commands, G_N_ELEMENTS(commands));
}
