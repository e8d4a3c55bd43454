#include "base/source.h"

#include "base/file.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct Source {
    char *path;
    int descriptor;
    struct stat opened;
};

static const char *why_unusable(Source *source) {
    if (source->descriptor < 0 || fstat(source->descriptor, &source->opened) != 0)
        return errno == ENOENT ? "no such file; check the path" : g_strerror(errno);
    if (S_ISDIR(source->opened.st_mode))
        return "it is a folder; name a model file";
    return S_ISREG(source->opened.st_mode) ? NULL
                                           : "it is not a regular file; save it to one first";
}

Source *source_open(const char *path, GError **error) {
    g_autoptr(Source) source = g_new0(Source, 1);
    source->path = g_strdup(path);
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    source->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *why = why_unusable(source);
    if (!why)
        return g_steal_pointer(&source);
    fail(error, "%s: %s", path, why);
    return NULL;
}

void source_close(Source *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
    g_free(source->path);
    g_free(source);
}

const char *source_path(const Source *source) {
    return source->path;
}

uint64_t source_size(const Source *source) {
    return (uint64_t)source->opened.st_size;
}

int source_descriptor(const Source *source) {
    return source->descriptor;
}

static bool report_changed(const Source *source, GError **error) {
    g_set_error(error, DIMSCOPE_ERROR, ERROR_FILE_CHANGED,
                "%s was rewritten after it was opened; open it again (:reopen)", source->path);
    return false;
}

bool source_check_unchanged(const Source *source, GError **error) {
    struct stat now;
    bool same = fstat(source->descriptor, &now) == 0 && file_same_version(&now, &source->opened);
    return same || report_changed(source, error);
}

bool source_read(Source *source, uint64_t offset, uint64_t length, void *out, GError **error) {
    if (offset > source_size(source) || length > source_size(source) - offset)
        return fail(error, "%s ends before the data that it refers to; it may be cut off",
                    source->path);
    for (uint64_t done = 0; done < length;) {
        ssize_t count =
            pread(source->descriptor, (char *)out + done, length - done, (off_t)(offset + done));
        if (count == 0)
            return report_changed(source, error);
        if (count < 0 && errno != EINTR)
            return fail(error, "cannot read %s: %s", source->path, g_strerror(errno));
        done += (uint64_t)MAX(count, 0);
    }
    /* Afterwards, so that a write during the read shows too. */
    return source_check_unchanged(source, error);
}

char *source_read_all(Source *source, GError **error) {
    g_autofree char *bytes = g_malloc0(source_size(source) + 1);
    return source_read(source, 0, source_size(source), bytes, error) ? g_steal_pointer(&bytes)
                                                                     : NULL;
}
