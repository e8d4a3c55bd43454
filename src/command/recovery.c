/* Unsaved steps, kept in the user's state folder under a name made from the model's path. */
#include "command/recipe.h"

#include "command/session_files.h"
#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>

static char *recovery_path(const Session *session) {
    g_autofree char *real = realpath(session->model->path, NULL);
    g_autofree char *model = g_canonicalize_filename(real ? real : session->model->path, NULL);
    g_autofree char *base = g_path_get_basename(model);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, model, -1);
    return g_strdup_printf("%s/dimscope/recovery/%.64s-%.16s.recipe", g_get_user_state_dir(), base,
                           digest);
}

/* The steps that the open file already holds are not to be replayed on it. */
static guint first_step_not_on_disk(const Session *session) {
    guint index = history_position(session->model);
    while (index > 0 && history_step(session->model, index - 1)->serial != session->files->on_disk)
        index--;
    return index;
}

bool recovery_update(Session *session, GError **error) {
    g_autofree char *path = recovery_path(session);
    if (!session_is_modified(session)) {
        if (session->files->owns_recovery)
            recovery_discard(session);
        return true;
    }
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return fail(error, "cannot keep the unsaved steps in %s: %s", folder, g_strerror(errno));
    if (recovery_waiting(session) > 0) {
        g_autofree char *older = g_strconcat(path, ".old", NULL);
        g_rename(path, older);
    }
    session->files->owns_recovery = true;
    return recipe_save_from(session, first_step_not_on_disk(session), path, error);
}

guint recovery_waiting(const Session *session) {
    g_autofree char *path = recovery_path(session);
    return session->files->owns_recovery ? 0 : recipe_count_steps(path);
}

bool recovery_replay(Session *session, GError **error) {
    g_autofree char *path = recovery_path(session);
    if (recovery_waiting(session) == 0)
        return fail(error, "no unsaved steps are kept for %s", session->model->path);
    /* The file stays until these steps are saved or given up. */
    session->files->owns_recovery = recipe_replay(session, path, error);
    return session->files->owns_recovery;
}

void recovery_discard(Session *session) {
    g_autofree char *path = recovery_path(session);
    g_remove(path);
    session->files->owns_recovery = false;
}
