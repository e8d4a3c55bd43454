#include "format/onnx/external.h"

#include "base/file.h"
#include "format/onnx/proto.h"
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_OPEN_FILES = 200, /* some exporters write a file for each weight */
    MAX_MISSING_NOTES = 3,
    MIN_EXTERNAL_SIZE = 1024,
    PAGE = 4096, /* runtimes map large weights, from offsets that are multiples of this */
    MIN_PAGED_SIZE = 16 * PAGE,
    SMALL_ALIGNMENT = 64,
};

struct DataFile {
    const char *path, *folder;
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

/* The file that a save to `path` replaces. */
static char *real_place(const char *path) {
    g_autofree char *followed = file_follow_links(path);
    g_autofree char *folder = real_folder(followed);
    g_autofree char *name = g_path_get_basename(followed);
    return g_build_filename(folder, name, NULL);
}

/* Beside the model's link, where runtimes look; else beside the file that it leads to. */
static char *folder_holding(const char *model_path, const char *location) {
    g_autofree char *near = real_folder(model_path);
    g_autofree char *real = real_place(model_path);
    g_autofree char *far = g_path_get_dirname(real);
    g_autofree char *in_near = g_build_filename(near, location, NULL);
    g_autofree char *in_far = g_build_filename(far, location, NULL);
    bool only_far =
        !g_file_test(in_near, G_FILE_TEST_EXISTS) && g_file_test(in_far, G_FILE_TEST_EXISTS);
    return g_strdup(only_far ? far : near);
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
    g_autofree char *folder = folder_holding(model->path, location);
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
    data->folder = model_intern(model, folder);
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
        return storage_lost(model, data ? data->trouble : "its location is refused");
    uint64_t available = (uint64_t)data->status.st_size;
    if (offset > available || size > available - offset) {
        if (!data->is_short)
            model_note(model, "the data file %s is cut off, or is another model's: copy it again",
                       wire_text(wire, location));
        data->is_short = true;
        return storage_lost(model, "its data file is cut off");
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
    char *target;          /* the model's file, past any link */
    char *near;            /* the folder that it was named in */
    char *path, *location; /* NULL until something is placed */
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

typedef enum {
    IN_MODEL,
    IN_FUNCTION,
    IN_GRAPH,
    IN_NODE,
    IN_ATTRIBUTE,
    IN_SPARSE,
    IN_TENSOR,
    IN_ENTRY
} Nest;

static const struct {
    Nest outer;
    uint32_t number;
    Nest inner;
} ways_to_locations[] = {
    {IN_MODEL, MODEL_GRAPH, IN_GRAPH},
    {IN_MODEL, MODEL_FUNCTION, IN_FUNCTION},
    {IN_FUNCTION, FUNCTION_NODE, IN_NODE},
    {IN_FUNCTION, FUNCTION_DEFAULT, IN_ATTRIBUTE},
    {IN_GRAPH, GRAPH_NODE, IN_NODE},
    {IN_GRAPH, GRAPH_INITIALIZER, IN_TENSOR},
    {IN_GRAPH, GRAPH_SPARSE_INITIALIZER, IN_SPARSE},
    {IN_NODE, CALL_ATTRIBUTE, IN_ATTRIBUTE},
    {IN_ATTRIBUTE, ATTRIBUTE_T, IN_TENSOR},
    {IN_ATTRIBUTE, ATTRIBUTE_TENSORS, IN_TENSOR},
    {IN_ATTRIBUTE, ATTRIBUTE_G, IN_GRAPH},
    {IN_ATTRIBUTE, ATTRIBUTE_GRAPHS, IN_GRAPH},
    {IN_ATTRIBUTE, ATTRIBUTE_SPARSE_TENSOR, IN_SPARSE},
    {IN_ATTRIBUTE, ATTRIBUTE_SPARSE_TENSORS, IN_SPARSE},
    {IN_SPARSE, SPARSE_VALUES, IN_TENSOR},
    {IN_SPARSE, SPARSE_INDICES, IN_TENSOR},
    {IN_TENSOR, TENSOR_EXTERNAL_DATA, IN_ENTRY},
};

static bool names_file(Wire *wire, Span span, Nest nest, int depth, const char *folder,
                       const char *path) {
    if (nest == IN_ENTRY) {
        g_autofree char *named =
            g_build_filename(folder, wire_find_text(wire, span, ENTRY_VALUE), NULL);
        return g_str_equal(wire_find_text(wire, span, ENTRY_KEY), "location") &&
               file_is_same(named, path);
    }
    Field field;
    while (depth < 4 * MAX_NESTING && wire_next(wire, &span, &field))
        for (size_t i = 0; i < G_N_ELEMENTS(ways_to_locations); i++)
            if (ways_to_locations[i].outer == nest && ways_to_locations[i].number == field.number &&
                names_file(wire, field.payload, ways_to_locations[i].inner, depth + 1, folder,
                           path))
                return true;
    return false;
}

/* Whether the first file, read as a model in `folder`, has weights in the second. */
static bool uses_data_file(const char *model_path, const char *folder, const char *path) {
    g_autoptr(Source) source = source_open(model_path, NULL);
    g_autoptr(Wire) wire = source ? wire_new(source) : NULL;
    return wire && names_file(wire, (Span){0, source_size(source)}, IN_MODEL, 0, folder, path);
}

static bool has_other_user(const char *folder, const char *ending, const char *target,
                           const char *path) {
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        if (!g_str_has_suffix(lower, ending))
            continue;
        g_autofree char *other = g_build_filename(folder, name, NULL);
        g_autofree char *real = real_place(other);
        if (!g_str_equal(real, target) && !g_str_equal(other, path) &&
            uses_data_file(other, folder, path))
            return true;
    }
    /* A location leads only downwards, so any other user lies above. */
    g_autofree char *above = g_path_get_dirname(folder);
    return !g_str_equal(above, folder) && has_other_user(above, ".onnx", target, path);
}

/* A copy of the model that is being replaced uses its data file as well, whatever it is called. */
static bool is_only_used_by(const char *target, const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    return uses_data_file(target, folder, path) && access(folder, R_OK) == 0 &&
           !has_other_user(folder, "", target, path);
}

static bool may_write(const DataWriter *writer) {
    g_autofree char *near = g_build_filename(writer->near, writer->location, NULL);
    g_autofree char *original = real_place(writer->file->model->path);
    struct stat status;
    /* One of that name beside the link would be found in its place. */
    if (g_file_test(near, G_FILE_TEST_EXISTS) && !file_is_same(near, writer->path))
        return false;
    if (external_is_data_file(writer->file, writer->path) || g_str_equal(writer->path, original))
        return false;
    return lstat(writer->path, &status) != 0 ||
           (S_ISREG(status.st_mode) && is_only_used_by(writer->target, writer->path));
}

/* onnx refuses a location that holds ".." or is not UTF-8, and takes '#' to mean memory. */
static char *location_for(const char *target, int number) {
    g_autofree char *name = g_path_get_basename(target);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    GString *location = g_string_new(g_strdelimit(valid, "#\\", '_'));
    g_string_append_printf(location, number ? ".%d.data" : ".data", number);
    while (strstr(location->str, ".."))
        g_string_replace(location, "..", ".", 0);
    return g_string_free(location, FALSE);
}

/* The data files that stay and the new one must all be found from one folder. */
static char *folder_for(const DataWriter *writer) {
    GHashTableIter iterator;
    gpointer data;
    g_hash_table_iter_init(&iterator, writer->file->data_files);
    if (writer->in_place && g_hash_table_iter_next(&iterator, NULL, &data))
        return g_strdup(((DataFile *)data)->folder);
    return g_path_get_dirname(writer->target);
}

static void choose_name(DataWriter *writer) {
    g_autofree char *folder = folder_for(writer);
    int number = 0;
    do {
        g_free(writer->location);
        g_free(writer->path);
        writer->location = location_for(writer->target, number++);
        writer->path = g_build_filename(folder, writer->location, NULL);
    } while (!may_write(writer));
    if (!g_str_equal(folder, writer->near))
        model_note(writer->file->model,
                   "its weights are in %s; a runtime finds them if it is given the model as %s",
                   writer->path, writer->target);
    else if (number > 1)
        model_note(writer->file->model, "%s are in %s, since the usual name is taken",
                   writer->in_place ? "the new weights" : "its weights", writer->location);
}

DataWriter *data_writer_new(OnnxFile *file, const char *model_path) {
    DataWriter *writer = g_new0(DataWriter, 1);
    g_autofree char *original = real_place(file->model->path);
    writer->file = file;
    writer->target = real_place(model_path);
    writer->near = real_folder(model_path);
    writer->in_place = g_str_equal(writer->target, original);
    writer->placed = g_array_new(false, false, sizeof(Placed));
    return writer;
}

void data_writer_free(DataWriter *writer) {
    g_array_unref(writer->placed);
    g_free(writer->target);
    g_free(writer->near);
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
    if (!writer->path)
        choose_name(writer);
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
