#include "command/session.h"

#include "base/file.h"
#include "command/recipe.h"
#include "command/session_files.h"
#include "format/format.h"

static void take_model(Session *session, Model *model) {
    session->model = model;
    session->selected = model_program(model, 0)->graph->first;
    g_free(session->files->last_saved);
    *session->files = (struct SessionFiles){0};
    if (model->source)
        fstat(source_descriptor(model->source), &session->files->seen);
}

Session *session_new(Model *model) {
    Session *session = g_new0(Session, 1);
    session->files = g_new0(struct SessionFiles, 1);
    take_model(session, model);
    return session;
}

Session *session_open(const char *path, GError **error) {
    Model *model = format_open(path, error);
    return model ? session_new(model) : NULL;
}

void session_free(Session *session) {
    if (!session)
        return;
    model_free(session->model);
    g_free(session->files->last_saved);
    g_free(session->files);
    g_free(session);
}

void session_say(Session *session, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (session->frontend.say)
        session->frontend.say(session, text);
}

bool session_report(Session *session, PassResult *result) {
    if (!result)
        return false;
    g_autofree char *summary = pass_result_summary(result);
    g_autoptr(GString) text = g_string_new(summary);
    for (guint i = 0; i < result->notes->len; i++)
        g_string_append_printf(text, "\n%s", (char *)result->notes->pdata[i]);
    session_say(session, "%s", text->str);
    pass_result_free(result);
    return true;
}

bool session_confirm(Session *session, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *question = g_strdup_vprintf(format, args);
    va_end(args);
    return session->frontend.confirm && session->frontend.confirm(session, question);
}

void session_jump(Session *session, Node *node) {
    if (node != session->selected && session->frontend.leaving)
        session->frontend.leaving(session);
    session->selected = node;
}

void session_repair_selection(Session *session) {
    Node *node = session->selected;
    while (!node->live) {
        if (!node->graph->live && !node->graph->parent)
            node = model_program(session->model, 0)->graph->first;
        else if (!node->graph->live)
            node = node->graph->owner ? node->graph->owner : node->graph->parent->output;
        else
            node = node->next ? node->next : node->graph->output;
    }
    session->selected = node;
}

bool session_is_modified(const Session *session) {
    return history_serial(session->model) != session->files->saved &&
           history_serial(session->model) != session->files->on_disk;
}

bool session_file_changed(const Session *session) {
    struct stat now;
    /* A file that is gone cannot be opened again, and the descriptor still has it whole. */
    if (!session->model->source || stat(session->model->path, &now) != 0)
        return false;
    return !file_same_version(&now, &session->files->seen);
}

static bool ask_to_replace(Session *session, const char *path, const char *why, const char *command,
                           GError **error) {
    return session_confirm(session, "%s %s. Replace it?", path, why) ||
           fail(error, "%s %s, and was left as it is; :%s! replaces it", path, why, command);
}

bool session_may_write(Session *session, const char *path, const char *command, GError **error) {
    return !g_file_test(path, G_FILE_TEST_EXISTS) ||
           ask_to_replace(session, path, "exists", command, error);
}

static bool may_save(Session *session, const char *path, bool is_open_file, GError **error) {
    if (is_open_file)
        return !session_file_changed(session) ||
               ask_to_replace(session, path, "has changed since it was opened", "write", error);
    return g_strcmp0(path, session->files->last_saved) == 0 ||
           session_may_write(session, path, "write", error);
}

bool session_is_open_file(const Session *session, const char *path) {
    return g_str_equal(path, session->model->path) || file_is_same(path, session->model->path);
}

bool session_save(Session *session, const char *path, bool force, GError **error) {
    Model *model = session->model;
    struct SessionFiles *files = session->files;
    path = path ? path : model->path;
    bool is_open_file = session_is_open_file(session, path);
    guint old_notes = model->notes->len;
    if ((!force && !may_save(session, path, is_open_file, error)) ||
        !format_save(model, path, error))
        return false;
    /* Notes tell what the file lacks, such as the weights that a text graph leaves out. */
    for (guint i = old_notes; i < model->notes->len; i++)
        session_say(session, "%s: %s", path, (char *)model->notes->pdata[i]);
    g_ptr_array_set_size(model->notes, (int)old_notes);
    if (is_open_file || !file_has_ending(path, ".dsg") || g_str_equal(model->format, "text"))
        files->saved = history_serial(session->model);
    if (is_open_file) {
        files->on_disk = files->saved;
        stat(model->path, &files->seen);
    }
    char *copy = g_strdup(path);
    g_free(files->last_saved);
    files->last_saved = copy;
    return !files->owns_recovery || recovery_update(session, error);
}

bool session_reopen(Session *session, GError **error) {
    g_autoptr(Model) model = format_open(session->model->path, error);
    if (!model || !recovery_update(session, error))
        return false;
    Model *old = session->model;
    take_model(session, g_steal_pointer(&model));
    if (session->frontend.model_replaced)
        session->frontend.model_replaced(session);
    model_free(old);
    return true;
}
