/* One operator call. */
#include "format/pt2/write/writer.h"
#include "ops/schema.h"

/* The node's own record, or that of the node it stands for if the operator is the same. */
static const NodeRecord *record_of_call(const Node *node) {
    const NodeRecord *record = node->origin;
    return record && record->op == node->op ? record : NULL;
}

static void write_input(Writer *writer, const NamedArg *named, ArgRole role, const Param *param) {
    GString *out = writer->out;
    emit_comma(out);
    emit_between(out, "{\"name\": ", role == ROLE_UNNAMED ? "" : named->name, ", \"arg\": ");
    pt2_write_arg(writer, &named->arg, param && param->items_optional);
    if (writer->record->states_kinds && role != ROLE_BY_SCHEMA)
        g_string_append_printf(out, ", \"kind\": %d",
                               role == ROLE_KEYWORD ? KIND_KEYWORD : KIND_POSITIONAL);
    g_string_append_c(out, '}');
}

static const NamedArg *find_arg(const Node *node, const char *name) {
    for (int i = 0; i < node->n_args; i++)
        if (g_str_equal(node->args[i].name, name))
            return &node->args[i];
    return NULL;
}

/* PyTorch passes positional arguments on in order, so none may follow a gap. */
static void write_inputs_by_schema(Writer *writer, const Node *node, const Schema *schema) {
    bool positional = true;
    for (int i = 0; i < schema->n_params; i++) {
        const Param *param = &schema->params[i];
        const NamedArg *named = find_arg(node, param->name);
        positional &= named && !param->keyword_only && named->role != ROLE_KEYWORD;
        if (named)
            write_input(writer, named, positional ? ROLE_POSITIONAL : ROLE_KEYWORD, param);
    }
    for (int i = 0; i < node->n_args; i++)
        if (!schema_param(schema, node->args[i].name))
            write_input(writer, &node->args[i], node->args[i].role, NULL);
}

static void write_inputs(Writer *writer, const Node *node) {
    const Schema *schema = schema_of(node);
    const NodeRecord *record = record_of_call(node);
    bool higher_order = codes_is_higher_order(node->op);
    bool same_call = record && !node->created && record->n_args == node->n_args;
    g_string_append_c(writer->out, '[');
    if (schema && !higher_order && !(same_call && codes_is_python_op(node->op))) {
        write_inputs_by_schema(writer, node, schema);
    } else {
        for (int i = 0; i < node->n_args; i++) {
            ArgRole role = node->args[i].role;
            if (higher_order && role == ROLE_BY_SCHEMA && !same_call)
                role = ROLE_UNNAMED;
            else if (!higher_order && role != ROLE_UNNAMED && !same_call)
                role = ROLE_BY_SCHEMA; /* which PyTorch has, for a custom operator */
            write_input(writer, &node->args[i], role, NULL);
        }
    }
    g_string_append_c(writer->out, ']');
}

static void write_result(Writer *writer, const Value *value) {
    const ValueRecord *record = value->origin;
    emit_comma(writer->out);
    if (*value->name || (record && record->literal))
        pt2_write_value(writer, value);
    else
        pt2_write_arg(writer, &(Arg){ARG_NONE}, false);
}

static void write_result_list(Writer *writer, Value *const *results, int count) {
    bool of_ints = count > 0 && results[0]->type->kind == TYPE_INT;
    emit_comma(writer->out);
    g_string_append(writer->out, of_ints ? "{\"as_sym_ints\": [" : "{\"as_tensors\": [");
    for (int i = 0; i < count; i++) {
        emit_comma(writer->out);
        emit_between(writer->out, of_ints ? "{\"as_name\": " : "{\"name\": ", results[i]->name,
                     "}");
    }
    g_string_append(writer->out, "]}");
}

static void write_outputs(Writer *writer, const Node *node) {
    const NodeRecord *record = record_of_call(node);
    g_string_append_c(writer->out, '[');
    if (node->returns_list)
        write_result_list(writer, node->results, node->n_results);
    for (int at = 0, group = 0; !node->returns_list; group++) {
        int length = record && group < record->n_groups ? record->groups[group] : -1;
        if (length >= 0 && at + length <= node->n_results) {
            write_result_list(writer, node->results + at, length);
            at += length;
        } else if (at < node->n_results) {
            write_result(writer, node->results[at++]);
        } else {
            break;
        }
    }
    g_string_append_c(writer->out, ']');
}

static bool has_stand_in_strides(const Node *node) {
    for (int i = 0; i < node->n_results; i++)
        if (pt2_has_stand_in_strides(node->results[i]))
            return true;
    return false;
}

static void write_metadata(Writer *writer, const Node *node) {
    const NodeRecord *record = node->origin;
    Span metadata = record ? record->metadata : (Span){0};
    bool stand_in = has_stand_in_strides(node);
    if (record && !span_is_empty(metadata) && record->unknown_strides == stand_in)
        pt2_copy_span(writer, metadata);
    else
        pt2_copy_with_note(writer, metadata, UNKNOWN_STRIDES_KEY, stand_in ? "true" : NULL);
}

static void write_target(Writer *writer, const Node *node) {
    g_autofree char *target = codes_from_op(node->op);
    emit_string(writer->out, target);
}

/* To FX, a call with several results is a node of its own, which cannot share a result's name. */
static void write_name(Writer *writer, const Node *node) {
    bool is_its_result = node->n_results == 1 && !node->returns_list;
    const char *name = node->name ? node->name : is_its_result ? node->results[0]->name : "";
    if (!is_its_result && graph_find_value(node->graph, name))
        name = "";
    emit_string(writer->out, name);
}

static const struct {
    const char *key;
    void (*write)(Writer *writer, const Node *node);
} fields[] = {
    {"target", write_target},     {"inputs", write_inputs}, {"outputs", write_outputs},
    {"metadata", write_metadata}, {"name", write_name},
};

static void write_new(Writer *writer, const Node *node) {
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (fields[i].write == write_name && !writer->record->names_nodes)
            continue;
        emit_key(writer->out, fields[i].key);
        fields[i].write(writer, node);
    }
}

/* Keeps the target as it was spelled, and the fields that are not known here. */
static void write_over(Writer *writer, const Node *node, const NodeRecord *record) {
    g_autoptr(Pull) pull = pull_from_text(writer->text, record->span);
    PULL_MEMBERS(key, pull) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(fields) && !g_str_equal(key.text, fields[i].key))
            i++;
        emit_key(writer->out, key.text);
        if (i == G_N_ELEMENTS(fields) || fields[i].write == write_target) {
            pull_copy(pull, writer->out);
        } else {
            fields[i].write(writer, node);
            pull_skip(pull);
        }
    }
}

static bool is_as_read(const Node *node) {
    const NodeRecord *record = node->origin;
    if (!record || node->created || node->edits || node->n_bodies)
        return false;
    for (int i = 0; i < node->n_results; i++) {
        const ValueRecord *result = node->results[i]->origin;
        if (result->type->kind != node->results[i]->type->kind)
            return false;
    }
    return record->unknown_strides == has_stand_in_strides(node);
}

void pt2_write_node(Writer *writer, const Node *node) {
    const NodeRecord *record = record_of_call(node);
    if (record && is_as_read(node)) {
        pt2_copy_span(writer, record->span);
        return;
    }
    g_string_append_c(writer->out, '{');
    if (record)
        write_over(writer, node, record);
    else
        write_new(writer, node);
    g_string_append_c(writer->out, '}');
}
