#include "command/bridge/bridge.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/progress.h"
#include "format/format.h"
#include "ir/journal.h"
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/wait.h>
#include <yajl/yajl_gen.h>

enum { POLL_MICROSECONDS = 50000, OPEN_FOLDERS = 16, LONGEST_CAUSE = 200 };

struct Bridge {
    const char *python;
    char *folder;
    GStringChunk *paths;
    yajl_gen request;
    yajl_val answer;
};

static const char *data_dir = ".";

void bridge_set_data_dir(const char *folder) {
    data_dir = intern_text(folder);
}

Bridge *bridge_new(const char *job, const Python *python, GError **error) {
    g_autofree char *folder = g_dir_make_tmp("dimscope-XXXXXX", error);
    if (!folder)
        return NULL;
    const char *chosen = python->path ? python->path : g_getenv("DIMSCOPE_PYTHON");
    Bridge *bridge = g_new(Bridge, 1);
    *bridge =
        (Bridge){chosen && *chosen ? chosen : "python3", g_canonicalize_filename(folder, NULL),
                 g_string_chunk_new(256), yajl_gen_alloc(NULL)};
    request_begin_object(bridge, NULL);
    request_text(bridge, "job", job);
    request_begin_array(bridge, "imports");
    for (char **module = python->imports; module && *module; module++)
        request_text(bridge, NULL, *module);
    request_end_array(bridge);
    return bridge;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
    (void)remove(path);
    return 0;
}

void bridge_free(Bridge *bridge) {
    if (!bridge)
        return;
    nftw(bridge->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    g_free(bridge->folder);
    g_string_chunk_free(bridge->paths);
    yajl_gen_free(bridge->request);
    yajl_tree_free(bridge->answer);
    g_free(bridge);
}

const char *bridge_path(Bridge *bridge, const char *name) {
    g_autofree char *path = g_build_filename(bridge->folder, name, NULL);
    return g_string_chunk_insert_const(bridge->paths, path);
}

static bool path_holds_original(const Model *model) {
    struct stat named, held;
    return stat(model->path, &named) == 0 && fstat(source_descriptor(model->source), &held) == 0 &&
           file_same_inode(&named, &held);
}

const char *bridge_model_file(Bridge *bridge, Model *model, guint position, const char *name,
                              GError **error) {
    if (journal_is_open(model)) {
        fail(error, "Python cannot be run on a model from inside a pass or an edit");
        return NULL;
    }
    if (!source_check_unchanged(model->source, error))
        return NULL;
    if (position == 0 && path_holds_original(model))
        return model->path;
    g_autofree char *file = g_strconcat(name, ".", model->format, NULL);
    const char *path = bridge_path(bridge, file);
    guint now = history_position(model);
    history_go_to(model, position);
    bool saved = format_save(model, path, error);
    history_go_to(model, now);
    return saved ? path : NULL;
}

static yajl_gen after_key(Bridge *bridge, const char *key) {
    if (key)
        yajl_gen_string(bridge->request, (const unsigned char *)key, strlen(key));
    return bridge->request;
}

void request_begin_object(Bridge *bridge, const char *key) {
    yajl_gen_map_open(after_key(bridge, key));
}

void request_end_object(Bridge *bridge) {
    yajl_gen_map_close(bridge->request);
}

void request_begin_array(Bridge *bridge, const char *key) {
    yajl_gen_array_open(after_key(bridge, key));
}

void request_end_array(Bridge *bridge) {
    yajl_gen_array_close(bridge->request);
}

void request_text(Bridge *bridge, const char *key, const char *text) {
    if (text)
        yajl_gen_string(after_key(bridge, key), (const unsigned char *)text, strlen(text));
    else
        yajl_gen_null(after_key(bridge, key));
}

void request_int(Bridge *bridge, const char *key, int64_t number) {
    yajl_gen_integer(after_key(bridge, key), number);
}

void request_double(Bridge *bridge, const char *key, double number) {
    if (isfinite(number))
        yajl_gen_double(after_key(bridge, key), number);
    else
        yajl_gen_null(after_key(bridge, key));
}

void request_bool(Bridge *bridge, const char *key, bool truth) {
    yajl_gen_bool(after_key(bridge, key), truth);
}

void request_file(Bridge *bridge, const char *path, const char *label) {
    /* Not made canonical: `..` after a symbolic link would then lead elsewhere. */
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute = g_build_filename(g_path_is_absolute(path) ? "" : here, path, NULL);
    request_text(bridge, "path", absolute);
    request_text(bridge, "label", label);
}

static void add_namespaces(Bridge *bridge, const Model *model, GHashTable *seen) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            const char *op = node->op + (g_str_has_prefix(node->op, "edge.") ? strlen("edge.") : 0);
            char *name = g_strndup(op, strcspn(op, "."));
            if (g_hash_table_add(seen, name))
                request_text(bridge, NULL, name);
        }
}

void request_namespaces(Bridge *bridge, const Model *first, const Model *second) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    request_begin_array(bridge, "namespaces");
    add_namespaces(bridge, first, seen);
    if (second)
        add_namespaces(bridge, second, seen);
    request_end_array(bridge);
}

