/* The configs, and which members the weights need. */
#include "format/pt2/write/writer.h"

static const char *const member_prefixes[N_FOLDERS] = {"weight_", "tensor_"};

/* PyTorch views a member through the dtype of the first weight that names it. */
typedef struct {
    const Storage *storage;
    Dtype dtype;
} View;

typedef struct {
    Writer *writer;
    Plan *plan;
    Folder folder;
    GHashTable *names; /* of the folder's members, by View */
} Config;

static guint view_hash(const void *view) {
    return g_direct_hash(((const View *)view)->storage);
}

static gboolean view_equal(const void *a, const void *b) {
    const View *first = a, *second = b;
    return first->storage == second->storage && first->dtype == second->dtype;
}

static bool is_new_weight(const Value *value) {
    return value_is_weight(value) && !value->origin;
}

static bool is_kept(const Payload *payload) {
    return !payload->value || payload->value->producer->live;
}

/* Maps the target to true, and the modules on its way to false. */
static void claim_target(GHashTable *taken, const char *target) {
    for (const char *dot = target; (dot = strchr(dot, '.')); dot++)
        g_hash_table_insert(taken, g_strndup(target, dot - target), GINT_TO_POINTER(false));
    g_hash_table_insert(taken, g_strdup(target), GINT_TO_POINTER(true));
}

static bool is_free(GHashTable *taken, const char *target) {
    for (const char *dot = target; (dot = strchr(dot, '.')); dot++) {
        g_autofree char *module = g_strndup(target, dot - target);
        if (g_hash_table_lookup(taken, module))
            return false;
    }
    return *target && !g_hash_table_contains(taken, target);
}

static char *free_target(GHashTable *taken, const Value *value) {
    if (value->target && is_free(taken, value->target))
        return g_strdup(value->target);
    /* The prefix keeps it clear of nn.Module's own attributes. */
    GString *target = g_string_new("added_");
    g_string_append(target, value->name);
    while (!is_free(taken, target->str))
        g_string_append_c(target, '_');
    return g_string_free(target, FALSE);
}

void pt2_choose_targets(Writer *writer) {
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < writer->record->payloads->len; i++) {
        const Payload *payload = writer->record->payloads->pdata[i];
        if (is_kept(payload))
            claim_target(taken, payload->target);
    }
    FOR_EACH_PLACEHOLDER(value, writer->program->graph) {
        if (!is_new_weight(value))
            continue;
        char *target = free_target(taken, value);
        claim_target(taken, target);
        g_hash_table_insert(writer->targets, value, target);
    }
}

const char *pt2_target(const Writer *writer, const Value *weight) {
    const char *chosen = g_hash_table_lookup(writer->targets, weight);
    return chosen ? chosen : weight->target;
}

static const char *name_in_folder(const Config *config, const char *path) {
    return path + strlen(config->plan->file->root) + strlen(pt2_folder_paths[config->folder]);
}

static void remember_view(Config *config, View view, const char *path) {
    g_hash_table_insert(config->names, g_memdup2(&view, sizeof view), (char *)path);
}

static const char *add_member(Config *config, const Storage *storage) {
    Plan *plan = config->plan;
    Entry entry = {.storage = storage};
    do {
        g_free(entry.name);
        entry.name = g_strdup_printf("%s%s%s%u", plan->file->root, pt2_folder_paths[config->folder],
                                     member_prefixes[config->folder], plan->next_number++);
    } while (archive_find(plan->file->archive, "%s", entry.name));
    g_array_append_val(plan->added, entry);
    return entry.name;
}

/* The path of a member of this folder with the weight's bytes; it is added if there is none. */
static const char *member_for(Config *config, const Value *value) {
    View view = {value->storage, value->type->dtype};
    const char *path = g_hash_table_lookup(config->names, &view);
    if (!path) {
        path = add_member(config, value->storage);
        remember_view(config, view, path);
    }
    return path;
}

static void write_entry(Config *config, const Value *value, const char *path) {
    Writer *writer = config->writer;
    Member *member = archive_find(config->plan->file->archive, "%s", path);
    if (member)
        g_hash_table_add(config->plan->needed, member);
    emit_key(writer->out, pt2_target(writer, value));
    emit_between(writer->out, "{\"path_name\": ", name_in_folder(config, path), ", \"is_param\": ");
    g_string_append(writer->out, value->kind == VALUE_PARAMETER ? "true" : "false");
    g_string_append(writer->out, ", \"use_pickle\": false, \"tensor_meta\": ");
    pt2_write_tensor_meta(writer, value->type, value->requires_grad);
    g_string_append_c(writer->out, '}');
}

static void write_payload(Config *config, const Payload *payload) {
    const Value *value = payload->value;
    const ValueRecord *record = value ? value->origin : NULL;
    if (payload->member)
        g_hash_table_add(config->plan->released, payload->member);
    if (!is_kept(payload))
        return;
    if (record && (record->type != value->type || record->storage != value->storage) &&
        (payload->member || !value->storage->unreadable)) {
        write_entry(config, value,
                    value->storage->unreadable ? payload->member->name : member_for(config, value));
        return;
    }
    if (payload->member)
        g_hash_table_add(config->plan->needed, payload->member);
    emit_key(config->writer->out, payload->target);
    pt2_copy_span(config->writer, payload->span);
}

static Folder folder_for(const Value *value) {
    bool in_state_dict =
        value->kind == VALUE_PARAMETER || (value->kind == VALUE_BUFFER && !value->transient);
    return in_state_dict ? FOLDER_WEIGHTS : FOLDER_CONSTANTS;
}

static void write_table(Writer *writer, const void *subject) {
    Config *config = (Config *)subject;
    const GPtrArray *payloads = writer->record->payloads;
    g_string_append_c(writer->out, '{');
    for (guint i = 0; i < payloads->len; i++)
        if (((const Payload *)payloads->pdata[i])->folder == config->folder)
            write_payload(config, payloads->pdata[i]);
    FOR_EACH_PLACEHOLDER(value, writer->program->graph)
        if (is_new_weight(value) && folder_for(value) == config->folder)
            write_entry(config, value, member_for(config, value));
    g_string_append_c(writer->out, '}');
}

void pt2_write_config(Writer *writer, Folder folder, Plan *plan) {
    const ProgramRecord *record = writer->record;
    g_autoptr(GHashTable) names = g_hash_table_new_full(view_hash, view_equal, g_free, NULL);
    Config config = {writer, plan, folder, names};
    for (guint i = 0; i < record->payloads->len; i++) {
        const Payload *payload = record->payloads->pdata[i];
        if (payload->folder == folder && payload->member && !payload->pickled)
            remember_view(&config, (View){&payload->member->bytes, payload->type->dtype},
                          payload->member->name);
    }
    Span whole = {0, (uint32_t)record->configs[folder]->bytes.size};
    pt2_splice(writer, whole, &(Splice){record->config_tables[folder], write_table, &config}, 1);
}
