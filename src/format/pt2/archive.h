/* The zip archive around a program. */
#pragma once

#include "format/output.h"
#include "ir/model.h"

typedef struct Archive Archive;

typedef struct {
    Archive *archive;
    guint index;
    const char *name;
    uint64_t packed_size;
    uint32_t crc;
    Storage bytes; /* inflated if need be; reading them through checks the CRC */
} Member;

/* Reads the directory of the model's source. The archive lasts as long as the model. */
Archive *archive_open(Model *model, GError **error);
guint archive_length(const Archive *archive);
Member *archive_member(const Archive *archive, guint index);
Member *archive_find(const Archive *archive, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One member of an archive to be written. Exactly one of the last three is set. */
typedef struct {
    char *name;
    const Member *member;
    const Storage *storage;
    GBytes *bytes;
} Entry;

/* Stores each Entry uncompressed at a multiple of 64 bytes, as PyTorch does, so that it can be
 * mapped. */
bool archive_write(Output *output, const GArray *entries, GError **error);
