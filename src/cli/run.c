#include "cli/cli.h"
#include "cli/json.h"
#include "command/command.h"
#include "command/recipe.h"
#include "command/step_diff.h"
#include "draw/export.h"
#include "pass/runner.h"
#include <errno.h>

static char **specs, **commands, *output, *recipe, *drawings;
static gboolean show_diff;

static const GOptionEntry options[] = {
    {"pass", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &specs,
     "Apply a pass, or a .lua file; may be repeated", "PASS"},
    {"command", 'c', 0, G_OPTION_ARG_FILENAME_ARRAY, &commands,
     "Make an edit, as after `:`, before the passes; may be repeated", "COMMAND"},
    {"recipe", 0, 0, G_OPTION_ARG_FILENAME, &recipe, "Replay a saved recipe first", "FILE"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Save here; without it nothing is saved",
     "OUT"},
    {"diff", 0, 0, G_OPTION_ARG_NONE, &show_diff, "Show what each step changed"},
    {"draw-steps", 0, 0, G_OPTION_ARG_FILENAME, &drawings, "Draw each step, before and after",
     "DIR"},
    {NULL},
};

typedef struct {
    GPtrArray *results, *diffs;
    GError *error;
} Report;

/* The step is the last applied, so this is the moment to draw it. Takes over the result. */
static void record(Report *report, Model *model, PassResult *result) {
    g_ptr_array_add(report->results, result);
    g_ptr_array_add(report->diffs,
                    show_diff && result->step ? step_text_diff(model, result->step) : NULL);
    if (!drawings || report->error)
        return;
    g_autofree char *name =
        g_strcanon(g_strdup(result->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '-');
    g_autofree char *path = g_strdup_printf("%s/%02u-%s.dot", drawings, report->results->len, name);
    if (g_mkdir_with_parents(drawings, 0777) != 0)
        fail(&report->error, "cannot make the folder %s: %s", drawings, g_strerror(errno));
    else
        draw_step_to_file(model, result->step, path, &report->error);
}

static void record_replayed(Session *session, const Step *step) {
    PassResult *result = g_new0(PassResult, 1);
    *result = (PassResult){recipe_step_name(step),
                           true,
                           step->added,
                           step->removed,
                           step->modified,
                           step->rewrites->len,
                           g_ptr_array_ref(step->notes),
                           (Step *)step};
    record(session->frontend.data, session->model, result);
}

static void print_result(const PassResult *result, const char *diff) {
    g_autofree char *summary = pass_result_summary(result);
    cli_line("%s", summary);
    for (guint i = 0; i < result->notes->len; i++)
        cli_line("  %s", (char *)result->notes->pdata[i]);
    if (diff)
        cli_lines(diff, cli_line);
}

static void json_result(const PassResult *result, const char *diff) {
    json_begin_object(NULL);
    json_string("pass", result->name);
    json_bool("changed", result->changed);
    json_int("added", result->added);
    json_int("removed", result->removed);
    json_int("modified", result->modified);
    json_strings("notes", result->notes);
    if (show_diff)
        json_string("diff", diff ? diff : "");
    json_end_object();
}

static void print_report(const Report *report, bool json) {
    cli_clear_progress();
    if (json)
        json_begin_array(NULL);
    for (guint i = 0; i < report->results->len; i++)
        (json ? json_result : print_result)(report->results->pdata[i], report->diffs->pdata[i]);
    if (json)
        json_end_array();
}

static bool apply(Session *session, Report *report) {
    Frontend speaking = session->frontend;
    session->frontend = (Frontend){.step_done = record_replayed, .data = report};
    g_autoptr(GError) error = NULL;
    if (recipe && !recipe_replay(session, recipe, &error))
        fail(&report->error, "%s", error->message);
    for (char **command = commands; command && *command && !report->error; command++)
        if (!command_run(session, *command, &error))
            fail(&report->error, "%s: %s", session->model->path, error->message);
    session->frontend = speaking;
    for (char **spec = specs; spec && *spec && !report->error; spec++) {
        PassResult *result = pass_run(session->model, *spec, &report->error);
        if (result)
            record(report, session->model, result);
        else
            g_prefix_error(&report->error, "%s: ", session->model->path);
    }
    return !report->error;
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Session) session = cli_open_session(operands[0], error);
    if (!session)
        return EXIT_TROUBLE;
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)pass_result_free);
    g_autoptr(GPtrArray) diffs = g_ptr_array_new_with_free_func(g_free);
    Report report = {results, diffs};
    bool fine =
        apply(session, &report) && (!output || session_save(session, output, true, &report.error));
    if (fine || !json)
        print_report(&report, json);
    if (!fine) {
        g_propagate_error(error, report.error);
        return EXIT_TROUBLE;
    }
    if (output && !json)
        cli_line("saved %s", output);
    else if (!output && !json && (session_is_modified(session) || results->len == 0))
        cli_warn("nothing was saved; add -o OUT for that");
    return EXIT_FINE;
}

const Subcommand run_subcommand = {
    .name = "run",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "Apply passes in order, and save",
    .examples = "dimscope run model.pt2 -p dce -p 'detect-dynamic-dims max=64' -o fixed.pt2\n"
                "dimscope run model.onnx -p my-pass.lua --diff\n"
                "dimscope run model.pt2 --recipe edits.recipe -o fixed.pt2",
    .options = options,
    .takes_json = true,
    .takes_target = true,
    .uses_scripts = true,
    .run = run,
};
