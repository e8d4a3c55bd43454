#include "cli/dispatch.h"

#include "cli/table.h"
#include "command/bridge/bridge.h"
#include "command/families/families.h"
#include "script/script.h"
#include "target/executorch/support.h"
#include "ui/ui.h"
#include <string.h>
#include <unistd.h>

extern const Subcommand view_subcommand, memory_subcommand, info_subcommand, tensors_subcommand,
    print_subcommand, check_subcommand, run_subcommand, dot_subcommand, diff_subcommand,
    compare_subcommand, lower_subcommand, cost_subcommand, partitions_subcommand,
    strides_subcommand, passes_subcommand, rules_subcommand;

static const Subcommand *const subcommands[] = {
    &info_subcommand,    &tensors_subcommand, &print_subcommand, &check_subcommand,
    &run_subcommand,     &dot_subcommand,     &diff_subcommand,  &compare_subcommand,
    &lower_subcommand,   &memory_subcommand,  &cost_subcommand,  &partitions_subcommand,
    &strides_subcommand, &passes_subcommand,  &rules_subcommand,
};

static gboolean wants_help, wants_version, wants_demo, wants_json, skip_config;
static char **plugins, **targets, **kernel_files[2];

static const GOptionEntry json_options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &wants_json, "Print JSON"},
    {NULL},
};

static const GOptionEntry target_options[] = {
    {"target", 0, 0, G_OPTION_ARG_STRING_ARRAY, &targets,
     "The runtime (executorch-1.5, executorch-1.6, onnxruntime) or the back end (xnnpack, "
     "cortex-m, tosa, ethos-u55, ethos-u85, vulkan); may be repeated",
     "NAME"},
    {"kernels", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &kernel_files[false],
     "The kernels that your build of ExecuTorch adds, or is limited to", "YAML"},
    {"without-kernels", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &kernel_files[true],
     "The kernels that it leaves out", "YAML"},
    {NULL},
};

static const GOptionEntry script_options[] = {
    {"plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &plugins, "Load a Lua file, or a folder of them",
     "PATH"},
    {"no-config", 0, 0, G_OPTION_ARG_NONE, &skip_config, "Skip init.lua and your own plugins"},
    {NULL},
};

static const GOptionEntry general_options[] = {
    {"demo", 0, 0, G_OPTION_ARG_NONE, &wants_demo, "Take the bundled demo model as FILE"},
    {"version", 0, 0, G_OPTION_ARG_NONE, &wants_version, "Print the version"},
    {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Print this help"},
    {NULL},
};

static void append_options(GArray *all, const GOptionEntry *entries, int flags) {
    for (; entries && entries->long_name; entries++) {
        GOptionEntry entry = *entries;
        entry.flags |= flags;
        g_array_append_val(all, entry);
    }
}

/* Where there is no use for the script options, they are still taken, so that one alias serves. */
static GArray *options_of(const Subcommand *subcommand) {
    GArray *all = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    append_options(all, subcommand->options, 0);
    append_options(all, subcommand->takes_json ? json_options : NULL, 0);
    append_options(all, target_options, subcommand->takes_target ? 0 : G_OPTION_FLAG_HIDDEN);
    append_options(all, script_options, subcommand->uses_scripts ? 0 : G_OPTION_FLAG_HIDDEN);
    append_options(all, general_options, 0);
    return all;
}

static void print_subcommands(void) {
    g_autoptr(Table) table = table_new(2);
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++) {
        table_add(table, subcommands[i]->name);
        table_add(table, subcommands[i]->summary);
    }
    cli_lines("\nCommands, each with its own --help:", cli_line);
    table_print(table, "  ", NULL);
}

static void print_options(const GArray *options) {
    g_autoptr(Table) table = table_new(2);
    g_autoptr(GString) usage = g_string_new(NULL);
    for (const GOptionEntry *entry = (void *)options->data; entry->long_name; entry++) {
        if (entry->flags & G_OPTION_FLAG_HIDDEN)
            continue;
        if (entry->short_name)
            g_string_printf(usage, "-%c, ", entry->short_name);
        g_string_append_printf(usage, "--%s %s", entry->long_name,
                               entry->arg_description ? entry->arg_description : "");
        table_take(table, usage);
        table_add(table, entry->description);
    }
    cli_lines("\nOptions:", cli_line);
    table_print(table, "  ", NULL);
}

static char *title_of(const Subcommand *subcommand) {
    return g_strconcat("dimscope", *subcommand->name ? " " : "", subcommand->name, NULL);
}

static void print_help(const Subcommand *subcommand, const GArray *options) {
    g_autofree char *title = title_of(subcommand);
    cli_line("Usage: %s [OPTION]... %s", title, subcommand->operands);
    if (subcommand == &view_subcommand)
        cli_line("       dimscope COMMAND [OPTION]... [FILE]...");
    cli_line("%s.", subcommand->summary);
    if (subcommand == &view_subcommand)
        print_subcommands();
    print_options(options);
    cli_lines("\nExamples:", cli_line);
    g_auto(GStrv) examples = g_strsplit(subcommand->examples, "\n", -1);
    for (char **example = examples; *example && **example; example++)
        cli_line("  %s", *example + strspn(*example, " "));
    cli_lines("\nThe manual: man dimscope", cli_line);
}

