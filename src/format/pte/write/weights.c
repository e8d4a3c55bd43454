/* Where the bytes of weights and delegates go: in segments, or in the data file. */
#include "base/file.h"
#include "format/pte/write/writer.h"

#include <inttypes.h>
#include <string.h>

enum { TENSOR_ALIGNMENT = 16, SEGMENT_ALIGNMENT = 128 };

static GHashTable *new_key_set(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static Pool pool_new(void) {
    Pool pool = {g_array_new(false, true, sizeof(Run)), new_key_set()};

    g_array_set_size(pool.runs, 1);
    return pool;
}

static uint64_t pool_add(Pool *pool, Run run) {
    char *key = g_strdup_printf("%p %p %" PRIu64 " %" PRIu64, (const void *)run.storage,
                                (void *)run.source, run.start, run.size);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(pool->numbers, key));

    if (!number) {
        number = pool->runs->len;
        g_array_append_val(pool->runs, run);
    }
    g_hash_table_replace(pool->numbers, key, GUINT_TO_POINTER(number));
    return number;
}

static const char *external_key(const TreeTable *tensor) {
    const TreeTable *extra = tree_child(tensor, TENSOR_EXTRA);

    return tree_number(extra, EXTRA_IS_EXTERNAL) ? tree_string(extra, EXTRA_NAME) : NULL;
}

static TreeTable *tensor_at(const TreeTable *plan, uint32_t index) {
    const TreeTable *value = tree_item(plan, PLAN_VALUES, index);

    return tree_number(value, UNION_TYPE) == EVALUE_TENSOR ? tree_child(value, UNION_TABLE) : NULL;
}

static void take_key(GHashTable *keys, const char *key) {
    if (key)
        g_hash_table_add(keys, g_strdup(key));
}

void weights_begin(Writer *writer) {
    const TreeTable *root = writer->root;

    writer->constants = pool_new();
    writer->states = pool_new();
    writer->exports = g_array_new(false, false, sizeof(Export));
    writer->taken_keys = new_key_set();
    writer->tensor_keys = new_key_set();
    writer->new_keys = new_key_set();
    writer->moved_in = g_hash_table_new(NULL, NULL);
    writer->kept_blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    writer->dropped_blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (uint32_t i = 0; i < tree_count(root, PROGRAM_NAMED_DATA); i++)
        take_key(writer->taken_keys,
                 tree_string(tree_item(root, PROGRAM_NAMED_DATA, i), NAMED_KEY));
    for (uint32_t i = 0; i < tree_count(root, PROGRAM_PLANS); i++)
        for (uint32_t k = 0; k < tree_count(tree_item(root, PROGRAM_PLANS, i), PLAN_VALUES); k++)
            take_key(writer->taken_keys,
                     external_key(tensor_at(tree_item(root, PROGRAM_PLANS, i), k)));
    for (guint i = 0; i < writer->file->data_files->len; i++) {
        const DataFile *file = writer->file->data_files->pdata[i];

        for (guint k = 0; file->is_used && k < file->entries->len; k++)
            take_key(writer->taken_keys, ((const NamedData *)file->entries->pdata[k])->key);
    }
}

void weights_end(Writer *writer) {
    Pool *pools[] = {&writer->constants, &writer->states};

    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        g_array_unref(pools[i]->runs);
        g_hash_table_unref(pools[i]->numbers);
    }
    g_array_unref(writer->exports);
    g_hash_table_unref(writer->taken_keys);
    g_hash_table_unref(writer->tensor_keys);
    g_hash_table_unref(writer->new_keys);
    g_hash_table_unref(writer->moved_in);
    g_ptr_array_unref(writer->kept_blobs);
    g_ptr_array_unref(writer->dropped_blobs);
}

/* Tensors */

static Run whole(const Storage *storage) {
    return storage->source
               ? (Run){.source = storage->source, .start = storage->start, .size = storage->size}
               : (Run){.storage = storage, .size = storage->size};
}

static bool find_run(const Storage *storage, const Type *type, Run *run, GError **error) {
    int64_t offset = 0;
    uint64_t size = 0;

    if (storage->unreadable)
        return fail(error, "cannot save: a weight's values cannot be read: %s",
                    storage->unreadable);
    sym_as_int(type->offset, &offset);
    uint64_t start = (uint64_t)offset * (uint64_t)dtype_bits(type->dtype) / 8;
    if (!type_bytes(type, NULL, &size) || start > storage->size || size > storage->size - start)
        return fail(error, "cannot save: a weight has fewer bytes than its shape needs");
    *run = whole(storage);
    run->start += start;
    run->size = size;
    return true;
}

