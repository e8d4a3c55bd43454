#include "format/onnx/external.h"

#include "base/file.h"
#include "format/onnx/proto.h"
#include <sys/stat.h>

enum {
    MAX_OPEN_FILES = 200, /* some exporters write a file for each weight */
    MAX_MISSING_NOTES = 3,
    MIN_EXTERNAL_SIZE = 1024,
    PAGE = 4096, /* runtimes map large weights, from offsets that are multiples of this */
    MIN_PAGED_SIZE = 16 * PAGE,
    SMALL_ALIGNMENT = 64,
};

struct DataFile {
    const char *path;
    const char *trouble; /* why it cannot be read, or NULL */
    Source *source;      /* NULL past MAX_OPEN_FILES: it is then opened for each read */
    struct stat status;
    bool is_short; /* some weight lies past its end */
};

static bool is_within(const char *path, const char *folder) {
    if (!folder || !g_str_has_prefix(path, folder))
        return false;
    return path[strlen(folder)] == '/' || g_str_equal(folder, "/");
}

/* A link may lead into the folder that the model's own link leads to, as in download caches. */
static bool stays_in_folder(const char *model_path, const char *folder, const char *path) {
    if (!is_within(path, folder))
        return false;
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *real_model = realpath(model_path, NULL);
    g_autofree char *beside_model = real_model ? g_path_get_dirname(real_model) : NULL;
    return !real || is_within(real, folder) || is_within(real, beside_model);
}

static char *real_folder(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    char *real = realpath(folder, NULL);
    return real ? real : g_canonicalize_filename(folder, NULL);
}

static void open_data_file(OnnxFile *file, DataFile *data, const char *location) {
    Model *model = file->model;
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) source = source_open(data->path, &error);
    if (source && fstat(source_descriptor(source), &data->status) == 0) {
        if (file->n_open_data_files++ < MAX_OPEN_FILES)
            data->source =
                model_keep(model, g_steal_pointer(&source), (GDestroyNotify)source_close);
        return;
    }
    bool exists = g_file_test(data->path, G_FILE_TEST_EXISTS);
    g_autofree char *trouble =
        g_strdup_printf("the data file %s %s", location, exists ? "cannot be read" : "is missing");
    data->trouble = model_copy_text(model, trouble);
    guint n_missing = g_hash_table_size(file->data_files) - file->n_open_data_files;
    if (n_missing <= MAX_MISSING_NOTES)
        model_note(model, "%s: put it beside the model to read its weights", trouble);
    else if (n_missing == MAX_MISSING_NOTES + 1)
        model_note(model, "more data files are missing");
}

static DataFile *find_data_file(OnnxFile *file, const char *location) {
    DataFile *data = g_hash_table_lookup(file->data_files, location);
    if (data)
        return data;
    Model *model = file->model;
    g_autofree char *folder = real_folder(model->path);
    g_autofree char *path = g_canonicalize_filename(location, folder);
    if (g_path_is_absolute(location) || !stays_in_folder(model->path, folder, path)) {
        wire_fail(file->wire,
                  "the external data location '%s' is outside the model's folder, and is refused; "
                  "save the model again with its data beside it",
                  location);
        return NULL;
    }
    data = MODEL_NEW(model, DataFile, 1);
    data->path = model_copy_text(model, path);
    g_hash_table_insert(file->data_files, (char *)model_copy_text(model, location), data);
    open_data_file(file, data, location);
    return data;
}

static bool changed(const DataFile *data, GError **error) {
    g_set_error(error, DIMSCOPE_ERROR, ERROR_FILE_CHANGED,
                "%s was changed by another program; open the model again", data->path);
    return false;
}

static bool read_unopened(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                          GError **error) {
    const DataFile *data = storage->data;
    g_autoptr(Source) source = source_open(data->path, error);
    struct stat now;
    if (!source)
        return false;
    if (fstat(source_descriptor(source), &now) != 0 || !file_same_version(&now, &data->status))
        return changed(data, error);
    return source_read(source, storage->start + offset, length, out, error);
}

static uint64_t read_count(Wire *wire, Span text) {
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(wire_text(wire, text), 10, 0, INT64_MAX, &count, NULL))
        wire_fail(wire, "the offset or length '%s' of external data is no count of bytes",
                  wire_text(wire, text));
    return count;
}