/* In a group of its own, the terminal's Ctrl-C passes it by, and we can end all that it started. */
static void leave_process_group(G_GNUC_UNUSED void *data) {
    setpgid(0, 0);
}

static bool start_python(Bridge *bridge, GPid *child, GError **error) {
    g_autofree char *script = g_build_filename(data_dir, "python", "bridge.py", NULL);
    if (!g_file_test(script, G_FILE_TEST_EXISTS))
        return fail(error, "%s is missing: install dimscope again", script);
    /* What the frameworks leave behind then goes with the folder. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", bridge->folder, TRUE);
    int log = open(bridge_path(bridge, "log"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    char *words[] = {(char *)bridge->python, script, bridge->folder, NULL};
    bool started = g_spawn_async_with_fds(NULL, words, environment,
                                          G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                              G_SPAWN_STDOUT_TO_DEV_NULL,
                                          leave_process_group, NULL, child, -1, -1, log, error);
    close(log);
    return started;
}

static bool pass_on_progress(Bridge *bridge, GError **error) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(bridge_path(bridge, "progress"), &text, NULL, NULL))
        return progress_report("Starting Python", 0, 0, error);
    char *rest;
    uint64_t done = g_ascii_strtoull(text, &rest, 10), total = g_ascii_strtoull(rest, &rest, 10);
    return progress_report(g_strchug(rest), done, total, error);
}

static bool wait_for(Bridge *bridge, GPid child, int *status, GError **error) {
    siginfo_t ended = {0};
    bool going = true;
    /* It is reaped last, so that its group's number cannot have gone to another. */
    while (going && waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           !ended.si_pid)
        if ((going = pass_on_progress(bridge, error)))
            g_usleep(POLL_MICROSECONDS);
    kill(-child, SIGKILL);
    waitpid(child, status, 0);
    return going;
}

static bool explain_silence(Bridge *bridge, int status, const char *packages, GError **error) {
    g_autofree char *log = NULL;
    g_file_get_contents(bridge_path(bridge, "log"), &log, NULL, NULL);
    const char *last = log ? strrchr(g_strchomp(log), '\n') : NULL;
    last = last ? last + 1 : log;
    g_autofree char *cause =
        last && *last ? g_strdup_printf("; it said: %.*s", LONGEST_CAUSE, last) : g_strdup("");
    if (WIFSIGNALED(status))
        return fail(error, "%s crashed (%s)%s", bridge->python, g_strsignal(WTERMSIG(status)),
                    cause);
    return fail(error, "%s gave no answer (exit status %d%s): name a Python 3.10 or later, with %s",
                bridge->python, WEXITSTATUS(status), cause, packages);
}

static bool send_request(Bridge *bridge, GError **error) {
    const unsigned char *text;
    size_t length;
    request_end_object(bridge);
    yajl_gen_get_buf(bridge->request, &text, &length);
    return g_file_set_contents_full(bridge_path(bridge, "request"), (const char *)text,
                                    (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

yajl_val bridge_ask(Bridge *bridge, const char *packages, GError **error) {
    g_autoptr(GError) why = NULL;
    g_autofree char *text = NULL;
    GPid child = 0;
    int status = 0;
    if (!send_request(bridge, error))
        return NULL;
    if (!start_python(bridge, &child, &why)) {
        fail(error,
             "%s: install Python and `pip install %s`, or name yours (--python, python=PATH, "
             "$DIMSCOPE_PYTHON)",
             why->message, packages);
        return NULL;
    }
    if (!wait_for(bridge, child, &status, error))
        return NULL;
    if (g_file_get_contents(bridge_path(bridge, "answer"), &text, NULL, NULL))
        bridge->answer = yajl_tree_parse(text, NULL, 0);
    const char *trouble = answer_text(bridge->answer, "trouble");
    if (!bridge->answer)
        explain_silence(bridge, status, packages, error);
    else if (trouble)
        fail(error, "%s", trouble);
    return trouble ? NULL : bridge->answer;
}

yajl_val answer_member(yajl_val object, const char *key) {
    return object ? yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_any) : NULL;
}

yajl_val answer_item(yajl_val array, size_t index) {
    return YAJL_IS_ARRAY(array) && index < array->u.array.len ? array->u.array.values[index] : NULL;
}

const char *answer_text(yajl_val object, const char *key) {
    yajl_val member = answer_member(object, key);
    return YAJL_IS_STRING(member) && *member->u.string ? member->u.string : NULL;
}

double answer_number(yajl_val object, const char *key) {
    yajl_val member = answer_member(object, key);
    return YAJL_IS_NUMBER(member)   ? member->u.number.d
           : YAJL_IS_STRING(member) ? g_ascii_strtod(member->u.string, NULL)
                                    : NAN;
}

bool answer_truth(yajl_val object, const char *key) {
    yajl_val member = answer_member(object, key);
    return YAJL_IS_TRUE(member);
}
