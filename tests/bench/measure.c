/* measure DATA_FOLDER FILE TASK [ARGUMENT]: prints the CPU seconds of one task on an open model,
 * and the peak MiB of the process.  measure passes: lists the built-in passes. */
#include "analysis/diff/diff.h"
#include "check/check.h"
#include "draw/dot.h"
#include "draw/grid.h"
#include "format/format.h"
#include "ops/create.h"
#include "ops/propagate.h"
#include "pass/registry.h"
#include "pass/runner.h"
#include "script/script.h"
#include <sys/resource.h>

/* Under callgrind with --instr-atstart=no, only the task's instructions are counted. */
#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_START_INSTRUMENTATION (void)0
#define CALLGRIND_STOP_INSTRUMENTATION (void)0
#endif

enum { N_EDITS = 2000, N_DRAWN = 60, SCREEN_WIDTH = 160, BLOCK = 256 << 10 };

/* Layout happens in a child process, so children count. */
static double cpu_seconds(void) {
    struct rusage children;
    struct timespec own;
    getrusage(RUSAGE_CHILDREN, &children);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    return (double)(own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
           (double)own.tv_nsec / 1e9 +
           (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) / 1e6;
}

/* getrusage would give the parent's peak, if that is higher. */
static double peak_mebibytes(void) {
    g_autofree char *status = NULL;
    g_file_get_contents("/proc/self/status", &status, NULL, NULL);
    const char *line = status ? strstr(status, "VmHWM:") : NULL;
    return line ? g_ascii_strtod(line + strlen("VmHWM:"), NULL) / 1024 : 0;
}

/* Each returns the seconds that count, and sets `error` if it fails. */
typedef double (*Task)(Model *model, const char *argument, GError **error);

/* A refusal has a cost too, and is reported beside it. */
static double time_pass(Model *model, const char *spec, G_GNUC_UNUSED GError **error) {
    g_autoptr(GError) refusal = NULL;
    double start = cpu_seconds();
    g_autoptr(PassResult) result = pass_run(model, spec, &refusal);
    double seconds = cpu_seconds() - start;
    if (!result)
        g_printerr("  (refused: %s)\n", refusal->message);
    return seconds;
}

/* The pass puts the work off until the bytes are read, so they are. */
static double time_repacking(Model *model, const char *name, GError **error) {
    g_autofree char *block = g_malloc(BLOCK);
    double start = cpu_seconds();
    g_autoptr(PassResult) result = pass_run(model, "normalize-constant-dim-order", error);
    const Storage *storage = graph_find_value(model_program(model, 0)->graph, name)->storage;
    for (uint64_t done = 0; result && done < storage->size; done += BLOCK)
        if (!storage_read(storage, done, MIN(storage->size - done, BLOCK), block, error))
            break;
    return cpu_seconds() - start;
}

static double time_inference(Model *model, G_GNUC_UNUSED const char *argument, GError **error) {
    double start = cpu_seconds();
    journal_begin(model);
    propagate_all(model, PROPAGATE_FORGET, error);
    return cpu_seconds() - start;
}

static double time_check(Model *model, G_GNUC_UNUSED const char *argument, GError **error) {
    double start = cpu_seconds();
    G_GNUC_UNUSED g_autoptr(GPtrArray) findings = check_run(model, error);
    return cpu_seconds() - start;
}

static double time_diff(Model *model, G_GNUC_UNUSED const char *argument, GError **error) {
    double start = cpu_seconds();
    g_autoptr(Model) other = format_open(model->path, error);
    G_GNUC_UNUSED g_autoptr(Diff) diff = other ? diff_models(model, other, error) : NULL;
    return cpu_seconds() - start;
}

static Node *middle_node(const Model *model) {
    const Graph *graph = model_program(model, 0)->graph;
    Node *node = graph->first;
    for (guint i = 0; i < graph->n_nodes / 2; i++)
        node = node->next;
    return node;
}

/* Puts a copy between an operator and its operand. */
static bool insert_copy(PassContext *context, G_GNUC_UNUSED Graph *graph, GError **error) {
    Node *site = pass_current(context)->data;
    Value *copy =
        CREATE(site, error, "aten.clone.default", {"self", arg_value(site->operands->value)});
    if (copy)
        edit_set_use(site->operands, copy);
    return copy != NULL;
}

static double time_edit(Model *model, G_GNUC_UNUSED const char *argument, GError **error) {
    Node *site = middle_node(model);
    while (site->next && !g_str_equal(site->op, "aten.rsqrt.default"))
        site = site->next;
    Pass pass = {"edit", "", .visit = VISIT_ONCE, .run = insert_copy, .data = site};
    double start = cpu_seconds();
    for (int i = 0; i < N_EDITS && !*error; i++) {
        G_GNUC_UNUSED g_autoptr(PassResult) result = pass_run_unlisted(model, &pass, "edit", error);
        history_go_to(model, 0);
    }
    return (cpu_seconds() - start) / N_EDITS;
}

static void write_dot(Scene *scene, const char *path, GError **error) {
    g_autoptr(GPtrArray) notes = g_ptr_array_new();
    FILE *out = fopen(path, "w");
    bool written = out && dot_write(&(Figure){{scene}, .title = "", .notes = notes}, out);
    if (!out || fclose(out) != 0 || !written)
        fail(error, "cannot write %s", path);
}

/* From the nodes to the terminal's cells. The same scene goes to `dot_path`, for the baseline. */
static double time_drawing(Model *model, const char *dot_path, GError **error) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    for (Node *node = middle_node(model); node && nodes->len < N_DRAWN; node = node->next)
        g_ptr_array_add(nodes, node);
    double start = cpu_seconds();
    g_autoptr(Scene) scene = scene_new(nodes, &(SceneStyle){0});
    g_autoptr(Sketch) sketch = sketch_new(scene, (GridStyle){.width = SCREEN_WIDTH});
    g_autoptr(Job) job = sketch_start_layout(sketch, error);
    if (!job || !sketch_finish_layout(sketch, job, error))
        return 0;
    G_GNUC_UNUSED g_autoptr(Grid) grid = grid_new(sketch);
    double seconds = cpu_seconds() - start;
    write_dot(scene, dot_path, error);
    return seconds;
}