Storage *external_storage(OnnxFile *file, TensorRecord *record, uint64_t size) {
    Wire *wire = file->wire;
    Model *model = file->model;
    Span rest = record->span, location = {0};
    uint64_t offset = 0, length = 0;
    Field entry;
    while (wire_next_of(wire, &rest, TENSOR_EXTERNAL_DATA, &entry)) {
        Span key = wire_find(wire, entry.payload, ENTRY_KEY).payload;
        Span value = wire_find(wire, entry.payload, ENTRY_VALUE).payload;
        if (wire_text_is(wire, key, "location"))
            location = value;
        else if (wire_text_is(wire, key, "offset"))
            offset = read_count(wire, value);
        else if (wire_text_is(wire, key, "length"))
            length = read_count(wire, value);
    }
    /* ONNX Runtime takes a length of 0 for one that is left out. */
    size = length ? length : size;
    if (span_size(location) == 0)
        wire_fail(wire, "a tensor's external data has no location");
    DataFile *data = wire->error ? NULL : find_data_file(file, wire_text(wire, location));
    record->data_file = data;
    if (!data || data->trouble)
        return storage_unreadable(model, data ? data->trouble : "its location is refused");
    uint64_t available = (uint64_t)data->status.st_size;
    if (offset > available || size > available - offset) {
        if (!data->is_short)
            model_note(model, "the data file %s is cut off, or is another model's: copy it again",
                       wire_text(wire, location));
        data->is_short = true;
        return storage_unreadable(model, "its data file is cut off");
    }
    if (data->source)
        return storage_in_file(model, data->source, offset, size);
    Storage *storage = storage_with_reader(model, size, read_unopened, data);
    storage->start = offset;
    return storage;
}

typedef struct {
    const Storage *storage;
    uint64_t offset;
} Placed;

struct DataWriter {
    OnnxFile *file;
    bool in_place;
    char *path, *location;
    GArray *placed;
    uint64_t size;
};

bool external_is_data_file(OnnxFile *file, const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    g_autofree char *name = g_path_get_basename(path);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, file->data_files);
    for (gpointer location, entry; g_hash_table_iter_next(&iterator, &location, &entry);) {
        const DataFile *data = entry;
        if (g_str_equal(data->path, path) || (exists && file_same_inode(&status, &data->status)))
            return true;
        /* The saved model goes on naming a file that is missing. */
        if (data->trouble && g_str_equal(name, location))
            return true;
    }
    return false;
}

static char *real_place(const char *path) {
    g_autofree char *folder = real_folder(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_build_filename(folder, name, NULL);
}

DataWriter *data_writer_new(OnnxFile *file, const char *model_path) {
    DataWriter *writer = g_new0(DataWriter, 1);
    g_autofree char *target = real_place(model_path);
    g_autofree char *original = real_place(file->model->path);
    writer->file = file;
    writer->in_place = g_str_equal(target, original);
    writer->placed = g_array_new(false, false, sizeof(Placed));
    writer->path = g_strconcat(target, ".data", NULL);
    for (int i = 1;
         external_is_data_file(file, writer->path) || g_str_equal(writer->path, original); i++) {
        g_free(writer->path);
        writer->path = g_strdup_printf("%s.%d.data", target, i);
    }
    writer->location = g_path_get_basename(writer->path);
    return writer;
}

void data_writer_free(DataWriter *writer) {
    g_array_unref(writer->placed);
    g_free(writer->path);
    g_free(writer->location);
    g_free(writer);
}

static bool is_still_there(const DataFile *data) {
    struct stat now;
    return stat(data->path, &now) == 0 && file_same_version(&now, &data->status);
}

bool data_writer_takes(const DataWriter *writer, const Storage *storage) {
    const TensorRecord *record = storage->origin;
    if (!record)
        return g_hash_table_size(writer->file->data_files) > 0 &&
               storage->size >= MIN_EXTERNAL_SIZE;
    if (record->is_sparse)
        return data_writer_takes(writer, record->values) ||
               data_writer_takes(writer, record->indices);
    if (!record->data_file || record->data_file->trouble)
        return false;
    return !writer->in_place || !is_still_there(record->data_file);
}

static void add_count(Message *tensor, const char *key, uint64_t count) {
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    message_add_entry(tensor, TENSOR_EXTERNAL_DATA, key, text);
}

void data_writer_place(DataWriter *writer, const Storage *storage, Message *tensor) {
    if (storage->unreadable)
        wire_fail(writer->file->wire, "a weight cannot be brought along: %s", storage->unreadable);
    uint64_t alignment = storage->size >= MIN_PAGED_SIZE ? PAGE : SMALL_ALIGNMENT;
    Placed placed = {storage, (writer->size + alignment - 1) / alignment * alignment};
    g_array_append_val(writer->placed, placed);
    writer->size = placed.offset + storage->size;
    message_add_entry(tensor, TENSOR_EXTERNAL_DATA, "location", writer->location);
    add_count(tensor, "offset", placed.offset);
    add_count(tensor, "length", storage->size);
}

bool data_writer_write(DataWriter *writer, Output **output, GError **error) {
    static const uint8_t zeros[PAGE];
    if (writer->placed->len == 0)
        return true;
    *output = output_open(writer->path, error);
    if (!*output)
        return false;
    output_expect(*output, writer->size);
    for (guint i = 0; i < writer->placed->len; i++) {
        Placed placed = g_array_index(writer->placed, Placed, i);
        if (!output_write(*output, zeros, placed.offset - output_position(*output), error) ||
            !output_copy_storage(*output, placed.storage, error))
            return false;
    }
    return true;
}
