#include "format/output.h"

#include "base/file.h"
#include "base/progress.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK = 256 << 10, CACHED = 8 << 20 };

struct Output {
    char *path;
    char *temporary; /* NULL once there is nothing to remove */
    FILE *stream;
    uint64_t position, expected;
};

static bool fail_with_errno(GError **error) {
    int code = errno;
    bool no_room = code == ENOSPC || code == EDQUOT || code == EFBIG;
    return fail(error, "cannot save: %s; %s", g_strerror(code),
                no_room ? "make room, or save elsewhere" : "save elsewhere");
}

static bool create_temporary(Output *output, GError **error) {
    g_autofree char *folder = g_path_get_dirname(output->path);
    g_autofree char *name = g_build_filename(folder, ".dimscope-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_with_errno(error);
    output->temporary = g_steal_pointer(&name);
    output->stream = fdopen(descriptor, "wb");
    if (!output->stream) {
        fail_with_errno(error);
        close(descriptor);
    }
    return output->stream != NULL;
}

static void inherit_access(int descriptor, const struct stat *old) {
    /* Only root can give a file away, but anyone can keep a group of their own. */
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0)
        g_debug("the saved file changes hands: %s", g_strerror(errno));
    fchmod(descriptor, old->st_mode & 0777);
}

static bool start(Output *output, const char *path, GError **error) {
    struct stat old;
    bool replaces = stat(path, &old) == 0;
    if (!replaces && errno != ENOENT)
        return fail_with_errno(error);
    if (replaces && !S_ISREG(old.st_mode))
        return fail(error, "cannot save: it is %s; name a file",
                    S_ISDIR(old.st_mode) ? "a folder" : "a device or a pipe");
    if (replaces && access(path, W_OK) != 0)
        return fail_with_errno(error);
    output->path = file_follow_links(path);
    if (!create_temporary(output, error))
        return false;
    if (replaces)
        inherit_access(fileno(output->stream), &old);
    return true;
}

Output *output_open(const char *path, GError **error) {
    /* A limit on file size then fails the write, where it would kill the program. */
    (void)signal(SIGXFSZ, SIG_IGN);
    g_autoptr(Output) output = g_new0(Output, 1);
    return start(output, path, error) ? g_steal_pointer(&output) : NULL;
}

void output_free(Output *output) {
    if (!output)
        return;
    if (output->stream)
        (void)fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->path);
    g_free(output);
}

void output_expect(Output *output, uint64_t size) {
    output->expected = size;
}

uint64_t output_position(const Output *output) {
    return output->position;
}

FILE *output_stream(Output *output) {
    return output->stream;
}

bool output_write(Output *output, const void *bytes, uint64_t length, GError **error) {
    for (uint64_t done = 0; done < length; done += BLOCK) {
        size_t part = MIN(length - done, BLOCK);
        if (fwrite((const char *)bytes + done, 1, part, output->stream) != part)
            return fail_with_errno(error);
        output->position += part;
        /* The disk can start on what is written, and the kernel use its pages again: finding new
         * ones for a large model can cost more than the copying. */
        if (output->position % CACHED < part)
            posix_fadvise(fileno(output->stream), 0, 0, POSIX_FADV_DONTNEED);
        if (!progress_report("saving", MIN(output->position, output->expected), output->expected,
                             error))
            return false;
    }
    return true;
}

bool output_copy_source(Output *output, Source *source, uint64_t start, uint64_t length,
                        GError **error) {
    g_autofree char *block = g_malloc(MIN(length, BLOCK));
    for (uint64_t done = 0; done < length; done += BLOCK) {
        uint64_t part = MIN(length - done, BLOCK);
        if (!source_read(source, start + done, part, block, error) ||
            !output_write(output, block, part, error))
            return false;
    }
    return true;
}

bool output_copy_storage(Output *output, const Storage *storage, GError **error) {
    g_autofree char *block = g_malloc(MIN(storage->size, BLOCK));
    for (uint64_t done = 0; done < storage->size; done += BLOCK) {
        uint64_t part = MIN(storage->size - done, BLOCK);
        if (!storage_read(storage, done, part, block, error) ||
            !output_write(output, block, part, error))
            return false;
    }
    return true;
}

bool output_patch(Output *output, uint64_t offset, const void *bytes, size_t length,
                  GError **error) {
    if (fflush(output->stream) != 0 ||
        pwrite(fileno(output->stream), bytes, length, (off_t)offset) != (ssize_t)length)
        return fail_with_errno(error);
    return true;
}

const char *output_draft_path(Output *output, GError **error) {
    return fflush(output->stream) == 0 || fail_with_errno(error) ? output->temporary : NULL;
}

static bool bring_to_disk(Output *output, GError **error) {
    if (fflush(output->stream) != 0 || ferror(output->stream) ||
        fsync(fileno(output->stream)) != 0 || fclose(g_steal_pointer(&output->stream)) != 0)
        return fail_with_errno(error);
    return true;
}

bool output_commit(Output *const *outputs, int count, GError **error) {
    for (int i = 0; i < count; i++)
        if (!bring_to_disk(outputs[i], error) ||
            !progress_report("saving", outputs[i]->expected, outputs[i]->expected, error))
            return false;
    for (int i = 0; i < count; i++) {
        if (rename(outputs[i]->temporary, outputs[i]->path) != 0)
            return fail_with_errno(error);
        g_clear_pointer(&outputs[i]->temporary, g_free);
    }
    return true;
}
