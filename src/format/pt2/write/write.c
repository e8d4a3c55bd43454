/* Saves an archive: every member is copied, but for those of programs that were edited. */
#include "format/pt2/hints.h"
#include "format/pt2/interface.h"
#include "format/pt2/loadable.h"
#include "format/pt2/pt2.h"
#include "format/pt2/write/writer.h"

void pt2_copy_span(Writer *writer, Span span) {
    g_string_append_len(writer->out, writer->text + span.start, span.end - span.start);
}

static int compare_starts(const void *a, const void *b) {
    uint32_t first = ((const Splice *)a)->span.start, second = ((const Splice *)b)->span.start;
    return (first > second) - (first < second);
}

void pt2_splice(Writer *writer, Span whole, Splice *parts, int count) {
    qsort(parts, count, sizeof *parts, compare_starts);
    for (int i = 0; i < count; i++) {
        if (span_is_empty(parts[i].span))
            continue;
        pt2_copy_span(writer, (Span){whole.start, parts[i].span.start});
        parts[i].write(writer, parts[i].subject);
        whole.start = parts[i].span.end;
    }
    pt2_copy_span(writer, whole);
}

void pt2_copy_with_note(Writer *writer, Span object, const char *key, const char *text) {
    g_string_append_c(writer->out, '{');
    if (!span_is_empty(object)) {
        g_autoptr(Pull) pull = pull_from_text(writer->text, object);
        PULL_MEMBERS(member, pull) {
            if (g_str_equal(member.text, key)) {
                pull_skip(pull);
                continue;
            }
            emit_key(writer->out, member.text);
            pull_copy(pull, writer->out);
        }
    }
    if (text) {
        emit_key(writer->out, key);
        emit_string(writer->out, text);
    }
    g_string_append_c(writer->out, '}');
}

static bool edits_touch(const GArray *edits, const Program *program) {
    for (guint i = 0; i < edits->len; i++)
        if (pt2_program_of_edit(&g_array_index(edits, Edit, i)) == program)
            return true;
    return false;
}

static bool is_edited(const Program *program) {
    for (guint i = 0; i < history_position(program->model); i++)
        if (edits_touch(history_step(program->model, i)->edits, program))
            return true;
    return edits_touch(journal_pending(program->model), program);
}

static bool examples_changed(const Program *program) {
    const Ranges *old = ((const ProgramRecord *)program->origin)->ranges;
    g_autoptr(GPtrArray) keys = ranges_keys(old);
    for (guint i = 0; i < keys->len; i++) {
        const Range *was = ranges_find(old, keys->pdata[i]);
        const Range *now = ranges_find(program->ranges, keys->pdata[i]);
        if (now && now->has_example && now->example != was->example)
            return true;
    }
    return false;
}

static void write_guards(Writer *writer, G_GNUC_UNUSED const void *unused) {
    g_autoptr(GPtrArray) guards = pt2_current_guards(writer->program, NULL);
    g_string_append_c(writer->out, '[');
    for (guint i = 0; i < guards->len; i++) {
        emit_comma(writer->out);
        emit_string(writer->out, guards->pdata[i]);
    }
    g_string_append_c(writer->out, ']');
}

static void write_metadata(Writer *writer, G_GNUC_UNUSED const void *unused) {
    pt2_copy_with_note(writer, writer->record->metadata, EXAMPLES_KEY,
                       *writer->examples ? writer->examples : NULL);
}

static void write_exported_program(Writer *writer) {
    const ProgramRecord *record = writer->record;
    const Graph *graph = writer->program->graph;
    Splice parts[] = {
        {((const GraphRecord *)graph->origin)->span, pt2_write_graph, graph},
        {record->input_specs, pt2_write_input_specs},
        {record->output_specs, pt2_write_output_specs},
        {record->call_graph, pt2_write_call_graph},
        {record->metadata, write_metadata},
        {record->range_table, pt2_write_ranges},
        {record->guard_list, write_guards},
    };
    pt2_splice(writer, (Span){0, (uint32_t)record->json->bytes.size}, parts, G_N_ELEMENTS(parts));
}

/* Writes a config anew, or with N_FOLDERS the program itself. */
static bool rewrite_member(Writer *writer, Folder folder, Plan *plan, GError **error) {
    const Member *member =
        folder < N_FOLDERS ? writer->record->configs[folder] : writer->record->json;
    if (!member)
        return true;
    g_autofree char *text = g_malloc(member->bytes.size);
    if (!storage_read(&member->bytes, 0, member->bytes.size, text, error))
        return false;
    writer->text = text;
    writer->out = g_string_sized_new(member->bytes.size);
    if (folder < N_FOLDERS)
        pt2_write_config(writer, folder, plan);
    else
        write_exported_program(writer);
    writer->text = NULL;
    g_hash_table_insert(plan->replaced, (void *)member,
                        g_string_free_to_bytes(g_steal_pointer(&writer->out)));
    return true;
}

static bool plan_edited_program(Plan *plan, const Program *program, GError **error) {
    if (!pt2_check_program(program, error))
        return false;
    g_autoptr(GHashTable) targets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) expressions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GString) examples = g_string_new(NULL);
    g_autoptr(Ranges) hints = hints_for_saving(program, examples);
    Writer writer = {.program = program,
                     .record = program->origin,
                     .hints = hints,
                     .hints_changed = examples->len > 0 || examples_changed(program),
                     .examples = examples->str,
                     .targets = targets,
                     .expressions = expressions};
    pt2_choose_targets(&writer);
    for (Folder folder = 0; folder <= N_FOLDERS; folder++)
        if (!rewrite_member(&writer, folder, plan, error))
            return false;
    /* PyTorch takes an empty member for "no samples", but fails without the member. */
    if (writer.record->samples && !pt2_samples_fit(program))
        g_hash_table_insert(plan->replaced, (void *)writer.record->samples, g_bytes_new("", 0));
    return true;
}

static bool plan_program(Plan *plan, const Program *program, GError **error) {
    if (is_edited(program))
        return plan_edited_program(plan, program, error);
    const GPtrArray *payloads = ((const ProgramRecord *)program->origin)->payloads;
    for (guint i = 0; i < payloads->len; i++)
        g_hash_table_add(plan->needed, ((Payload *)payloads->pdata[i])->member);
    return true;
}

static GArray *list_entries(const Plan *plan) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (guint i = 0; i < archive_length(plan->file->archive); i++) {
        const Member *member = archive_member(plan->file->archive, i);
        GBytes *bytes = g_hash_table_lookup(plan->replaced, member);
        Entry entry = {(char *)member->name, bytes ? NULL : member, .bytes = bytes};
        if (!g_hash_table_contains(plan->released, member) ||
            g_hash_table_contains(plan->needed, member))
            g_array_append_val(entries, entry);
    }
    return g_array_append_vals(entries, plan->added->data, plan->added->len);
}

static void entry_clear(void *entry) {
    g_free(((Entry *)entry)->name);
}

bool pt2_save(Model *model, const char *path, GError **error) {
    g_autoptr(GHashTable) replaced =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) released = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(added, entry_clear);
    Plan plan = {model->origin, replaced, released, needed, added};
    for (guint i = 0; i < model->programs->len; i++)
        if (!plan_program(&plan, model_program(model, i), error))
            return false;
    g_autoptr(GArray) entries = list_entries(&plan);
    g_autoptr(Output) output = output_open(path, error);
    return output && archive_write(output, entries, error) && output_commit(&output, 1, error);
}
