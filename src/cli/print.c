#include "cli/cli.h"
#include "format/text/text.h"

static ExitStatus run(char **operands, G_GNUC_UNUSED bool json, GError **error) {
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
    .run = run,
};
