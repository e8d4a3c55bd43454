/* One program: its JSON and its configs. */
#include "format/pt2/read/program.h"
#include "format/pt2/codes.h"
#include "format/pt2/guards.h"
#include "format/pt2/hints.h"
#include "format/pt2/read/reader.h"
#include "ops/dialect.h"

/* A program of 100,000 nodes takes 200 MiB, and deflates about 40 times. */
#define MAX_JSON_SIZE (UINT64_C(2) << 30)
enum { MAX_JSON_RATIO = 400, SMALL_JSON_SIZE = 32 << 20 };

static void read_module_metadata(Reader *reader) {
    Pull *pull = reader->pull;
    reader->record->metadata.start = pull_start(pull);
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, EXAMPLES_KEY))
            reader->examples = model_copy_text(reader->model, pull_string(pull).text);
        else
            pull_skip(pull);
    }
    reader->record->metadata.end = pull_end(pull);
}

static void read_graph_module(Reader *reader) {
    Pull *pull = reader->pull;
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "graph") && !reader->program->graph->origin) {
            pt2_read_graph(reader, reader->program->graph);
        } else if (KEY_IS(key, "signature")) {
            pt2_read_signature(reader);
        } else if (KEY_IS(key, "metadata") && pull_peek(pull) == PULL_OBJECT) {
            read_module_metadata(reader);
        } else if (KEY_IS(key, "module_call_graph") && pull_peek(pull) == PULL_ARRAY) {
            pt2_read_call_graph(reader);
        } else {
            pull_skip(pull);
        }
    }
}

static void read_schema_version(Reader *reader) {
    Pull *pull = reader->pull;
    if (pull_peek(pull) == PULL_NUMBER) {
        pull_skip(pull);
        return;
    }
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "major"))
            reader->record->major = (int)(pull_int(pull) & G_MAXINT);
        else if (KEY_IS(key, "minor"))
            reader->record->minor = (int)(pull_int(pull) & G_MAXINT);
        else
            pull_skip(pull);
    }
}

/* The file names it after its graphs. */
static void set_dialect(const Program *program, const Dialect *dialect) {
    g_autoptr(GPtrArray) graphs = graph_with_bodies(program->graph);
    for (guint i = 0; i < graphs->len; i++)
        ((Graph *)graphs->pdata[i])->dialect = dialect;
}

static void read_dialect(Reader *reader) {
    Key name = pull_string(reader->pull);
    if (KEY_IS(name, "EDGE"))
        set_dialect(reader->program, &edge_dialect);
    reader->program->functional |= KEY_IS(name, "EDGE") || KEY_IS(name, "ATEN");
}

static void read_guards(Reader *reader) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    reader->record->guard_list.start = pull_start(reader->pull);
    PULL_ITEMS(reader->pull)
        g_ptr_array_add(texts,
                        (char *)model_copy_text(reader->model, pull_string(reader->pull).text));
    reader->record->guard_list.end = pull_end(reader->pull);
    const char **guards = MODEL_NEW(reader->model, const char *, texts->len + 1);
    for (guint i = 0; i < texts->len; i++)
        guards[i] = texts->pdata[i];
    reader->program->guards = guards;
}

static void understand_guards(Program *program) {
    if (!program->guards)
        return;
    guint count = g_strv_length((char **)program->guards);
    Sym *conditions = MODEL_NEW(program->model, Sym, count + 1);
    for (guint i = 0; i < count; i++)
        conditions[i] = pt2_guard_condition(program, program->guards[i], INPUTS_AS_READ);
    program->guard_conditions = conditions;
}

static void read_producer(Reader *reader) {
    g_autofree char *producer = g_strconcat("PyTorch ", pull_string(reader->pull).text, NULL);
    reader->model->producer = model_copy_text(reader->model, producer);
}