static Rope *rope_of(Writer *writer, Run run, uint64_t alignment) {
    Rope *rope = tree_rope(writer->tree, alignment);

    rope_add(rope, run, 1);
    return rope;
}

/* Changed bytes get a new key, so that the old data file fails to load rather than mislead. */
static const char *export_tensor(Writer *writer, const Value *weight, Run run) {
    char *identity = g_strdup_printf("%p %p", (void *)weight->storage, (const void *)weight->type);
    char *key = g_hash_table_lookup(writer->new_keys, identity);

    if (!key) {
        g_autofree char *stem =
            weight->target ? g_strdup(weight->target)
                           : g_strconcat(weight->producer->graph->name, ".", weight->name, NULL);

        key = g_strdup(stem);
        for (guint number = 1; g_hash_table_contains(writer->taken_keys, key); number++) {
            g_free(key);
            key = g_strdup_printf("%s_%u", stem, number);
        }
        g_hash_table_add(writer->taken_keys, key);
        Export export = {key, rope_of(writer, run, SEGMENT_ALIGNMENT), weight->type};
        g_array_append_val(writer->exports, export);
    }
    g_hash_table_replace(writer->new_keys, identity, key);
    return key;
}

static void put_in_pool(Writer *writer, TreeTable *tensor, Run run) {
    TreeTable *extra = tree_child(tensor, TENSOR_EXTRA);
    bool is_state = tree_child(tensor, TENSOR_ALLOCATION);

    tree_set_number(tensor, TENSOR_BUFFER,
                    pool_add(is_state ? &writer->states : &writer->constants, run));
    if (extra)
        tree_set_number(extra, EXTRA_MUTABLE_SEGMENT, 0);
}

bool weights_place(Writer *writer, TreeTable *tensor, const Value *weight, GError **error) {
    const SlotRecord *record = weight ? weight->origin : NULL;
    bool is_as_read = record && record->storage == weight->storage && record->type == weight->type;
    TreeTable *extra = tree_child(tensor, TENSOR_EXTRA);
    Run run;

    if (is_as_read && weight->external && external_key(tensor)) {
        take_key(writer->tensor_keys, external_key(tensor));
        return true;
    }
    bool had_bytes = external_key(tensor) || tree_number(tensor, TENSOR_BUFFER);
    tree_set_number(tensor, TENSOR_BUFFER, 0);
    if (extra)
        tree_set_number(extra, EXTRA_IS_EXTERNAL, 0);
    if (!weight || !weight->storage || (weight->storage->unreadable && !had_bytes))
        return true;
    if (!find_run(weight->storage, weight->type, &run, error))
        return false;
    if (!weight->external) {
        put_in_pool(writer, tensor, run);
        return true;
    }
    extra = extra ? extra : tree_add_child(writer->tree, tensor, TENSOR_EXTRA);
    tree_set_number(extra, EXTRA_IS_EXTERNAL, 1);
    tree_set_string(writer->tree, extra, EXTRA_NAME, export_tensor(writer, weight, run));
    return true;
}

bool weights_keep(Writer *writer, const Program *program, TreeTable *plan, GError **error) {
    const MethodRecord *method = program->origin;

    for (uint32_t i = 0; i < tree_count(plan, PLAN_VALUES); i++) {
        TreeTable *tensor = tensor_at(plan, i);
        Run run;

        take_key(writer->tensor_keys, external_key(tensor));
        if (!writer->is_edited || external_key(tensor) || !tree_number(tensor, TENSOR_BUFFER))
            continue;
        if (!find_run(method->slots[i].storage, method->slots[i].type, &run, error))
            return false;
        put_in_pool(writer, tensor, run);
    }
    return true;
}

/* Segments */

static uint64_t add_segment(Writer *writer, const Rope *bytes) {
    g_ptr_array_add(writer->segments, (Rope *)bytes);
    return writer->segments->len - 1;
}

