/* The module call graph: how the program is called, and the submodules whose calls were kept. */
#include "format/pt2/interface.h"
#include "format/pt2/write/writer.h"

#define LEAF "{\"type\": null, \"context\": null, \"children_spec\": []}"
#define TUPLE "{\"type\": \"builtins.tuple\", \"context\": \"null\", \"children_spec\": ["
#define NO_KEYWORDS "{\"type\": \"builtins.dict\", \"context\": \"[]\", \"children_spec\": []}"

typedef struct {
    Writer *writer;
    Pull *pull;
    GHashTable *values; /* by the names that they were read under */
    bool has_lost_value;
} Calls;

static void append_tuple(GString *spec, guint count) {
    g_string_append(spec, TUPLE);
    for (guint i = 0; i < count; i++) {
        emit_comma(spec);
        g_string_append(spec, LEAF);
    }
    g_string_append(spec, "]}");
}

static void write_in_spec(Writer *writer) {
    g_autoptr(GPtrArray) inputs = graph_inputs(writer->program->graph);
    g_autoptr(GString) spec = g_string_new("[1, " TUPLE);
    append_tuple(spec, inputs->len);
    emit_string(writer->out, g_string_append(spec, ", " NO_KEYWORDS "]}]")->str);
}

static void write_out_spec(Writer *writer) {
    guint count = pt2_count_user_outputs(writer->program);
    g_autoptr(GString) spec = g_string_new("[1, ");
    if (count == 1)
        g_string_append(spec, LEAF);
    else
        append_tuple(spec, count);
    emit_string(writer->out, g_string_append_c(spec, ']')->str);
}

static void write_arg_names(Writer *writer) {
    g_autoptr(GPtrArray) inputs = graph_inputs(writer->program->graph);
    g_string_append_c(writer->out, '[');
    for (guint i = 0; i < inputs->len; i++) {
        emit_comma(writer->out);
        emit_string(writer->out, ((const Value *)inputs->pdata[i])->name);
    }
    g_string_append_c(writer->out, ']');
}

static void write_present_name(Calls *calls) {
    const char *name = pull_string(calls->pull).text;
    const Value *value = g_hash_table_lookup(calls->values, name);
    if (value && !value->producer->live) {
        /* A new value under the same name has taken its place. */
        value = graph_find_value(calls->writer->program->graph, name);
        calls->has_lost_value |= !value || value->origin;
    }
    emit_string(calls->writer->out, value ? value->name : name);
}

static void copy_with_present_names(Calls *calls) {
    GString *out = calls->writer->out;
    if (pull_peek(calls->pull) == PULL_ARRAY) {
        g_string_append_c(out, '[');
        PULL_ITEMS(calls->pull) {
            emit_comma(out);
            copy_with_present_names(calls);
        }
        g_string_append_c(out, ']');
    } else if (pull_peek(calls->pull) == PULL_OBJECT) {
        g_string_append_c(out, '{');
        PULL_MEMBERS(key, calls->pull) {
            bool is_name = KEY_IS(key, "name") || KEY_IS(key, "as_name");
            emit_key(out, key.text);
            if (is_name && pull_peek(calls->pull) == PULL_STRING)
                write_present_name(calls);
            else
                copy_with_present_names(calls);
        }
        g_string_append_c(out, '}');
    } else {
        pull_copy(calls->pull, out);
    }
}

static void write_root_signature(Calls *calls) {
    Writer *writer = calls->writer;
    bool new_inputs = !pt2_inputs_keep_structure(writer->program);
    bool new_outputs = !pt2_outputs_keep_structure(writer->program);
    g_string_append_c(writer->out, '{');
    PULL_MEMBERS(key, calls->pull) {
        emit_key(writer->out, key.text);
        if (new_inputs && KEY_IS(key, "in_spec")) {
            write_in_spec(writer);
        } else if (new_inputs && KEY_IS(key, "forward_arg_names")) {
            write_arg_names(writer);
        } else if (new_outputs && KEY_IS(key, "out_spec")) {
            write_out_spec(writer);
        } else if (KEY_IS(key, "inputs") || KEY_IS(key, "outputs")) {
            g_string_append(writer->out, "[]");
        } else {
            pull_copy(calls->pull, writer->out);
            continue;
        }
        pull_skip(calls->pull);
    }
    g_string_append_c(writer->out, '}');
}

/* PyTorch rejects a signature that names a value that is gone, but does without one. */
static void write_module_signature(Calls *calls) {
    GString *out = calls->writer->out;
    gsize start = out->len;
    calls->has_lost_value = false;
    copy_with_present_names(calls);
    if (calls->has_lost_value)
        g_string_append(g_string_truncate(out, start), "null");
}

static void write_entry(Calls *calls, bool is_root) {
    GString *out = calls->writer->out;
    g_string_append_c(out, '{');
    PULL_MEMBERS(key, calls->pull) {
        bool is_signature = KEY_IS(key, "signature");
        emit_key(out, key.text);
        if (!is_signature || pull_peek(calls->pull) != PULL_OBJECT)
            pull_copy(calls->pull, out);
        else if (is_root)
            write_root_signature(calls);
        else
            write_module_signature(calls);
    }
    g_string_append_c(out, '}');
}

static GHashTable *values_as_read(const Graph *graph) {
    GHashTable *values = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint id = 0; id < model_value_limit(graph->model); id++) {
        Value *value = model_value(graph->model, id);
        if (value && value->origin && value->producer->graph == graph && *value->name)
            g_hash_table_insert(values, (char *)((ValueRecord *)value->origin)->name, value);
    }
    return values;
}

void pt2_write_call_graph(Writer *writer, G_GNUC_UNUSED const void *unused) {
    g_autoptr(Pull) pull = pull_from_text(writer->text, writer->record->call_graph);
    g_autoptr(GHashTable) values = values_as_read(writer->program->graph);
    Calls calls = {writer, pull, values};
    bool is_root = true;
    g_string_append_c(writer->out, '[');
    PULL_ITEMS(pull) {
        emit_comma(writer->out);
        if (pull_peek(pull) == PULL_OBJECT)
            write_entry(&calls, is_root);
        else
            pull_copy(pull, writer->out);
        is_root = false;
    }
    g_string_append_c(writer->out, ']');
}