static void read_exported_program(Reader *reader) {
    Pull *pull = reader->pull;
    ProgramRecord *record = reader->record;
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "graph_module")) {
            read_graph_module(reader);
        } else if (KEY_IS(key, "range_constraints")) {
            record->range_table.start = pull_start(pull);
            pt2_read_ranges(reader);
            record->range_table.end = pull_end(pull);
        } else if (KEY_IS(key, "schema_version")) {
            read_schema_version(reader);
        } else if (KEY_IS(key, "verifiers")) {
            PULL_ITEMS(pull)
                read_dialect(reader);
        } else if (KEY_IS(key, "dialect")) {
            read_dialect(reader);
        } else if (KEY_IS(key, "torch_version")) {
            read_producer(reader);
        } else if (KEY_IS(key, "guards_code")) {
            read_guards(reader);
        } else {
            pull_skip(pull);
        }
    }
    if (!reader->program->graph->origin || span_is_empty(record->input_specs) ||
        span_is_empty(record->output_specs) || span_is_empty(record->range_table))
        pull_fail(pull, "it lacks its graph, its signature or its ranges");
}

static bool check_size(const Member *member, GError **error) {
    uint64_t size = member->bytes.size;
    if (size > MAX_JSON_SIZE)
        return fail(error, "%s is larger than the limit of 2 GiB", member->name);
    if (size > SMALL_JSON_SIZE && size / MAX_JSON_RATIO > member->packed_size)
        return fail(error,
                    "%s unpacks to more than the limit of %d times its size; if the file is "
                    "sound, zip it again with -0",
                    member->name, MAX_JSON_RATIO);
    return true;
}

static bool start_member(Reader *reader, const Member *member, GError **error) {
    if (!check_size(member, error))
        return false;
    reader->pull = pull_from_storage(&member->bytes);
    return true;
}

static bool finish_member(Reader *reader, const Member *member, GError **error) {
    g_autoptr(Pull) pull = g_steal_pointer(&reader->pull);
    g_autoptr(GError) why = NULL;
    if (pull_finish(pull, &why))
        return true;
    if (why->code != ERROR_FAILED || g_str_has_prefix(why->message, member->name))
        g_propagate_error(error, g_steal_pointer(&why));
    else
        fail(error, "%s cannot be read: %s; if it is damaged, export the model again", member->name,
             why->message);
    return false;
}

static bool read_members(Reader *reader, GError **error) {
    ProgramRecord *record = reader->record;
    if (!start_member(reader, record->json, error))
        return false;
    read_exported_program(reader);
    if (!finish_member(reader, record->json, error))
        return false;
    for (Folder folder = 0; folder < N_FOLDERS; folder++) {
        if (!record->configs[folder])
            continue;
        if (!start_member(reader, record->configs[folder], error))
            return false;
        pt2_read_config(reader, folder);
        if (!finish_member(reader, record->configs[folder], error))
            return false;
    }
    pt2_apply_hints(reader);
    pt2_attach_weights(reader);
    understand_guards(reader->program);
    if (!reader->model->producer && record->major == SCHEMA_EXECUTORCH)
        reader->model->producer = "ExecuTorch";
    if (record->major > SCHEMA_CURRENT)
        model_note(reader->model,
                   "its schema, version %d, is newer than the %d that dimscope knows",
                   record->major, SCHEMA_CURRENT);
    return true;
}

static void record_free(void *data) {
    ProgramRecord *record = data;
    g_ptr_array_unref(record->payloads);
    g_ptr_array_unref(record->inputs);
    g_ptr_array_unref(record->output_types);
    ranges_free(record->ranges);
    g_hash_table_unref(record->stated_ranges);
    g_hash_table_unref(record->symbol_spellings);
    g_free(record);
}

static ProgramRecord *record_new(Model *model, const ProgramMembers *members) {
    ProgramRecord *record = model_keep(model, g_new0(ProgramRecord, 1), record_free);
    record->json = members->json;
    record->samples = members->samples;
    record->configs[FOLDER_WEIGHTS] = members->weights;
    record->configs[FOLDER_CONSTANTS] = members->constants;
    record->payloads = g_ptr_array_new();
    record->inputs = g_ptr_array_new();
    record->output_types = g_ptr_array_new();
    record->ranges = ranges_new();
    record->stated_ranges = g_hash_table_new(NULL, NULL);
    record->symbol_spellings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return record;
}

bool pt2_read_program(Model *model, const char *name, const ProgramMembers *members,
                      GError **error) {
    g_autoptr(GPtrArray) scratch = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) ops = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) expressions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) hints = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) weights = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) text = g_string_new(NULL);
    Program *program = model_add_program(model, name, &aten_dialect);
    program->origin = record_new(model, members);
    Reader reader = {model, program,     program->origin, NULL,    scratch,
                     ops,   expressions, hints,           weights, .text = text};
    return read_members(&reader, error);
}