/* It takes the place of the segment that `table` names, and its alignments. */
static void write_pool(Writer *writer, const Pool *pool, TreeTable *table) {
    uint64_t index = tree_number(table, SUBSEGMENTS_SEGMENT), old_offsets = 0;
    bool exists = tree_count(table, SUBSEGMENTS_OFFSETS) && index < writer->segments->len;
    Rope *segment =
        tree_rope(writer->tree,
                  exists ? ((Rope *)writer->segments->pdata[index])->alignment : SEGMENT_ALIGNMENT);
    g_autofree int64_t *offsets = g_new(int64_t, pool->runs->len);

    for (uint32_t i = 0; i < tree_count(table, SUBSEGMENTS_OFFSETS); i++)
        old_offsets |= (uint64_t)tree_int_item(table, SUBSEGMENTS_OFFSETS, i);
    uint64_t alignment = MAX(rope_alignment_of(old_offsets, segment->alignment), TENSOR_ALIGNMENT);
    for (guint i = 0; i < pool->runs->len; i++)
        offsets[i] = (int64_t)rope_add(segment, g_array_index(pool->runs, Run, i), alignment);
    /* The runtime cannot load constants from a segment without bytes. */
    if (!segment->size && pool->runs->len > 1)
        rope_add(segment, (Run){"", .size = 1}, 1);
    if (exists)
        writer->segments->pdata[index] = segment;
    tree_set_number(table, SUBSEGMENTS_SEGMENT, exists ? index : add_segment(writer, segment));
    tree_set_numbers(writer->tree, table, SUBSEGMENTS_OFFSETS, pool->runs->len, offsets);
}

/* As releases before 0.4 have them. */
static void write_inline_constants(Writer *writer) {
    g_autoptr(GPtrArray) buffers = g_ptr_array_new();
    uint64_t alignment = TENSOR_ALIGNMENT;

    for (uint32_t i = 0; i < tree_count(writer->root, PROGRAM_CONSTANT_BUFFERS); i++) {
        const Rope *old =
            tree_item(writer->root, PROGRAM_CONSTANT_BUFFERS, i)->fields[ONLY_FIELD].blob;

        alignment = MAX(alignment, old ? old->alignment : 1);
    }
    for (guint i = 0; i < writer->constants.runs->len; i++) {
        g_ptr_array_add(buffers,
                        tree_new_item(writer->tree, writer->root, PROGRAM_CONSTANT_BUFFERS));
        tree_set_blob(buffers->pdata[i], ONLY_FIELD,
                      rope_of(writer, g_array_index(writer->constants.runs, Run, i), alignment));
    }
    tree_set_items(writer->tree, writer->root, PROGRAM_CONSTANT_BUFFERS, buffers);
}

static void write_pools(Writer *writer) {
    TreeTable *root = writer->root, *constants = tree_child(root, PROGRAM_CONSTANT_SEGMENT);
    TreeTable *states = tree_item(root, PROGRAM_MUTABLE_SEGMENTS, 0);
    g_autoptr(GPtrArray) mutable_segments = g_ptr_array_new();

    if (tree_count(root, PROGRAM_CONSTANT_BUFFERS) && !tree_count(constants, SUBSEGMENTS_OFFSETS))
        write_inline_constants(writer);
    else if (writer->constants.runs->len > 1 || tree_count(constants, SUBSEGMENTS_OFFSETS))
        write_pool(writer, &writer->constants,
                   constants ? constants
                             : tree_add_child(writer->tree, root, PROGRAM_CONSTANT_SEGMENT));
    root->fields[PROGRAM_MUTABLE_SEGMENTS] = (TreeField){0};
    if (writer->states.runs->len > 1) {
        g_ptr_array_add(mutable_segments,
                        states ? states
                               : tree_new_item(writer->tree, root, PROGRAM_MUTABLE_SEGMENTS));
        write_pool(writer, &writer->states, mutable_segments->pdata[0]);
        tree_set_items(writer->tree, root, PROGRAM_MUTABLE_SEGMENTS, mutable_segments);
    }
}

