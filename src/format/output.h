/* A file being saved. It is written beside its destination and takes that name only when it is
 * whole and on disk, so what was there survives a full disk, Ctrl-C and a kill.
 *
 * Errors give the cause without the path, which format_save adds. */
#pragma once

#include "ir/weights/storage.h"
#include <stdio.h>

typedef struct Output Output;

/* A symbolic link at `path` is followed, and a file that is replaced hands down its mode. */
Output *output_open(const char *path, GError **error);
/* Discards what was written, unless it was committed. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* About how many bytes will be written, for the progress bar. */
void output_expect(Output *output, uint64_t size);
uint64_t output_position(const Output *output);

/* These report progress, and fail on Ctrl-C. */
bool output_write(Output *output, const void *bytes, uint64_t length, GError **error);
bool output_copy_source(Output *output, Source *source, uint64_t start, uint64_t length,
                        GError **error);
bool output_copy_storage(Output *output, const Storage *storage, GError **error);

/* Overwrites bytes that were written earlier. */
bool output_patch(Output *output, uint64_t offset, const void *bytes, size_t length,
                  GError **error);

/* For code that prints. Errors on it come to light in output_commit. */
FILE *output_stream(Output *output);

/* Where what was written so far can be read, until it is committed; NULL on failure. */
const char *output_draft_path(Output *output, GError **error);

/* Brings all the files to disk, and only then renames each, in order: data files go first. */
bool output_commit(Output *const *outputs, int count, GError **error);
