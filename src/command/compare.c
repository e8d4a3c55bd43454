#include "command/compare.h"

#include "base/file.h"
#include "base/progress.h"
#include "format/format.h"
#include "ir/journal.h"
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

static const char *const script_lines[] = {
#include "command/compare.inc"
    NULL};

/* As in compare.py. They differ from what Python itself exits with. */
enum { SCRIPT_SAME = 10, SCRIPT_DIFFERENT, SCRIPT_TROUBLE };

enum { POLL_MICROSECONDS = 50000 };

static void remove_folder(char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        (void)g_remove(file);
    }
    g_rmdir(path);
    g_free(path);
}

typedef char TemporaryFolder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TemporaryFolder, remove_folder)

static bool check_runnable(const Model *model, GError **error) {
    return strcmp(model->format, "pt2") == 0 || strcmp(model->format, "onnx") == 0 ||
           fail(error,
                "%s: compare runs .pt2 and ONNX files; diff compares any two by their structure",
                model->path);
}

static const char *python_of(const CompareOptions *options) {
    const char *chosen = options->python ? options->python : g_getenv("DIMSCOPE_PYTHON");
    return chosen && *chosen ? chosen : "python3";
}

static GStrv command_line(const char *format, const char *const *paths, const char *report,
                          const CompareOptions *options) {
    g_autofree char *script = g_strjoinv("\n", (char **)script_lines);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, python_of(options), "-c", script, report, format, paths[0],
                            paths[1], options->rtol ? options->rtol : "",
                            options->atol ? options->atol : "", NULL);
    if (options->imports)
        g_strv_builder_addv(words, (const char **)options->imports);
    return g_strv_builder_end(words);
}

/* In a group of its own, the terminal's Ctrl-C passes it by, and we can end all that it started. */
static void leave_process_group(G_GNUC_UNUSED void *data) {
    setpgid(0, 0);
}

static bool wait_for(GPid child, int *status, GError **error) {
    while (waitpid(child, status, WNOHANG) == 0) {
        if (!progress_report("Running both models", 0, 0, error)) {
            kill(-child, SIGKILL);
            waitpid(child, status, 0);
            return false;
        }
        g_usleep(POLL_MICROSECONDS);
    }
    return true;
}

static bool run_script(const char *folder, const char *format, const char *const *paths,
                       const CompareOptions *options, bool *same, GString *report, GError **error) {
    g_autofree char *report_path = g_build_filename(folder, "report", NULL);
    g_auto(GStrv) words = command_line(format, paths, report_path, options);
    g_autoptr(GError) why = NULL;
    GPid child;
    int status = 0;
    if (!g_spawn_async(NULL, words, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                           G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                       leave_process_group, NULL, &child, &why))
        return fail(error, "%s: install Python with %s, or name yours (--python, :compare PYTHON)",
                    why->message,
                    strcmp(format, "pt2") == 0 ? "PyTorch (pip install torch)"
                                               : "ONNX Runtime (pip install onnxruntime)");
    if (!wait_for(child, &status, error))
        return false;
    if (WIFSIGNALED(status))
        return fail(error, "%s crashed while it ran the models (%s)", words[0],
                    g_strsignal(WTERMSIG(status)));

    g_autofree char *text = NULL;
    int code = WEXITSTATUS(status);
    if (code < SCRIPT_SAME || code > SCRIPT_TROUBLE ||
        !g_file_get_contents(report_path, &text, NULL, NULL))
        return fail(error,
                    "%s gave no answer (exit status %d): name a Python 3.10 or later, with %s",
                    words[0], code, strcmp(format, "pt2") == 0 ? "PyTorch" : "ONNX Runtime");
    if (code == SCRIPT_TROUBLE)
        return fail(error, "%s", g_strchomp(text));
    *same = code == SCRIPT_SAME;
    g_string_append(report, text);
    return true;
}

bool compare_files(const Model *a, const Model *b, const CompareOptions *options, bool *same,
                   GString *report, GError **error) {
    if (!check_runnable(a, error) || !check_runnable(b, error))
        return false;
    if (strcmp(a->format, b->format) != 0)
        return fail(error, "%s and %s are of different formats, and compare runs two of one",
                    a->path, b->path);
    g_autoptr(TemporaryFolder) folder = g_dir_make_tmp("dimscope-XXXXXX", error);
    return folder && run_script(folder, a->format, (const char *[]){a->path, b->path}, options,
                                same, report, error);
}

static bool path_holds_original(const Model *model) {
    struct stat named, held;
    return stat(model->path, &named) == 0 && fstat(source_descriptor(model->source), &held) == 0 &&
           file_same_inode(&named, &held);
}

static bool save_original(Model *model, const char *path, GError **error) {
    guint position = history_position(model);
    history_go_to(model, 0);
    bool saved = format_save(model, path, error);
    history_go_to(model, position);
    return saved;
}

bool compare_edits(Model *model, const CompareOptions *options, bool *same, GString *report,
                   GError **error) {
    if (!check_runnable(model, error) || !source_check_unchanged(model->source, error))
        return false;
    if (history_position(model) == 0)
        return fail(error, "there are no edits to compare with the file yet");
    if (journal_is_open(model))
        return fail(error, ":compare cannot run inside a pass or an edit");
    g_autoptr(TemporaryFolder) folder = g_dir_make_tmp("dimscope-XXXXXX", error);
    if (!folder)
        return false;
    g_autofree char *opened = g_strdup_printf("%s/opened.%s", folder, model->format);
    g_autofree char *edited = g_strdup_printf("%s/edited.%s", folder, model->format);
    bool on_disk = path_holds_original(model);
    return (on_disk || save_original(model, opened, error)) && format_save(model, edited, error) &&
           run_script(folder, model->format,
                      (const char *[]){on_disk ? model->path : opened, edited}, options, same,
                      report, error);
}
