/* XNNPACK stores a 4-bit weight with 8 added to each element, and starts each row on a new byte. */
#include "format/delegates/body.h"

#include <string.h>

enum { BIAS = 8 };

typedef struct {
    const Storage *stored;
    uint64_t count, row_length;
} Nibbles;

static uint64_t stored_index(const Nibbles *nibbles, uint64_t index) {
    return index + (nibbles->row_length % 2 ? index / nibbles->row_length : 0);
}

static bool read_nibbles(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                         GError **error) {
    const Nibbles *nibbles = storage->data;
    uint64_t first = 2 * offset, end = MIN(2 * (offset + length), nibbles->count);
    if (first >= end)
        return true;
    uint64_t start = stored_index(nibbles, first) / 2;
    uint64_t size = stored_index(nibbles, end - 1) / 2 + 1 - start;
    g_autofree uint8_t *bytes = g_malloc(size);
    if (!storage_read(nibbles->stored, start, size, bytes, error))
        return false;
    memset(out, 0, length);
    for (uint64_t i = first; i < end; i++) {
        uint64_t at = stored_index(nibbles, i);
        unsigned element = (bytes[at / 2 - start] >> (at % 2 * 4) & 0xfU) ^ BIAS;
        ((uint8_t *)out)[i / 2 - offset] |= (uint8_t)(element << (i % 2 * 4));
    }
    return true;
}

Storage *xnnpack_nibbles(Model *model, Storage *stored, const Type *type) {
    int64_t count;
    if (stored->unreadable || !sym_as_int(type_element_count(type), &count) || count == 0)
        return stored;
    uint64_t n_rows = type->rank > 0 ? (uint64_t)type->sizes[0]->number : 1;
    Nibbles *nibbles = MODEL_NEW(model, Nibbles, 1);
    *nibbles = (Nibbles){stored, (uint64_t)count, (uint64_t)count / n_rows};
    Storage *storage =
        stored_index(nibbles, nibbles->count - 1) / 2 >= stored->size
            ? storage_unreadable(model, "the file holds fewer values than its shape needs")
            : storage_with_reader(model, (nibbles->count + 1) / 2, read_nibbles, nibbles);
    storage->stored = stored->stored;
    return storage;
}
