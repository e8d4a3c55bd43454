/* The signature says which inputs are weights, and which outputs are written back. */
#include "format/pt2/read/reader.h"
#include "ir/edit.h"

typedef struct {
    const char *kind;
    const char *target; /* the name of a parameter, buffer, constant or input */
    bool transient;
} Spec;

static Spec read_spec(Reader *reader) {
    Pull *pull = reader->pull;
    Spec spec = {model_intern(reader->model, pull_open_union(pull).text), ""};
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "name") || g_str_has_suffix(key.text, "_name"))
            spec.target = model_copy_text(reader->model, pull_string(pull).text);
        else if (KEY_IS(key, "persistent"))
            spec.transient = !pull_null(pull) && !pull_bool(pull);
        else
            pull_skip(pull);
    }
    pull_close_union(pull);
    return spec;
}

static void name_constant_input(Value *value, const char *name) {
    ValueRecord *record = value->origin;
    record->is_constant_input = record->literal && *name;
    if (record->is_constant_input && edit_rename(value, name, NULL))
        record->name = value->name;
}

/* A token orders effects. It is no user's input, and the file cannot do without it. */
static void make_token(Reader *reader, Value *value) {
    ValueRecord *record = value->origin;
    value->kind = VALUE_CONSTANT;
    value->type = record->type = type_opaque(TOKEN_LABEL);
    record->storage = value->storage = storage_absent(reader->model, "it is an effect token");
    value->storage->pinned = true;
}

static void apply_input_spec(Reader *reader, Value *value, Spec spec) {
    if (g_str_equal(spec.kind, "user_input") || g_str_equal(spec.kind, "constant_input")) {
        name_constant_input(value, spec.target);
        g_ptr_array_add(reader->record->inputs, value);
        return;
    }
    if (g_str_equal(spec.kind, "token")) {
        make_token(reader, value);
        return;
    }
    if (g_str_equal(spec.kind, "parameter"))
        value->kind = VALUE_PARAMETER;
    else if (g_str_equal(spec.kind, "buffer"))
        value->kind = VALUE_BUFFER;
    else if (g_str_equal(spec.kind, "tensor_constant") || g_str_equal(spec.kind, "custom_obj"))
        value->kind = VALUE_CONSTANT;
    else
        pull_fail(reader->pull, "%s is an input of an unknown kind, %s", value->name, spec.kind);
    value->target = spec.target;
    value->transient = spec.transient;
    g_hash_table_insert(reader->weights, (char *)spec.target, value);
}

static void read_input_specs(Reader *reader) {
    const Node *node = reader->program->graph->first;
    PULL_ITEMS(reader->pull) {
        Spec spec = read_spec(reader);
        if (node->kind != NODE_PLACEHOLDER) {
            pull_fail(reader->pull, "the signature has more inputs than the graph");
            return;
        }
        apply_input_spec(reader, node_result(node), spec);
        node = node->next;
    }
    if (node->kind == NODE_PLACEHOLDER)
        pull_fail(reader->pull, "the signature has fewer inputs than the graph");
}

static void apply_output_spec(Reader *reader, NamedArg *output, Spec spec) {
    if (g_str_equal(spec.kind, "user_output")) {
        const Value *value = arg_as_value(&output->arg);
        g_ptr_array_add(reader->record->output_types, value ? (void *)value->type : NULL);
        return;
    }
    bool is_write_back = g_str_has_suffix(spec.kind, "_mutation");
    output->role = is_write_back ? ROLE_WRITE_BACK : ROLE_OTHER_OUTPUT;
    output->name = is_write_back ? "" : spec.kind;
    if (!is_write_back && !g_str_has_prefix(spec.kind, "gradient_"))
        return;
    output->target = strstr(spec.kind, "user_input")
                         ? graph_find_value(reader->program->graph, spec.target)
                         : g_hash_table_lookup(reader->weights, spec.target);
    if (!output->target)
        pull_fail(reader->pull, "an output belongs to '%s', which is no input", spec.target);
}

static void read_output_specs(Reader *reader) {
    Node *output = reader->program->graph->output;
    int count = 0;
    PULL_ITEMS(reader->pull) {
        Spec spec = read_spec(reader);
        if (count < output->n_args)
            apply_output_spec(reader, &output->args[count], spec);
        count++;
    }
    if (count != output->n_args)
        pull_fail(reader->pull, "the signature has %d outputs, and the graph %d", count,
                  output->n_args);
}

void pt2_read_signature(Reader *reader) {
    Pull *pull = reader->pull;
    ProgramRecord *record = reader->record;
    PULL_MEMBERS(key, pull) {
        Span *span = KEY_IS(key, "input_specs")    ? &record->input_specs
                     : KEY_IS(key, "output_specs") ? &record->output_specs
                                                   : NULL;
        if (!span || !span_is_empty(*span)) {
            pull_skip(pull);
            continue;
        }
        span->start = pull_start(pull);
        if (span == &record->input_specs)
            read_input_specs(reader);
        else
            read_output_specs(reader);
        span->end = pull_end(pull);
    }
}
