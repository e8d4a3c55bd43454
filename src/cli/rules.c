#include "check/check.h"
#include "cli/cli.h"
#include "cli/json.h"

static void print_json(const GPtrArray *rules) {
    json_begin_array(NULL);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        json_begin_object(NULL);
        json_string("name", rule->name);
        json_string("summary", rule->summary);
        json_bool("enabled", rule_is_enabled(rule));
        json_string("file", rule->file);
        json_end_object();
    }
    json_end_array();
}

static ExitStatus run(G_GNUC_UNUSED char **operands, bool json, G_GNUC_UNUSED GError **error) {
    g_autoptr(GPtrArray) rules = rule_list();
    if (json)
        print_json(rules);
    for (guint i = 0; !json && i < rules->len; i++) {
        g_autofree char *line = rule_describe(rules->pdata[i]);
        cli_line("%s", line);
    }
    return EXIT_FINE;
}

const Subcommand rules_subcommand = {
    .name = "rules",
    .operands = "",
    .summary = "List the rules of `check`, built in or Lua",
    .examples = "dimscope rules",
    .takes_json = true,
    .uses_scripts = true,
    .run = run,
};