static Task find_task(const char *name) {
    static const struct {
        const char *name;
        Task task;
    } tasks[] = {{"pass", time_pass},   {"repack", time_repacking}, {"infer", time_inference},
                 {"check", time_check}, {"diff", time_diff},        {"edit", time_edit},
                 {"draw", time_drawing}};
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        if (g_str_equal(name, tasks[i].name))
            return tasks[i].task;
    return NULL;
}

static int list_passes(void) {
    g_autoptr(GPtrArray) passes = pass_list();
    for (guint i = 0; i < passes->len; i++)
        if (((const Pass *)passes->pdata[i])->reach != REACH_LOWERED)
            puts(((const Pass *)passes->pdata[i])->name);
    return 0;
}

static double measure(const char *data_folder, const char *path, Task task, const char *argument,
                      GError **error) {
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    if (argument && g_str_has_suffix(argument, ".lua") &&
        !script_start(&(ScriptSetup){data_folder, .skip_config = true}, problems, error))
        return 0;
    if (!task)
        CALLGRIND_START_INSTRUMENTATION;
    double start = cpu_seconds();
    g_autoptr(Model) model = format_open(path, error);
    double seconds = cpu_seconds() - start;
    if (model && task) {
        CALLGRIND_START_INSTRUMENTATION;
        seconds = task(model, argument, error);
    }
    CALLGRIND_STOP_INSTRUMENTATION;
    return seconds;
}

int main(int argc, char **argv) {
    if (argc < 4)
        return list_passes();
    g_autoptr(GError) error = NULL;
    double seconds = measure(argv[1], argv[2], find_task(argv[3]), argv[4], &error);
    if (error) {
        g_printerr("measure: %s\n", error->message);
        return 2;
    }
    printf("%.9f %.1f\n", seconds, peak_mebibytes());
    return 0;
}
