#include "cli/cli.h"
#include "cli/json.h"
#include "cli/table.h"
#include "pass/registry.h"

static void json_default(const PassOption *option) {
    const char *text = option->default_text;
    if (text && option->type == OPTION_BOOL)
        json_bool(option->name, g_str_equal(text, "true"));
    else if (text && option->type == OPTION_INT)
        json_int(option->name, g_ascii_strtoll(text, NULL, 10));
    else if (text && option->type == OPTION_FLOAT)
        json_double(option->name, g_ascii_strtod(text, NULL));
    else
        json_string(option->name, text);
}

static void json_pass(const Pass *pass) {
    json_begin_object(NULL);
    json_string("name", pass->name);
    json_string("summary", pass->summary);
    json_begin_object("options");
    for (const PassOption *option = pass->options; option && option->name; option++)
        json_default(option);
    json_end_object();
    json_begin_object("option_details");
    for (const PassOption *option = pass->options; option && option->name; option++) {
        json_begin_object(option->name);
        json_string("type", option_type_name(option->type));
        json_string("help", option->help);
        json_bool("required", option->required);
        json_end_object();
    }
    json_end_object();
    json_begin_array("passes");
    for (const char *const *stage = pass->stages; stage && *stage; stage++)
        json_string(NULL, *stage);
    json_end_array();
    json_bool("on_pte", pass->data || pass->reach != REACH_UNLOWERED);
    json_string("file", pass->file);
    json_end_object();
}

static void print_pass(const Pass *pass) {
    g_autoptr(Table) table = table_new(2);
    for (const PassOption *option = pass->options; option && option->name; option++) {
        g_autofree char *type = g_ascii_strup(option_type_name(option->type), -1);
        g_autofree char *usage = g_strconcat(
            option->name, "=", option->default_text ? option->default_text : type, NULL);
        table_add(table, usage);
        table_add(table, option->help);
    }
    cli_line("%s%s", pass->name, pass->file ? " (Lua)" : "");
    cli_line("    %s", pass->summary ? pass->summary : "");
    table_print(table, "      ", NULL);
}

static ExitStatus run(G_GNUC_UNUSED char **operands, bool json, G_GNUC_UNUSED GError **error) {
    g_autoptr(GPtrArray) passes = pass_list();
    if (json)
        json_begin_array(NULL);
    for (guint i = 0; i < passes->len; i++)
        (json ? json_pass : print_pass)(passes->pdata[i]);
    if (json)
        json_end_array();
    return EXIT_FINE;
}

const Subcommand passes_subcommand = {
    .name = "passes",
    .operands = "",
    .summary = "List every pass, built in or Lua, with its options",
    .examples = "dimscope passes\n"
                "dimscope passes --plugin my-passes/ --json",
    .takes_json = true,
    .uses_scripts = true,
    .run = run,
};
