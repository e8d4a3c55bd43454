/* The bytes behind a weight, read on demand. A storage never changes, and lives as long as its
 * model. Weights that share bytes share one Storage, and differ in their types' offsets. */
#pragma once

#include "base/source.h"
#include "ir/type.h"

typedef struct Model Model;
typedef struct Storage Storage;

/* The range has been checked against the size. */
typedef bool (*StorageReader)(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                              GError **error);

struct Storage {
    uint64_t size;
    const char *unreadable;   /* NULL, or why there are no values: "it is pickled" */
    const Storage *undecoded; /* then the bytes that hold them somehow, where known */
    bool is_lost;             /* and no runtime will find them either */
    bool pinned;              /* the file cannot be saved without it, so its placeholder stays */
    StorageReader read;
    void *data;     /* the reader's own */
    Source *source; /* with `start`, where the bytes lie as they are; else NULL */
    uint64_t start;
    ByteRange stored; /* what it takes up in a file, however it is encoded there */
    void *origin;     /* the format's record of it; NULL if an edit made it */
};

Storage *storage_in_file(Model *model, Source *source, uint64_t start, uint64_t size);
/* Takes over the caller's reference. */
Storage *storage_in_memory(Model *model, GBytes *bytes);
/* For bytes that have to be inflated or decoded. */
Storage *storage_with_reader(Model *model, uint64_t size, StorageReader read, void *data);
Storage *storage_unreadable(Model *model, const char *why);
/* The same for a weight of which the model is not meant to have values: no bytes hold them. */
Storage *storage_absent(Model *model, const char *why);
Storage *storage_lost(Model *model, const char *why);

bool storage_read(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                  GError **error);
