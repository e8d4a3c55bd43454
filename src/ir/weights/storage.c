#include "ir/weights/storage.h"

#include "ir/model.h"
#include <string.h>

static bool read_file(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                      GError **error) {
    return source_read(storage->source, storage->start + offset, length, out, error);
}

static bool read_memory(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                        G_GNUC_UNUSED GError **error) {
    memcpy(out, (const char *)g_bytes_get_data(storage->data, NULL) + offset, length);
    return true;
}

Storage *storage_with_reader(Model *model, uint64_t size, StorageReader read, void *data) {
    Storage *storage = MODEL_NEW(model, Storage, 1);
    *storage = (Storage){.size = size, .read = read, .data = data};
    return storage;
}

Storage *storage_in_file(Model *model, Source *source, uint64_t start, uint64_t size) {
    Storage *storage = storage_with_reader(model, size, read_file, NULL);
    storage->source = source;
    storage->start = start;
    storage->stored = (ByteRange){source, start, size};
    return storage;
}

Storage *storage_in_memory(Model *model, GBytes *bytes) {
    model_keep(model, bytes, (GDestroyNotify)g_bytes_unref);
    return storage_with_reader(model, g_bytes_get_size(bytes), read_memory, bytes);
}

Storage *storage_unreadable(Model *model, const char *why) {
    Storage *storage = storage_with_reader(model, 0, NULL, NULL);
    storage->unreadable = model_intern(model, why);
    return storage;
}

Storage *storage_absent(Model *model, const char *why) {
    Storage *storage = storage_unreadable(model, why);
    storage->undecoded = storage_with_reader(model, 0, NULL, NULL);
    return storage;
}

bool storage_read(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                  GError **error) {
    if (storage->unreadable)
        return fail(error, "its values cannot be read: %s", storage->unreadable);
    if (offset > storage->size || length > storage->size - offset)
        return fail(error, "it reaches past the end of its stored bytes");
    return length == 0 || storage->read(storage, offset, length, out, error);
}

Storage *storage_lost(Model *model, const char *why) {
    Storage *storage = storage_unreadable(model, why);
    storage->is_lost = true;
    return storage;
}
