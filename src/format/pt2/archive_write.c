/* libzip can neither align a member nor copy one without computing its CRC twice, and an archive
 * of stored members is only three kinds of record. */
#include "format/pt2/archive.h"

#include <string.h>
#include <zlib.h>

enum {
    ALIGNMENT = 64,
    LOCAL_HEADER_SIZE = 30,
    LOCAL_CRC_OFFSET = 14,
    EXTRA_HEADER_SIZE = 4,
    ZIP64_FIELD = 0x0001,
    PADDING_FIELD = 'F' | 'B' << 8, /* as PyTorch marks it */
    PLAIN_VERSION = 20,
    ZIP64_VERSION = 45,
    UTF8_NAME = 1 << 11,
    FIRST_DOS_DATE = 1 << 5 | 1, /* the same model always gives the same bytes */
    BLOCK = 256 << 10,
};

typedef struct {
    const char *name;
    uint64_t size, offset;
    uint32_t crc;
} Header;

static void put(GByteArray *out, int width, uint64_t number) {
    guint64 little = GUINT64_TO_LE(number);
    g_byte_array_append(out, (const guint8 *)&little, width);
}

static void put_text(GByteArray *out, const char *text) {
    g_byte_array_append(out, (const guint8 *)text, (guint)strlen(text));
}

static bool is_wide(const Header *header) {
    return header->size >= UINT32_MAX || header->offset >= UINT32_MAX;
}

/* The fields that the local and the central header share. */
static void put_common(GByteArray *out, const Header *header, size_t extra_length) {
    put(out, 2, is_wide(header) ? ZIP64_VERSION : PLAIN_VERSION);
    put(out, 2, g_utf8_validate(header->name, -1, NULL) ? UTF8_NAME : 0);
    put(out, 4, 0); /* stored, at midnight */
    put(out, 2, FIRST_DOS_DATE);
    put(out, 4, header->crc);
    put(out, 4, is_wide(header) ? UINT32_MAX : header->size);
    put(out, 4, is_wide(header) ? UINT32_MAX : header->size);
    put(out, 2, strlen(header->name));
    put(out, 2, extra_length);
}

static void put_wide_sizes(GByteArray *out, const Header *header, size_t field_length) {
    put(out, 2, ZIP64_FIELD);
    put(out, 2, field_length - EXTRA_HEADER_SIZE);
    put(out, 8, header->size);
    put(out, 8, header->size);
}

static void put_local_header(GByteArray *out, const Header *header) {
    size_t wide_length = is_wide(header) ? EXTRA_HEADER_SIZE + 2 * sizeof(uint64_t) : 0;
    uint64_t unpadded =
        header->offset + LOCAL_HEADER_SIZE + strlen(header->name) + wide_length + EXTRA_HEADER_SIZE;
    size_t padding = (ALIGNMENT - unpadded % ALIGNMENT) % ALIGNMENT;
    put_text(out, "PK\3\4");
    put_common(out, header, wide_length + EXTRA_HEADER_SIZE + padding);
    put_text(out, header->name);
    if (wide_length)
        put_wide_sizes(out, header, wide_length);
    put(out, 2, PADDING_FIELD);
    put(out, 2, padding);
    for (size_t i = 0; i < padding; i++)
        put_text(out, "Z");
}

static void put_central_header(GByteArray *out, const Header *header) {
    size_t wide_length = is_wide(header) ? EXTRA_HEADER_SIZE + 3 * sizeof(uint64_t) : 0;
    put_text(out, "PK\1\2");
    put(out, 2, ZIP64_VERSION);
    put_common(out, header, wide_length);
    put(out, 6, 0); /* no comment, first disk, binary */
    put(out, 4, 0); /* no attributes */
    put(out, 4, wide_length ? UINT32_MAX : header->offset);
    put_text(out, header->name);
    if (wide_length) {
        put_wide_sizes(out, header, wide_length);
        put(out, 8, header->offset);
    }
}

static void put_wide_end(GByteArray *out, guint count, uint64_t start, uint64_t length) {
    put_text(out, "PK\6\6");
    put(out, 8, 44); /* the bytes that follow */
    put(out, 2, ZIP64_VERSION);
    put(out, 2, ZIP64_VERSION);
    put(out, 8, 0); /* disks */
    put(out, 8, count);
    put(out, 8, count);
    put(out, 8, length);
    put(out, 8, start);
    put_text(out, "PK\6\7");
    put(out, 4, 0);
    put(out, 8, start + length);
    put(out, 4, 1);
}

/* Ends a directory that will be written at `start`. */
static void put_end(GByteArray *directory, guint count, uint64_t start) {
    uint64_t length = directory->len;
    if (count >= UINT16_MAX || start + length >= UINT32_MAX)
        put_wide_end(directory, count, start, length);
    put_text(directory, "PK\5\6");
    put(directory, 4, 0); /* disks */
    put(directory, 2, MIN(count, UINT16_MAX));
    put(directory, 2, MIN(count, UINT16_MAX));
    put(directory, 4, length);
    put(directory, 4, MIN(start, UINT32_MAX));
    put(directory, 2, 0); /* no comment */
}

static uint64_t size_of(const Entry *entry) {
    if (entry->bytes)
        return g_bytes_get_size(entry->bytes);
    return entry->member ? entry->member->bytes.size : entry->storage->size;
}

/* The CRC goes into the header afterwards, as the bytes may be costly to produce twice. */
static bool write_storage(Output *output, const Storage *storage, Header *header, GError **error) {
    g_autofree uint8_t *block = g_malloc(BLOCK);
    for (uint64_t done = 0; done < storage->size; done += BLOCK) {
        uint64_t part = MIN(storage->size - done, BLOCK);
        if (!storage_read(storage, done, part, block, error) ||
            !output_write(output, block, part, error))
            return false;
        header->crc = (uint32_t)crc32_z(header->crc, block, part);
    }
    guint32 little = GUINT32_TO_LE(header->crc);
    return output_patch(output, header->offset + LOCAL_CRC_OFFSET, &little, sizeof little, error);
}

/* A member keeps its CRC, which is checked as it is copied. */
static bool write_entry(Output *output, const Entry *entry, GByteArray *directory, GError **error) {
    const void *bytes = entry->bytes ? g_bytes_get_data(entry->bytes, NULL) : NULL;
    Header header = {entry->name, size_of(entry), output_position(output)};
    if (!entry->storage)
        header.crc = entry->member ? entry->member->crc : (uint32_t)crc32_z(0, bytes, header.size);
    g_autoptr(GByteArray) local = g_byte_array_new();
    put_local_header(local, &header);
    if (!output_write(output, local->data, local->len, error))
        return false;
    bool written = entry->member    ? output_copy_storage(output, &entry->member->bytes, error)
                   : entry->storage ? write_storage(output, entry->storage, &header, error)
                                    : output_write(output, bytes, header.size, error);
    put_central_header(directory, &header);
    return written;
}

bool archive_write(Output *output, const GArray *entries, GError **error) {
    uint64_t total = 0;
    for (guint i = 0; i < entries->len; i++)
        total += size_of(&g_array_index(entries, Entry, i));
    output_expect(output, total);
    g_autoptr(GByteArray) directory = g_byte_array_new();
    for (guint i = 0; i < entries->len; i++)
        if (!write_entry(output, &g_array_index(entries, Entry, i), directory, error))
            return false;
    put_end(directory, entries->len, output_position(output));
    return output_write(output, directory->data, directory->len, error);
}