/* Keeps the items that a table of `references` names, in their order, and renumbers those. */
static void keep_used(GPtrArray *items, const GPtrArray *references, const GArray *fields) {
    g_autofree guint *numbers = g_new0(guint, items->len + 1);
    guint count = 0, length = items->len;

    for (guint i = 0; i < references->len; i++)
        numbers[MIN(tree_number(references->pdata[i], g_array_index(fields, int, i)), length)] = 1;
    for (guint i = 0; i < length; i++) {
        bool is_used = numbers[i];

        numbers[i] = count;
        if (is_used)
            items->pdata[count++] = items->pdata[i];
    }
    g_ptr_array_set_size(items, (int)count);
    for (guint i = 0; i < references->len; i++) {
        int field = g_array_index(fields, int, i);
        uint64_t old = tree_number(references->pdata[i], field);

        tree_set_number(references->pdata[i], field, old < length ? numbers[old] : old);
    }
}

static void drop_unused_segments(Writer *writer, const GPtrArray *delegates) {
    TreeTable *root = writer->root, *constants = tree_child(root, PROGRAM_CONSTANT_SEGMENT);
    g_autoptr(GPtrArray) inline_data = g_ptr_array_new();

    for (uint32_t i = 0; i < tree_count(root, PROGRAM_DELEGATE_DATA); i++)
        g_ptr_array_add(inline_data, tree_item(root, PROGRAM_DELEGATE_DATA, i));
    for (int in_segment = 0; in_segment < 2; in_segment++) {
        g_autoptr(GPtrArray) references = g_ptr_array_new();
        g_autoptr(GArray) fields = g_array_new(false, true, sizeof(int));

        if (in_segment && tree_count(constants, SUBSEGMENTS_OFFSETS))
            g_ptr_array_add(references, constants);
        if (in_segment && tree_count(root, PROGRAM_MUTABLE_SEGMENTS))
            g_ptr_array_add(references, tree_item(root, PROGRAM_MUTABLE_SEGMENTS, 0));
        g_array_set_size(fields, references->len); /* SUBSEGMENTS_SEGMENT is 0 */
        for (uint32_t i = 0; in_segment && i < tree_count(root, PROGRAM_NAMED_DATA); i++) {
            g_ptr_array_add(references, tree_item(root, PROGRAM_NAMED_DATA, i));
            g_array_append_val(fields, (int){NAMED_SEGMENT});
        }
        for (guint i = 0; i < delegates->len; i++) {
            TreeTable *reference = tree_child(delegates->pdata[i], DELEGATE_DATA);

            if (reference && !tree_number(reference, REFERENCE_IN_SEGMENT) == !in_segment) {
                g_ptr_array_add(references, reference);
                g_array_append_val(fields, (int){REFERENCE_INDEX});
            }
        }
        keep_used(in_segment ? writer->segments : inline_data, references, fields);
    }
    tree_set_items(writer->tree, root, PROGRAM_DELEGATE_DATA, inline_data);
}

/* Data that delegates find by its key */

static const Rope *blob_of(const Writer *writer, const TreeTable *delegate) {
    const TreeTable *reference = tree_child(delegate, DELEGATE_DATA);
    uint64_t index = tree_number(reference, REFERENCE_INDEX);
    const TreeTable *data = tree_item(writer->root, PROGRAM_DELEGATE_DATA, index);

    if (tree_number(reference, REFERENCE_IN_SEGMENT))
        return index < writer->segments->len ? writer->segments->pdata[index] : NULL;
    return data ? data->fields[ONLY_FIELD].blob : NULL;
}

static bool read_blobs(Writer *writer, const GPtrArray *all, const GPtrArray *kept,
                       GError **error) {
    g_autoptr(GHashTable) is_kept = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < kept->len; i++)
        g_hash_table_add(is_kept, kept->pdata[i]);
    for (guint i = 0; i < all->len; i++) {
        const Rope *blob = blob_of(writer, all->pdata[i]);
        bool stays = g_hash_table_contains(is_kept, all->pdata[i]);

        if (!blob || !g_str_equal(tree_string(all->pdata[i], DELEGATE_BACKEND), "XnnpackBackend")) {
            writer->has_other_delegates |= stays;
            continue;
        }
        GBytes *bytes = rope_read(blob, error);
        if (!bytes)
            return false;
        g_ptr_array_add(stays ? writer->kept_blobs : writer->dropped_blobs, bytes);
    }
    return true;
}

static bool is_mentioned(const GPtrArray *blobs, const char *key) {
    for (guint i = 0; i < blobs->len; i++) {
        gsize size;
        const void *bytes = g_bytes_get_data(blobs->pdata[i], &size);

        if (size && memmem(bytes, size, key, strlen(key)))
            return true;
    }
    return false;
}

