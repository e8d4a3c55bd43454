#include "command/bridge/compare.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/table.h"
#include <math.h>

static CompareOptions chosen;
static gboolean wants_layers;

static const GOptionEntry options[] = {
    {"layers", 0, 0, G_OPTION_ARG_NONE, &wants_layers, "Compare every tensor that both have"},
    {"inputs", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &chosen.input_files,
     "Run on these: an .npz by input name, or a .bpte's cases", "FILE"},
    {"input", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &chosen.named_inputs, "Give one input",
     "NAME=FILE.npy"},
    {"rtol", 0, 0, G_OPTION_ARG_STRING, &chosen.rtol, "The relative error to allow (1e-4)", "X"},
    {"atol", 0, 0, G_OPTION_ARG_STRING, &chosen.atol, "The absolute error to allow (1e-5)", "X"},
    {"sqnr", 0, 0, G_OPTION_ARG_STRING, &chosen.sqnr, "Also accept an SQNR of at least this", "DB"},
    {"python", 0, 0, G_OPTION_ARG_FILENAME, &chosen.python.path,
     "The Python that has the runtimes ($DIMSCOPE_PYTHON, else python3)", "PATH"},
    {"import", 0, 0, G_OPTION_ARG_STRING_ARRAY, &chosen.python.imports,
     "Import this installed module first, to register its operators", "MODULE"},
    {NULL},
};

static void print_gaps(const char *key, const GArray *gaps) {
    json_begin_array(key);
    for (guint i = 0; i < gaps->len; i++) {
        const Gap *gap = &g_array_index(gaps, Gap, i);
        json_begin_object(NULL);
        json_string("name", gap->name);
        json_string("other", gap->values[1] ? gap->values[1]->name : NULL);
        json_string("graph", gap->graph ? gap->graph->name : NULL);
        json_string("node", gap->values[0] ? node_name(gap->values[0]->producer) : NULL);
        json_string("op", gap->values[0] ? gap->values[0]->producer->op : NULL);
        json_bool("same", gap->same);
        json_double("max_error", gap->max_error);
        json_double("sqnr_db", gap->sqnr_db);
        json_double("fall_db", gap->fall_db);
        json_string("non_finite", gap->non_finite);
        json_string("arranged", gap->arranged);
        json_string("fault", gap->fault);
        json_end_object();
    }
    json_end_array();
}

static void print_json(const Comparison *comparison) {
    json_begin_object(NULL);
    json_bool("same", comparison->same);
    json_string("first", comparison->first ? comparison->first->name : NULL);
    json_string("first_non_finite",
                comparison->first_non_finite ? comparison->first_non_finite->name : NULL);
    json_string("tolerance", comparison->tolerance);
    json_strings("tried", comparison->tried);
    json_strings("notes", comparison->notes);
    print_gaps("outputs", comparison->outputs);
    print_gaps("layers", comparison->layers);
    json_end_object();
}

static void add_number(Table *table, const char *format, double number) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    table_add(table, isfinite(number) ? g_ascii_formatd(text, sizeof text, format, number) : NULL);
}

static void print_layers(const Comparison *comparison) {
    static const char *const headings[] = {"", "ERROR", "SQNR", "FALL", "OP", "NAME", "NOTE"};
    g_autoptr(Table) table = table_new(G_N_ELEMENTS(headings));
    g_autoptr(GString) note = g_string_new(NULL);
    for (guint i = 0; i < comparison->layers->len; i++) {
        const Gap *gap = &g_array_index(comparison->layers, Gap, i);
        table_add(table, gap == comparison->first ? "first" : gap->same ? "" : "off");
        if (isinf(gap->max_error))
            table_add(table, "inf");
        else
            add_number(table, "%.3g", gap->max_error);
        add_number(table, "%5.1f", gap->sqnr_db);
        add_number(table, "%4.1f", gap->fall_db >= 1 ? gap->fall_db : NAN);
        table_add(table, node_short_op(gap->values[0]->producer));
        table_add(table, gap->name);
        if (!g_str_equal(gap->name, gap->values[1]->name))
            g_string_append_printf(note, "against %s", gap->values[1]->name);
        const char *more[] = {gap->arranged, gap->fault,
                              gap->non_finite ? "NaN or infinity" : NULL};
        for (size_t j = 0; j < G_N_ELEMENTS(more); j++)
            if (more[j])
                g_string_append_printf(note, "%s%s", note->len ? ", " : "", more[j]);
        table_take(table, note);
    }
    table_print(table, "", headings);
    cli_line("%s", "");
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Model) a = cli_open(operands[0], error);
    g_autoptr(Model) b = a ? cli_open(operands[1], error) : NULL;
    chosen.layers = wants_layers;
    g_autoptr(Comparison) comparison = b ? compare_models(a, b, &chosen, error) : NULL;
    if (!comparison)
        return EXIT_TROUBLE;
    cli_clear_progress();
    if (json) {
        print_json(comparison);
    } else {
        g_autofree char *report = comparison_report(comparison);
        if (comparison->layers->len)
            print_layers(comparison);
        cli_lines(report, cli_line);
    }
    return comparison->same ? EXIT_FINE : EXIT_FOUND;
}

const Subcommand compare_subcommand = {
    .name = "compare",
    .operands = "A B",
    .n_operands = 2,
    .summary = "Run two models in their runtimes, and find where their numbers part",
    .examples = "dimscope compare old.pt2 new.pt2\n"
                "dimscope compare model.pt2 model.pte --inputs real.npz\n"
                "dimscope compare float.onnx int8.onnx --layers --python .venv/bin/python",
    .options = options,
    .takes_json = true,
    .run = run,
};
