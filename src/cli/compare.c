#include "command/compare.h"
#include "cli/cli.h"

static char *python, *rtol, *atol_text, **imports;

static const GOptionEntry options[] = {
    {"python", 0, 0, G_OPTION_ARG_FILENAME, &python,
     "The Python that has PyTorch or ONNX Runtime ($DIMSCOPE_PYTHON, else python3)", "PATH"},
    {"rtol", 0, 0, G_OPTION_ARG_STRING, &rtol, "The relative error to allow (1e-4)", "X"},
    {"atol", 0, 0, G_OPTION_ARG_STRING, &atol_text, "The absolute error to allow (1e-5)", "X"},
    {"import", 0, 0, G_OPTION_ARG_STRING_ARRAY, &imports,
     "Import this installed module first, to register its operators", "MODULE"},
    {NULL},
};

static ExitStatus run(char **operands, G_GNUC_UNUSED bool json, GError **error) {
    g_autoptr(Model) a = cli_open(operands[0], error);
    g_autoptr(Model) b = a ? cli_open(operands[1], error) : NULL;
    g_autoptr(GString) report = g_string_new(NULL);
    bool same;
    if (!b || !compare_files(a, b, &(CompareOptions){python, rtol, atol_text, imports}, &same,
                             report, error))
        return EXIT_TROUBLE;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(report->str), "\n", -1);
    for (char **line = lines; *line; line++)
        cli_line("%s", *line);
    return same ? EXIT_FINE : EXIT_FOUND;
}

const Subcommand compare_subcommand = {
    .name = "compare",
    .operands = "A B",
    .n_operands = 2,
    .summary = "Run two models in PyTorch or ONNX Runtime, and report the largest errors",
    .examples = "dimscope compare old.pt2 new.pt2\n"
                "dimscope compare old.onnx new.onnx --python .venv/bin/python",
    .options = options,
    .run = run,
};
