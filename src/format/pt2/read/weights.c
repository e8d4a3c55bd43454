/* The configs that say which member holds each weight. */
#include "base/printable.h"
#include "format/pt2/read/reader.h"

const char *const pt2_folder_paths[N_FOLDERS] = {"data/weights/", "data/constants/"};

static void read_payload(Reader *reader, Payload *payload) {
    Pull *pull = reader->pull;
    const FileRecord *file = reader->model->origin;
    bool requires_grad;
    payload->span.start = pull_start(pull);
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "path_name"))
            payload->member =
                archive_find(file->archive, "%s%s%s", file->root, pt2_folder_paths[payload->folder],
                             pull_string(pull).text);
        else if (KEY_IS(key, "use_pickle"))
            payload->pickled = pull_bool(pull);
        else if (!KEY_IS(key, "tensor_meta"))
            pull_skip(pull);
        else if (!pull_null(pull))
            payload->type = pt2_read_tensor_meta(reader, &requires_grad);
    }
    payload->span.end = pull_end(pull);
    if (payload->pickled || !payload->type) {
        payload->pickled = true;
        payload->type = NULL;
    }
}

void pt2_read_config(Reader *reader, Folder folder) {
    Pull *pull = reader->pull;
    Span *table = &reader->record->config_tables[folder];
    PULL_MEMBERS(key, pull) {
        if (!KEY_IS(key, "config") || !span_is_empty(*table)) {
            pull_skip(pull);
            continue;
        }
        table->start = pull_start(pull);
        PULL_MEMBERS(target, pull) {
            Payload *payload = MODEL_NEW(reader->model, Payload, 1);
            payload->target = model_copy_text(reader->model, target.text);
            payload->folder = folder;
            read_payload(reader, payload);
            g_ptr_array_add(reader->record->payloads, payload);
        }
        table->end = pull_end(pull);
    }
    if (span_is_empty(*table))
        pull_fail(pull, "it has no config");
}

/* Before PyTorch 2.9, one pickle holds the state dict and another the constants. */
static const Member *shared_pickle(const Reader *reader, const Value *value) {
    const FileRecord *file = reader->model->origin;
    bool in_state = value->kind != VALUE_CONSTANT && !value->transient;
    const Member *member =
        archive_find(file->archive, "%s%s%s.pt", file->root,
                     pt2_folder_paths[in_state ? FOLDER_WEIGHTS : FOLDER_CONSTANTS],
                     reader->program->graph->name);
    return member ? member
                  : archive_find(file->archive, "%sserialized_%s.pt", file->root,
                                 in_state ? "state_dict" : "constants");
}

static Storage *pickled_storage(Model *model, const Member *pickle) {
    Storage *storage = storage_unreadable(model, "it is pickled");
    storage->undecoded = pickle ? &pickle->bytes : NULL;
    storage->pinned = true;
    if (pickle && !g_str_has_suffix(pickle->name, ".pt"))
        storage->stored = pickle->bytes.stored;
    return storage;
}

static bool is_big_endian(const FileRecord *file) {
    const Member *order = archive_find(file->archive, "%sbyteorder", file->root);
    return order && order->bytes.size == strlen("big");
}

static const char *why_unreadable(const Reader *reader, const Value *value,
                                  const Payload *payload) {
    if (!payload || !payload->member)
        return "the file lacks its bytes";
    if (!type_same_shape(payload->type, value->type, NULL))
        return "its stored shape or dtype is not the graph's";
    return is_big_endian(reader->model->origin) ? "its bytes are big-endian" : NULL;
}

/* The config's strides and offset address the bytes; the graph's may have lost the offset. */
static void take_layout(Value *value, const Type *stored) {
    Type draft = *stored;
    draft.device = value->type->device;
    value->type = ((ValueRecord *)value->origin)->type = type_intern(&draft);
}

static Storage *storage_for(Reader *reader, Value *value, const Payload *payload) {
    if (payload ? payload->pickled : !reader->record->configs[FOLDER_WEIGHTS])
        return pickled_storage(reader->model,
                               payload ? payload->member : shared_pickle(reader, value));
    const char *why = why_unreadable(reader, value, payload);
    if (why)
        return storage_unreadable(reader->model, why);
    if (payload->member->bytes.size == 0 && type_is_empty(payload->type, NULL) != TRUTH_ALWAYS)
        return storage_absent(reader->model, "the file was saved without its weights");
    take_layout(value, payload->type);
    return &payload->member->bytes;
}

void pt2_attach_weights(Reader *reader) {
    g_autoptr(GHashTable) payloads = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < reader->record->payloads->len; i++) {
        Payload *payload = reader->record->payloads->pdata[i];
        g_hash_table_insert(payloads, (char *)payload->target, payload);
    }
    guint missing = 0;
    FOR_EACH_PLACEHOLDER(value, reader->program->graph) {
        if (!value->target)
            continue;
        Payload *payload = g_hash_table_lookup(payloads, value->target);
        if (payload)
            payload->value = value;
        ((ValueRecord *)value->origin)->storage = value->storage =
            storage_for(reader, value, payload);
        missing += value->storage->unreadable && !value->storage->pinned;
    }
    if (missing)
        model_note(reader->model, "%s: the values of %u weight%s are not in the file",
                   reader->program->graph->name, missing, plural(missing));
}
