#include "format/pte/pte.h"
#include "format/pte/reader.h"
#include "ops/dialect.h"

#include "base/printable.h"
#include <inttypes.h>
#include <string.h>

bool segments_locate(const Segments *segments, uint64_t index, uint64_t *start, uint64_t *size) {
    FlatTable segment = flat_table_item(segments->list, index);
    uint64_t end;

    *size = flat_uint(segment, SEGMENT_SIZE, 8);
    *start = 0;
    if (*size &&
        (!g_uint64_checked_add(start, segments->base, flat_uint(segment, SEGMENT_OFFSET, 8)) ||
         !g_uint64_checked_add(&end, *start, *size) || end > source_size(segments->source)))
        return flat_fault(segment.flat, "segment %" PRIu64 " ends after the file does", index);
    return flat_check(segment.flat, NULL);
}

/* `first` is the number of the layout's first field in that table. */
static const Type *read_layout(FlatTable table, int first) {
    return pte_tensor_type(flat_int(table, first + DATA_LAYOUT_DTYPE, 1),
                           flat_vector(table, first + DATA_LAYOUT_SIZES, 4),
                           flat_vector(table, first + DATA_LAYOUT_ORDER, 1));
}

/* An earlier file's key stands. */
static void publish(Reader *reader, NamedData *data) {
    if (!g_hash_table_contains(reader->named, data->key))
        g_hash_table_insert(reader->named, (char *)data->key, data);
}

static void add_entry(Reader *reader, NamedData entry) {
    NamedData *data = MODEL_NEW(reader->model, NamedData, 1);

    *data = entry;
    data->key = model_copy_text(reader->model, entry.key);
    data->storage->origin = data;
    if (data->file)
        g_ptr_array_add(data->file->entries, data);
    else
        publish(reader, data);
}

static void add_named_data(Reader *reader, const Segments *segments, FlatVector entries,
                           DataFile *file) {
    for (uint32_t i = 0; i < entries.count; i++) {
        FlatTable entry = flat_table_item(entries, i), layout = flat_table(entry, NAMED_LAYOUT);
        uint64_t start, size;

        if (!segments_locate(segments, flat_uint(entry, NAMED_SEGMENT, 4), &start, &size))
            return;
        add_entry(reader, (NamedData){flat_string(entry, NAMED_KEY),
                                      storage_in_file(reader->model, segments->source, start, size),
                                      layout.at ? read_layout(layout, 0) : NULL, file});
    }
}

static void add_old_tensors(Reader *reader, const Segments *segments, FlatVector tensors,
                            DataFile *file) {
    for (uint32_t i = 0; i < tensors.count; i++) {
        FlatTable tensor = flat_table_item(tensors, i);
        const Type *type = read_layout(tensor, OLD_TENSOR_LAYOUT);
        uint64_t offset = flat_uint(tensor, OLD_TENSOR_OFFSET, 8), start, size, bytes;

        if (!segments_locate(segments, flat_uint(tensor, OLD_TENSOR_SEGMENT, 4), &start, &size))
            return;
        if (offset <= size && type_bytes(type, NULL, &bytes) && bytes <= size - offset)
            add_entry(reader, (NamedData){flat_string(tensor, OLD_TENSOR_NAME),
                                          storage_in_file(reader->model, segments->source,
                                                          start + offset, bytes),
                                          type, file});
    }
}

static bool read_data_file(Reader *reader, DataFile *file, GError **error) {
    Source *source = file->source;
    uint64_t budget = source_size(source) * 2;
    g_autoptr(Flat) flat = flat_open(source, 0, source_size(source), &budget);
    if (!flat_has_magic(flat, 4, "FT01") || !flat_has_magic(flat, HEADER_START, "FH01"))
        return fail(error, "it is no ExecuTorch data file");

    FlatTable root = flat_root(flat);
    bool is_old = flat_table(root, OLD_DATA_FILE_SEGMENTS).at != 0;
    Segments segments = {
        source,
        flat_vector(root, is_old ? OLD_DATA_FILE_SEGMENTS : DATA_FILE_SEGMENTS, FLAT_OFFSET),
        flat_number_at(flat, DATA_HEADER_SEGMENT_BASE, 8)};
    if (is_old)
        add_old_tensors(reader, &segments, flat_vector(root, OLD_DATA_FILE_TENSORS, FLAT_OFFSET),
                        file);
    else
        add_named_data(reader, &segments, flat_vector(root, DATA_FILE_NAMED_DATA, FLAT_OFFSET),
                       file);
    model_add_region(reader->model, BYTES_GRAPHS, (ByteRange){source, 0, segments.base});
    container_add_segments(reader->model, &segments, BYTES_DEAD);
    if (!flat_check(flat, error))
        return false;
    for (guint i = 0; i < file->entries->len; i++)
        publish(reader, file->entries->pdata[i]);
    g_ptr_array_add(reader->file->data_files, file);
    return true;
}