static bool was_orphaned(const Writer *writer, const char *key) {
    return !writer->has_other_delegates && is_mentioned(writer->dropped_blobs, key) &&
           !is_mentioned(writer->kept_blobs, key) &&
           !g_hash_table_contains(writer->tensor_keys, key);
}

static uint64_t alignment_in_file(const Storage *storage) {
    return rope_alignment_of(storage->start, SEGMENT_ALIGNMENT);
}

static void move_in(Writer *writer, const DataFile *file, GPtrArray *named) {
    for (guint i = 0; i < file->entries->len; i++) {
        NamedData *data = file->entries->pdata[i];

        if (!is_mentioned(writer->kept_blobs, data->key) &&
            !(writer->has_other_delegates && file->is_own && !data->is_tensors))
            continue;
        TreeTable *entry = tree_new_item(writer->tree, writer->root, PROGRAM_NAMED_DATA);
        tree_set_string(writer->tree, entry, NAMED_KEY, data->key);
        tree_set_number(
            entry, NAMED_SEGMENT,
            add_segment(writer, rope_of(writer, whole(data->storage), SEGMENT_ALIGNMENT)));
        g_ptr_array_add(named, entry);
        g_hash_table_add(writer->moved_in, data);
    }
}

static void write_named_data(Writer *writer, DataHome home) {
    g_autoptr(GPtrArray) named = g_ptr_array_new();

    for (uint32_t i = 0; i < tree_count(writer->root, PROGRAM_NAMED_DATA); i++) {
        TreeTable *entry = tree_item(writer->root, PROGRAM_NAMED_DATA, i);
        const char *key = tree_string(entry, NAMED_KEY);
        uint64_t segment = tree_number(entry, NAMED_SEGMENT);

        if (was_orphaned(writer, key))
            continue;
        if (home == HOME_BESIDE && segment < writer->segments->len)
            g_array_append_val(writer->exports,
                               ((Export){key, writer->segments->pdata[segment], NULL}));
        else
            g_ptr_array_add(named, entry);
    }
    for (guint i = 0; home == HOME_INSIDE && i < writer->file->data_files->len; i++)
        if (((const DataFile *)writer->file->data_files->pdata[i])->is_used)
            move_in(writer, writer->file->data_files->pdata[i], named);
    tree_set_items(writer->tree, writer->root, PROGRAM_NAMED_DATA, named);
}

bool weights_finish(Writer *writer, const GPtrArray *old_delegates, GError **error) {
    g_autoptr(GPtrArray) delegates = save_list_delegates(writer->root);
    DataHome home = HOME_AS_READ;
    bool has_keys = tree_count(writer->root, PROGRAM_NAMED_DATA) || writer->file->data_files->len;

    if (!writer->is_edited)
        return true;
    for (guint i = 0; i < writer->model->programs->len; i++)
        home = MAX(home, model_program(writer->model, i)->delegate_data);
    if (has_keys && (delegates->len < old_delegates->len || home == HOME_INSIDE) &&
        !read_blobs(writer, old_delegates, delegates, error))
        return false;
    write_named_data(writer, home);
    write_pools(writer);
    drop_unused_segments(writer, delegates);
    return true;
}

/* The data file */

