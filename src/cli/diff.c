#include "cli/cli.h"
#include "cli/json.h"
#include "command/step_diff.h"
#include "draw/contrast.h"
#include "draw/export.h"
#include <stdio.h>

static char *output;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Also draw both sides in a .dot, .svg, .png or .pdf file", "OUT"},
    {NULL},
};

static void json_differences(const char *key, const GPtrArray *differences) {
    json_begin_array(key);
    for (guint i = 0; differences && i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        json_begin_object(NULL);
        json_string("aspect", aspect_name(difference->aspect));
        json_string("what", difference->label);
        json_string("a", difference->texts[SIDE_BEFORE]);
        json_string("b", difference->texts[SIDE_AFTER]);
        json_end_object();
    }
    json_end_array();
}

static void json_entry(const DiffEntry *entry) {
    static const char *const kinds[] = {
        [CHANGE_ADDED] = "added", [CHANGE_REMOVED] = "removed", [CHANGE_MODIFIED] = "modified"};
    const Node *before = entry->nodes[SIDE_BEFORE], *after = entry->nodes[SIDE_AFTER];
    const Node *node = entry->nodes[entry->kind != CHANGE_REMOVED];
    g_autofree char *graph = graph_path(node->graph);
    json_begin_object(NULL);
    json_string("change", kinds[entry->kind]);
    json_string("graph", graph);
    json_string("op", node->op);
    json_string("a", before ? node_name(before) : NULL);
    json_string("b", after ? node_name(after) : NULL);
    json_differences("differences", entry->differences);
    json_end_object();
}

static void print_json(const Diff *diff) {
    json_begin_object(NULL);
    if (diff_is_empty(diff) && diff->inconclusive)
        json_null("same");
    else
        json_bool("same", diff_is_empty(diff));
    json_int("added", diff->added);
    json_int("removed", diff->removed);
    json_int("modified", diff->modified);
    json_begin_array("nodes");
    for (guint i = 0; i < diff->entries->len; i++)
        json_entry(diff->entries->pdata[i]);
    json_end_array();
    json_differences("general", diff->general);
    json_strings("not_compared", diff->unverified);
    json_end_object();
}

static void print_text(const Diff *diff) {
    if (diff_is_empty(diff)) {
        for (guint i = 0; i < diff->unverified->len; i++)
            cli_line("note: %s", (const char *)diff->unverified->pdata[i]);
        cli_line(diff->inconclusive ? "no differences in what could be compared"
                                    : "no differences");
        return;
    }
    g_autoptr(GPtrArray) changes = contrast_changes(diff);
    g_autofree char *text = diff_text(diff, changes);
    cli_line("--- %s", diff->models[SIDE_BEFORE]->path);
    cli_line("+++ %s", diff->models[SIDE_AFTER]->path);
    (void)fputs(text, stdout);
    cli_line("%u added, %u removed, %u changed", diff->added, diff->removed, diff->modified);
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Model) before = cli_open(operands[0], error);
    g_autoptr(Model) after = before ? cli_open(operands[1], error) : NULL;
    g_autoptr(Diff) diff = after ? diff_models(before, after, error) : NULL;
    g_autofree char *note = NULL;
    if (!diff || (output && !draw_diff_to_file(diff, 1, output, &note, error)))
        return EXIT_TROUBLE;
    if (note)
        cli_warn("%s", note);
    if (json)
        print_json(diff);
    else
        print_text(diff);
    if (diff_is_empty(diff) && diff->inconclusive) {
        fail(error,
             "%s and %s may differ in the values that were not compared; "
             "dimscope compare runs both",
             operands[0], operands[1]);
        return EXIT_TROUBLE;
    }
    return diff_is_empty(diff) ? EXIT_FINE : EXIT_FOUND;
}

const Subcommand diff_subcommand = {
    .name = "diff",
    .operands = "A B",
    .n_operands = 2,
    .summary = "Show what differs between two models, whatever their nodes are called",
    .examples = "dimscope diff old.pt2 new.pt2\n"
                "dimscope diff old.onnx new.onnx -o changes.svg",
    .options = options,
    .takes_json = true,
    .run = run,
};