/* Takes the subcommand's name out of the arguments. Only script options and targets may come before
 * it. */
static const Subcommand *take_subcommand(GPtrArray *arguments) {
    guint at = 1;
    for (const char *word; at < arguments->len && (word = arguments->pdata[at]); at++) {
        if (g_str_equal(word, "--plugin") || g_str_equal(word, "--target"))
            at++;
        else if (!g_str_equal(word, "--no-config") && !g_str_has_prefix(word, "--plugin=") &&
                 !g_str_has_prefix(word, "--target="))
            break;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands) && at < arguments->len; i++) {
        if (g_strcmp0(arguments->pdata[at], subcommands[i]->name) == 0) {
            g_ptr_array_remove_index(arguments, at);
            return subcommands[i];
        }
    }
    return &view_subcommand;
}

/* Leaves the operands alone in `arguments`. */
static bool take_options(GPtrArray *arguments, const GArray *options, GError **error) {
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, (void *)options->data, NULL);
    int count = (int)arguments->len;
    g_ptr_array_add(arguments, NULL);
    char **words = (char **)arguments->pdata;
    if (!g_option_context_parse(context, &count, &words, error))
        return false;
    g_ptr_array_set_size(arguments, count);
    g_ptr_array_remove_index(arguments, 0);
    for (guint i = 0; i < arguments->len; i++) {
        if (g_str_equal(arguments->pdata[i], "--")) {
            g_ptr_array_remove_index(arguments, i);
            break;
        }
    }
    return true;
}

static bool check_operands(const Subcommand *subcommand, const GPtrArray *operands,
                           GError **error) {
    g_autofree char *title = title_of(subcommand);
    if (subcommand == &view_subcommand && operands->len > 1 &&
        !g_file_test(operands->pdata[0], G_FILE_TEST_EXISTS))
        return fail(error, "'%s' is no command and no file; see dimscope --help",
                    (char *)operands->pdata[0]);
    /* A negative count is a most, for a subcommand that can do without. */
    int wanted = subcommand->n_operands, given = (int)operands->len;
    return given == wanted || given <= -wanted ||
           fail(error, "usage: %s [OPTION]... %s; see %s --help", title, subcommand->operands,
                title);
}

static bool choose_target(GError **error) {
    for (int leave_out = 0; leave_out <= 1; leave_out++)
        for (char **path = kernel_files[leave_out]; path && *path; path++)
            if (!support_read_kernels(*path, leave_out, error))
                return false;
    return !targets || target_choose(targets, NULL, error);
}

static ExitStatus run(const Subcommand *subcommand, char **operands, const char *data_dir,
                      GError **error) {
    bool on_screen = subcommand == &view_subcommand && isatty(STDOUT_FILENO);
    bridge_set_data_dir(data_dir);
    if (!on_screen)
        cli_show_progress();
    if (!subcommand->uses_scripts)
        return subcommand->run(operands, wants_json, error);
    commands_register_all();
    if (on_screen)
        ui_register_commands();
    GPtrArray *problems = cli_script_problems();
    if (!script_start(&(ScriptSetup){data_dir, skip_config, (const char *const *)plugins}, problems,
                      error)) {
        script_stop();
        return EXIT_TROUBLE;
    }
    for (guint i = 0; i < problems->len && !on_screen; i++)
        cli_warn("%s", (char *)problems->pdata[i]);
    ExitStatus status = subcommand->run(operands, wants_json, error);
    script_stop();
    return status;
}

ExitStatus cli_dispatch(char **arguments, const char *data_dir, const char *version,
                        GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    while (*arguments)
        g_ptr_array_add(words, *arguments++);
    const Subcommand *subcommand = take_subcommand(words);
    g_autoptr(GArray) options = options_of(subcommand);
    g_autoptr(GError) misuse = NULL;
    if (!take_options(words, options, &misuse)) {
        g_autofree char *title = title_of(subcommand);
        fail(error, "%s; see %s --help", misuse->message, title);
        return EXIT_TROUBLE;
    }
    if (wants_version)
        cli_line("dimscope %s", version);
    else if (wants_help)
        print_help(subcommand, options);
    if (wants_version || wants_help)
        return EXIT_FINE;
    g_autofree char *demo = g_build_filename(data_dir, "demo", "demo.pt2", NULL);
    if (wants_demo)
        g_ptr_array_insert(words, 0, demo);
    if (!check_operands(subcommand, words, error) || !choose_target(error))
        return EXIT_TROUBLE;
    g_ptr_array_add(words, NULL);
    return run(subcommand, (char **)words->pdata, data_dir, error);
}