static Rope *lay_out_data_file(Writer *writer, const GArray *exports, GError **error) {
    static const int fields[] = {DATA_LAYOUT_DTYPE, DATA_LAYOUT_SIZES, DATA_LAYOUT_ORDER};
    Tree *tree = writer->tree;
    TreeTable *root = tree_new_table(tree, &data_file_type);
    g_autoptr(GPtrArray) entries = g_ptr_array_new(), segments = g_ptr_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    uint8_t *header;

    for (guint i = 0; i < exports->len; i++) {
        const Export *export = &g_array_index(exports, Export, i);
        TreeTable *entry = tree_new_item(tree, root, DATA_FILE_NAMED_DATA);

        if (!g_hash_table_contains(numbers, export->bytes)) {
            g_hash_table_insert(numbers, (Rope *)export->bytes, GUINT_TO_POINTER(segments->len));
            g_ptr_array_add(segments, (Rope *)export->bytes);
        }
        tree_set_string(tree, entry, NAMED_KEY, export->key);
        tree_set_number(entry, NAMED_SEGMENT,
                        GPOINTER_TO_UINT(g_hash_table_lookup(numbers, export->bytes)));
        if (export->type)
            save_layout(tree, tree_add_child(tree, entry, NAMED_LAYOUT), fields, export->type);
        g_ptr_array_add(entries, entry);
    }
    tree_set_items(tree, root, DATA_FILE_NAMED_DATA, entries);
    const Rope *data = save_segments(tree, root, DATA_FILE_SEGMENTS, segments);
    uint64_t header_size = rope_align(DATA_HEADER_LENGTH, TENSOR_ALIGNMENT);
    Rope *file = tree_lay_out(tree, root, "FT01", header_size, &header, error);
    if (!file)
        return NULL;
    memcpy(header + HEADER_START, (const char[]){'F', 'H', '0', '1'}, 4);
    tree_put_number(header + HEADER_START + 4, DATA_HEADER_LENGTH, 4);
    tree_put_number(header + DATA_HEADER_BUFFER, header_size, 8);
    tree_put_number(header + DATA_HEADER_BUFFER_SIZE, file->size - header_size, 8);
    tree_put_number(header + DATA_HEADER_SEGMENT_BASE, rope_join(file, data), 8);
    tree_put_number(header + DATA_HEADER_SEGMENTS_SIZE, data->size, 8);
    return file;
}

/* The one that the new file replaces, if the model uses that; otherwise the model's own. */
static const DataFile *find_predecessor(const Writer *writer, const char *path) {
    const DataFile *own = NULL;

    for (guint i = 0; i < writer->file->data_files->len; i++) {
        const DataFile *file = writer->file->data_files->pdata[i];

        if (file->is_used && file_is_same(file->path, path))
            return file;
        own = file->is_used && file->is_own ? file : own;
    }
    return own;
}

static bool is_still_wanted(const Writer *writer, const NamedData *data) {
    if (g_hash_table_contains(writer->tensor_keys, data->key))
        return true;
    if (g_hash_table_contains(writer->moved_in, data) || was_orphaned(writer, data->key))
        return false;
    return !data->is_tensors || data->is_delegates;
}

static bool check_fields(Writer *writer, const DataFile *file, GError **error) {
    uint64_t budget = source_size(file->source) * 2;
    g_autoptr(Flat) flat = flat_open(file->source, 0, source_size(file->source), &budget);

    if (flat_has(flat_root(flat), OLD_DATA_FILE_SEGMENTS) ||
        tree_load(writer->tree, flat, &data_file_type, error))
        return true;
    g_prefix_error(error, "%s: ", file->name);
    return false;
}

bool weights_data_file(Writer *writer, const char *path, Rope **bytes, GError **error) {
    const DataFile *old = find_predecessor(writer, path);
    /* Other programs may use the file that is replaced, so it loses nothing. */
    bool replaces = old && file_is_same(old->path, path);
    g_autoptr(GArray) exports = g_array_new(false, false, sizeof(Export));
    g_autoptr(GHashTable) ropes = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; old && i < old->entries->len; i++) {
        NamedData *data = old->entries->pdata[i];
        Rope *rope = g_hash_table_lookup(ropes, &data->storage->start);

        if (!replaces && !is_still_wanted(writer, data))
            continue;
        if (!rope || rope->size != data->storage->size)
            rope = rope_of(writer, whole(data->storage),
                           MAX(alignment_in_file(data->storage), TENSOR_ALIGNMENT));
        g_hash_table_insert(ropes, &data->storage->start, rope);
        g_array_append_val(exports, ((Export){data->key, rope, data->type}));
    }
    *bytes = NULL;
    if (old && exports->len == old->entries->len && !writer->exports->len) {
        /* An earlier save may have put another file in its place. */
        struct stat opened, named;
        bool is_there = replaces && fstat(source_descriptor(old->source), &opened) == 0 &&
                        stat(path, &named) == 0 && file_same_inode(&opened, &named);

        if (!is_there)
            *bytes =
                rope_of(writer, (Run){.source = old->source, .size = source_size(old->source)}, 1);
        return true;
    }
    g_array_append_vals(exports, writer->exports->data, writer->exports->len);
    if (!exports->len)
        return true;
    if (old && !check_fields(writer, old, error))
        return false;
    return (*bytes = lay_out_data_file(writer, exports, error)) != NULL;
}
