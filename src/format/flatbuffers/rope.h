/* The bytes of a file that is yet to be written, as a list of where each run of them lies now.
 * Weights are thus laid out without being read. */
#pragma once

#include "format/output.h"

/* From memory if it has `bytes`, else from `storage`, else from `source`. */
typedef struct {
    const void *bytes;
    const Storage *storage;
    Source *source;
    uint64_t start, size;
} Run;

typedef struct {
    uint64_t size;
    uint64_t alignment; /* that its start needs: the largest that any part was given */
    GArray *parts;
} Rope;

Rope *rope_new(uint64_t alignment);
void rope_free(Rope *rope);

/* Each appends at the next multiple of the alignment, after zeros, and returns that position.
 * What a run points to must outlive the rope. */
uint64_t rope_add(Rope *rope, Run run, uint64_t alignment);
uint64_t rope_join(Rope *rope, const Rope *other);

bool rope_write(const Rope *rope, Output *output, GError **error);
/* For a rope that is one run of a file. */
GBytes *rope_read(const Rope *rope, GError **error);

uint64_t rope_align(uint64_t position, uint64_t alignment);
/* The largest power of two, up to `most`, that divides `position`. */
uint64_t rope_alignment_of(uint64_t position, uint64_t most);
