#include "command/bridge/lower.h"
#include "cli/cli.h"
#include "cli/json.h"

static Python python;
static char *output;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Save the lowered program", "OUT.pte"},
    {"python", 0, 0, G_OPTION_ARG_FILENAME, &python.path,
     "The Python that has ExecuTorch ($DIMSCOPE_PYTHON, else python3)", "PATH"},
    {"import", 0, 0, G_OPTION_ARG_STRING_ARRAY, &python.imports,
     "Import this installed module first, to register its operators", "MODULE"},
    {NULL},
};

static void print_placings(const char *key, const Lowered *lowered, bool only_fallen) {
    json_begin_array(key);
    for (guint i = 0; i < lowered->placings->len; i++) {
        const Placing *placing = &g_array_index(lowered->placings, Placing, i);
        if (only_fallen && !placing->fell_back)
            continue;
        g_autofree char *graph = graph_path(placing->node->graph);
        json_begin_object(NULL);
        json_string("node", node_name(placing->node));
        json_string("op", placing->node->op);
        json_string("graph", graph);
        if (placing->partition)
            json_int("partition", placing->partition);
        else
            json_null("partition");
        if (only_fallen) {
            json_string("reason", placing->reason);
            json_string("left", placing->left);
            json_bool("conversion", placing_is_conversion(placing));
        }
        json_end_object();
    }
    json_end_array();
}

static void print_json(const Lowered *lowered) {
    json_begin_object(NULL);
    json_int("partitions", lowered->partitions);
    print_placings("fell_back", lowered, true);
    print_placings("nodes", lowered, false);
    json_string("executorch", lowered->version);
    json_strings("notes", lowered->notes);
    json_end_object();
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Model) model = cli_open(operands[0], error);
    g_autoptr(Lowered) lowered = model ? lower_model(model, &python, output, error) : NULL;
    if (!lowered)
        return EXIT_TROUBLE;
    cli_clear_progress();
    g_autofree char *summary = lowered_summary(lowered, -1);
    g_autofree char *reasons = lowered_reasons(lowered);
    if (lowered->failure) {
        fail(error, "%s: %s", model->path, summary);
        return EXIT_TROUBLE;
    }
    if (json) {
        print_json(lowered);
        return EXIT_FINE;
    }
    cli_line("%s", summary);
    cli_lines(reasons, cli_line);
    if (output)
        cli_line("saved %s", output);
    return EXIT_FINE;
}

const Subcommand lower_subcommand = {
    .name = "lower",
    .operands = "FILE.pt2",
    .n_operands = 1,
    .summary = "Lower with your ExecuTorch, and say what falls out of the delegate and why",
    .examples = "dimscope lower model.pt2 --target xnnpack\n"
                "dimscope lower int8.pt2 --target ethos-u55 -o model.pte",
    .options = options,
    .takes_json = true,
    .takes_target = true,
    .run = run,
};
