#include "analysis/cost/cost.h"
#include "analysis/cost/precision.h"
#include "cli/cli.h"
#include "command/families/draw_commands.h"
#include "draw/export.h"

static char *output, *colour;
static gboolean is_overview, hides_sizes, folds_quantization, folds_repeats;
static ScopeWords words = {.radius = NOT_SAID, .depth = NOT_SAID};

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write a .dot, .svg, .png or .pdf file instead of DOT on standard output", "OUT"},
    {"overview", 0, 0, G_OPTION_ARG_NONE, &is_overview,
     "Fit the whole model on a page: the next three, and more"},
    {"hide-sizes", 0, 0, G_OPTION_ARG_NONE, &hides_sizes, "Leave out arithmetic on sizes"},
    {"fold-quantization", 0, 0, G_OPTION_ARG_NONE, &folds_quantization,
     "Leave out quantize and dequantize nodes"},
    {"fold-repeats", 0, 0, G_OPTION_ARG_NONE, &folds_repeats,
     "Draw repeated blocks once, with their count"},
    {"colour", 0, 0, G_OPTION_ARG_STRING, &colour, "Colour boxes by kind, cost or precision", "BY"},
    {"color", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &colour},
    {"around", 0, 0, G_OPTION_ARG_FILENAME, &words.around,
     "Draw only the neighbourhood of this tensor or node", "NAME"},
    {"radius", 0, 0, G_OPTION_ARG_INT, &words.radius, "How many edges it reaches (2)", "N"},
    {"depth", 0, 0, G_OPTION_ARG_INT, &words.depth,
     "Fold each module at this depth into one box; 1 is the outermost", "N"},
    {"module", 0, 0, G_OPTION_ARG_FILENAME, &words.module, "Draw only this module", "PATH"},
    {"graph", 0, 0, G_OPTION_ARG_FILENAME, &words.graph, "Draw only this program, method or body",
     "NAME"},
    {NULL},
};

static bool take_measure(Model *model, GError **error) {
    if (!colour || g_ascii_strcasecmp(colour, "kind") == 0)
        return true;
    if (measure_named(colour) == MEASURE_COST)
        cost_measure(cost_main_program(model), COST_MACS);
    else if (measure_named(colour) == MEASURE_PRECISION)
        precision_measure(model);
    else
        return fail(error,
                    "--colour is kind, cost or precision, not '%s'; in the terminal, :dot also "
                    "draws what :compare, :lower and :profile measured",
                    colour);
    return true;
}

static ExitStatus run(char **operands, G_GNUC_UNUSED bool json, GError **error) {
    g_autoptr(Model) model = cli_open(operands[0], error);
    Scope scope;
    words.abridgements = (is_overview ? OVERVIEW : 0) | (hides_sizes ? HIDE_SIZES : 0) |
                         (folds_quantization ? FOLD_QUANTIZATION : 0) |
                         (folds_repeats ? FOLD_REPEATS : 0);
    g_autofree char *note = NULL;
    if (!model || !take_measure(model, error) ||
        !scope_from_words(model, NULL, &words, &scope, error) ||
        !draw_scope_to_file(&scope, output, &note, error))
        return EXIT_TROUBLE;
    if (note)
        cli_warn("%s; --module, --around and --depth choose what to draw", note);
    return EXIT_FINE;
}

const Subcommand dot_subcommand = {
    .name = "dot",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "Draw the model, or a part of it, as DOT, SVG, PNG or PDF",
    .examples = "dimscope dot model.pt2 --overview -o overview.svg\n"
                "dimscope dot model.pt2 --module layers.0 -o block.png\n"
                "dimscope dot model.pt2 --around conv2d_1 --radius 3 -o near.pdf",
    .options = options,
    .run = run,
};
