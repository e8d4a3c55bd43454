/* `dimscope FILE`: the screen, or where there is none the graph as text, as `print` gives it. */
#include "cli/cli.h"
#include "command/command.h"
#include "format/text/text.h"
#include "script/script.h"
#include "ui/ui.h"
#include <unistd.h>

static char **commands;

static const GOptionEntry options[] = {
    {"command", 'c', 0, G_OPTION_ARG_FILENAME_ARRAY, &commands,
     "Run a : command on opening; may be repeated", "COMMAND"},
    {NULL},
};

static bool run_without_screen(const char *path, GError **error) {
    g_autoptr(Session) session = cli_open_session(path, error);
    if (!session || !script_run_queued(session, error))
        return false;
    for (char **command = commands; command && *command && !session->quit; command++)
        if (!command_run(session, *command, error))
            return false;
    cli_clear_progress();
    return text_write(session->model, stdout, error);
}

static ExitStatus run(char **operands, G_GNUC_UNUSED bool json, GError **error) {
    bool fine = isatty(STDOUT_FILENO) ? ui_run(operands[0], (const char *const *)commands,
                                               cli_script_problems(), error)
                                      : run_without_screen(operands[0], error);
    return fine ? EXIT_FINE : EXIT_TROUBLE;
}

const Subcommand view_subcommand = {
    .name = "",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "Inspect and edit a .pt2, .pte, ONNX or .dsg model in the terminal",
    .examples = "dimscope model.pt2\n"
                "dimscope --demo\n"
                "dimscope model.pt2 -c 'pass fuse-permutes'",
    .options = options,
    .takes_target = true,
    .uses_scripts = true,
    .run = run,
};

static ExitStatus print(char **operands, G_GNUC_UNUSED bool json, GError **error) {
    g_autoptr(Model) model = cli_open(operands[0], error);
    return model && text_write(model, stdout, error) ? EXIT_FINE : EXIT_TROUBLE;
}

const Subcommand print_subcommand = {
    .name = "print",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "Print the graph as text that dimscope opens again",
    .examples = "dimscope print model.pt2 | less\n"
                "dimscope print model.onnx > report.dsg",
    .run = print,
};
