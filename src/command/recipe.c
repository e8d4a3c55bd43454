#include "command/recipe.h"

#include "base/file.h"
#include "base/progress.h"
#include "command/command.h"
#include "command/session_files.h"
#include "command/words.h"
#include "format/output.h"
#include "target/target.h"
#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#define HEADER "# dimscope recipe "
#define STEP_COMMENT "# step "
enum { RECIPE_VERSION = 1, MAX_RECIPE_BYTES = 64 << 20 };

bool recipe_save_from(const Session *session, guint first, const char *path, GError **error) {
    g_autoptr(Output) output = output_open(path, error);
    if (output) {
        FILE *stream = output_stream(output);
        fprintf(stream, HEADER "%d\n", RECIPE_VERSION);
        g_autofree char *choice = target_choice();
        if (*choice)
            fprintf(stream, "target %s\n", choice);
        for (guint i = first; i < history_position(session->model); i++)
            fprintf(stream, "\n" STEP_COMMENT "%u\n%s\n", i - first + 1,
                    history_step(session->model, i)->command);
        if (output_commit(&output, 1, error))
            return true;
    }
    g_prefix_error(error, "%s: ", path);
    return false;
}

bool recipe_save(const Session *session, const char *path, GError **error) {
    return recipe_save_from(session, 0, path, error);
}

static char **read_lines(const char *path, GError **error) {
    g_autoptr(Source) source = source_open(path, error);
    if (!source)
        return NULL;
    bool too_large = source_size(source) > MAX_RECIPE_BYTES;
    g_autofree char *text = too_large ? g_strdup("") : source_read_all(source, error);
    if (!text)
        return NULL;
    if (strlen(text) != source_size(source)) {
        fail(error, "%s: it is not UTF-8 text, so it is no recipe; :recipe FILE saves one", path);
        return NULL;
    }
    const char *start = text + file_bom_length(text);
    char **lines = g_strsplit(start, strchr(start, '\n') ? "\n" : "\r", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    return lines;
}

guint recipe_count_steps(const char *path) {
    g_auto(GStrv) lines = read_lines(path, NULL);
    guint count = 0;
    for (char **line = lines; line && *line; line++)
        count += g_str_has_prefix(*line, STEP_COMMENT);
    return count;
}

static bool replay_line(Session *session, const char *line, GError **error) {
    if (g_str_has_prefix(line, HEADER) &&
        g_ascii_strtoll(line + strlen(HEADER), NULL, 10) > RECIPE_VERSION)
        return fail(error, "a newer dimscope wrote this recipe; upgrade to replay it");
    return line[0] == '#' || command_run(session, line, error);
}

bool recipe_replay(Session *session, const char *path, GError **error) {
    g_auto(GStrv) lines = read_lines(path, error);
    for (guint i = 0; lines && lines[i] && !session->quit; i++) {
        if (!progress_report("Replaying", i, 0, error) || !replay_line(session, lines[i], error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return false;
        }
    }
    return lines != NULL;
}

char *recipe_step_name(const Step *step) {
    const char *last_line = strrchr(step->command, '\n'),
               *cursor = last_line ? last_line + 1 : step->command;
    g_autofree char *first = words_take(&cursor);
    char *pass = g_strcmp0(first, "pass") == 0 ? words_take(&cursor) : NULL;
    return pass ? pass : g_strdup(first ? first : "step");
}

/* In the user's state folder, under a name made from the model's path. */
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