static GPtrArray *new_list(Model *model) {
    return model_keep(model, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

char *data_file_name(const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    char *dot = strrchr(name, '.');

    if (dot)
        *dot = '\0';
    return g_strconcat(name, ".ptd", NULL);
}

bool ptd_recognize(const uint8_t *head, size_t length) {
    return length >= 8 && memcmp(head + 4, "FT01", 4) == 0;
}

/* It becomes a graph of weights alone. An entry that states no layout is a delegate's, and bytes.
 */
bool ptd_read(Model *model, GError **error) {
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {model, &(PteFile){.data_files = new_list(model)}, .named = named};
    DataFile file = {.source = model->source, .entries = new_list(model)};
    Graph *graph = model_add_program(model, "data", &executorch_dialect)->graph;

    if (!read_data_file(&reader, &file, error))
        return false;
    for (guint i = 0; i < file.entries->len; i++) {
        NamedData *data = file.entries->pdata[i];
        Sym size = sym_int((int64_t)data->storage->size);

        data->file = NULL;
        if (!edit_add_placeholder(graph, VALUE_CONSTANT, data->key,
                                  data->type ? data->type : type_tensor(DTYPE_UINT8, 1, &size),
                                  data->storage, error))
            return false;
    }
    model->read_only = "a .ptd holds only weights: open the .pte that goes with it, and edit that";
    return true;
}

static int compare_names(const void *a, const void *b, void *expected) {
    const char *left = *(char *const *)a, *right = *(char *const *)b;
    int rank =
        (g_ascii_strcasecmp(left, expected) != 0) - (g_ascii_strcasecmp(right, expected) != 0);

    return rank ? rank : strcmp(left, right);
}

/* A program does not name its data files, so each one beside it is a candidate. */
static void search_data_files(Reader *reader) {
    g_autofree char *folder = g_path_get_dirname(reader->model->path);
    g_autofree char *expected = data_file_name(reader->model->path);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    reader->searched = true;
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        const char *ending = strrchr(name, '.');

        if (ending && g_ascii_strcasecmp(ending, ".ptd") == 0)
            g_ptr_array_add(names, (char *)model_copy_text(reader->model, name));
    }
    g_ptr_array_sort_with_data(names, compare_names, expected);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(GError) error = NULL;
        DataFile *file = MODEL_NEW(reader->model, DataFile, 1);

        *file = (DataFile){name, model_copy_text(reader->model, path),
                           .is_own = g_ascii_strcasecmp(name, expected) == 0,
                           .entries = new_list(reader->model)};
        file->source = source_open(path, &error);
        if (file->source)
            model_keep(reader->model, file->source, (GDestroyNotify)source_close);
        if (!file->source || !read_data_file(reader, file, &error))
            model_note(reader->model, "%s was not read: %s", name, error->message);
    }
}

static bool fits(const NamedData *data, const Type *type) {
    uint64_t bytes;

    if (!type)
        return true;
    /* The runtime holds only a key's first tensor against the file: the later ones are its views.
     */
    if (data->type && !data->is_tensors && !type_same_layout(data->type, type, NULL))
        return false;
    return !type_bytes(type, NULL, &bytes) || bytes <= data->storage->size;
}

Storage *data_by_name(Reader *reader, const char *key, const Type *type) {
    if (!reader->searched && !g_hash_table_contains(reader->named, key))
        search_data_files(reader);
    NamedData *data = g_hash_table_lookup(reader->named, key);

    if (!data || !fits(data, type)) {
        g_ptr_array_add(reader->missing, (char *)model_copy_text(reader->model, key));
        return storage_unreadable(reader->model, "its .ptd file is missing");
    }
    if (data->file && !data->file->is_own && !data->file->is_used)
        model_note(reader->model, "external constants are taken from %s, which has their names",
                   data->file->name);
    if (data->file)
        data->file->is_used = true;
    *(type ? &data->is_tensors : &data->is_delegates) = true;
    return data->storage;
}

