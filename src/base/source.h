/* An open file that a model reads from.
 *
 * The descriptor stays open, so the bytes outlive a save that renames a new file over the path.
 * It is read and never mapped: a mapping would raise SIGBUS when someone re-exports in place. */
#pragma once

#include "base/error.h"
#include <stdint.h>

typedef struct Source Source;

/* Fails unless `path` is a readable regular file. */
Source *source_open(const char *path, GError **error);
void source_close(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_close)

/* Some bytes of a file. */
typedef struct {
    Source *source; /* NULL for none */
    uint64_t start, size;
} ByteRange;

const char *source_path(const Source *source);
uint64_t source_size(const Source *source);
int source_descriptor(const Source *source);

/* Reads exactly `length` bytes. Fails with ERROR_FILE_CHANGED if the file was written to. */
bool source_read(Source *source, uint64_t offset, uint64_t length, void *out, GError **error);
/* All of it, with a NUL after. The caller has looked at the size, and frees it. */
char *source_read_all(Source *source, GError **error);
/* The same check alone, for code that reads the descriptor itself. */
bool source_check_unchanged(const Source *source, GError **error);