static Storage *shared_storage(Reader *reader, uint64_t start, uint64_t size) {
    Storage *storage = g_hash_table_lookup(reader->storages, &start);

    if (!storage || storage->size != size) {
        storage = storage_in_file(reader->model, reader->model->source, start, size);
        g_hash_table_replace(reader->storages, &storage->start, storage);
    }
    return storage;
}

static Storage *in_segment(Reader *reader, uint64_t segment, uint64_t offset, uint64_t bytes) {
    uint64_t start, size;

    if (!segments_locate(&reader->segments, segment, &start, &size))
        return NULL;
    if (offset > size || bytes > size - offset) {
        flat_fault(reader->flat, "a constant ends after its segment does");
        return NULL;
    }
    return shared_storage(reader, start + offset, bytes);
}

static Storage *in_program(Reader *reader, uint64_t index, uint64_t bytes) {
    uint64_t start, size;

    flat_locate(flat_table_item(reader->constant_buffers, index), ONLY_FIELD, &start, &size);
    if (bytes > size) {
        flat_fault(reader->flat, "a constant has fewer bytes than its shape needs");
        return NULL;
    }
    return bytes ? shared_storage(reader, start, bytes)
                 : storage_in_memory(reader->model, g_bytes_new(NULL, 0));
}

Storage *data_of_tensor(Reader *reader, FlatTable tensor, const Type *type) {
    FlatTable extra = flat_table(tensor, TENSOR_EXTRA);
    uint64_t index = flat_uint(tensor, TENSOR_BUFFER, 4), bytes;

    if (flat_uint(extra, EXTRA_IS_EXTERNAL, 1))
        return data_by_name(reader, flat_string(extra, EXTRA_NAME), type);
    if (!index)
        return NULL;
    if (!type_bytes(type, NULL, &bytes))
        return storage_unreadable(reader->model, "the size of its elements is not known");
    if (flat_table(tensor, TENSOR_ALLOCATION).at) {
        FlatTable parts =
            flat_table_item(reader->mutable_segments, flat_uint(extra, EXTRA_MUTABLE_SEGMENT, 8));

        return in_segment(reader, flat_uint(parts, SUBSEGMENTS_SEGMENT, 4),
                          flat_uint_item(flat_peek_vector(parts, SUBSEGMENTS_OFFSETS, 8), index),
                          bytes);
    }
    if (!reader->constant_offsets.count)
        return in_program(reader, index, bytes);
    return in_segment(
        reader,
        flat_uint(flat_table(reader->root, PROGRAM_CONSTANT_SEGMENT), SUBSEGMENTS_SEGMENT, 4),
        flat_uint_item(reader->constant_offsets, index), bytes);
}

void data_begin(Reader *reader) {
    FlatTable root = reader->root;

    reader->constant_buffers = flat_vector(root, PROGRAM_CONSTANT_BUFFERS, FLAT_OFFSET);
    reader->constant_offsets =
        flat_vector(flat_table(root, PROGRAM_CONSTANT_SEGMENT), SUBSEGMENTS_OFFSETS, 8);
    reader->delegate_data = flat_vector(root, PROGRAM_DELEGATE_DATA, FLAT_OFFSET);
    reader->mutable_segments = flat_vector(root, PROGRAM_MUTABLE_SEGMENTS, FLAT_OFFSET);
    reader->storages = g_hash_table_new(g_int64_hash, g_int64_equal);
    reader->named = g_hash_table_new(g_str_hash, g_str_equal);
    reader->file->data_files = new_list(reader->model);
    reader->missing = g_ptr_array_new();
    add_named_data(reader, &reader->segments, flat_vector(root, PROGRAM_NAMED_DATA, FLAT_OFFSET),
                   NULL);
}

void data_end(Reader *reader) {
    guint count = reader->missing->len;
    g_autofree char *expected = data_file_name(reader->model->path);

    if (count)
        model_note(reader->model,
                   "a .ptd file is missing: none beside the model holds %u external constant%s "
                   "(%s%s); put it there, as %s, to see their values",
                   count, plural(count), (const char *)reader->missing->pdata[0],
                   count == 1 ? "" : ", ...", expected);
    g_hash_table_unref(reader->storages);
    g_hash_table_unref(reader->named);
    g_ptr_array_unref(reader->missing);
}
