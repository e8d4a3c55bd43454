/* The signature says which inputs are weights, and which outputs are written back. */
#include "format/pt2/write/writer.h"

static void write_user_input(Writer *writer, const Value *value) {
    const ValueRecord *record = value->origin;
    if (record && record->is_constant_input) {
        emit_between(writer->out, "{\"constant_input\": {\"name\": ", value->name, ", \"value\": ");
    } else {
        g_string_append(writer->out, "{\"user_input\": {\"arg\": ");
    }
    pt2_write_value(writer, value);
}

static const char *weight_kind(const Value *value) {
    if (value->type->kind == TYPE_OPAQUE)
        return value->target ? "custom_obj" : "token";
    return value->kind == VALUE_CONSTANT ? "tensor_constant" : value_kind_name(value->kind);
}

static void write_weight(Writer *writer, const Value *value) {
    GString *out = writer->out;
    bool opaque = value->type->kind == TYPE_OPAQUE;
    const char *kind = weight_kind(value);
    g_string_append_printf(out, "{\"%s\": {\"arg\": {\"name\": ", kind);
    emit_string(out, value->name);
    if (opaque && value->target)
        emit_between(out, ", \"class_fqn\": ", value->type->label, "");
    g_string_append_c(out, '}');
    if (opaque && !value->target)
        return;
    g_string_append_printf(out, ", \"%s_name\": ", kind);
    emit_string(out, pt2_target(writer, value));
    if (value->kind == VALUE_BUFFER)
        g_string_append_printf(out, ", \"persistent\": %s", value->transient ? "false" : "true");
}

void pt2_write_input_specs(Writer *writer, G_GNUC_UNUSED const void *unused) {
    g_string_append_c(writer->out, '[');
    FOR_EACH_PLACEHOLDER(value, writer->program->graph) {
        emit_comma(writer->out);
        if (value->kind == VALUE_INPUT)
            write_user_input(writer, value);
        else
            write_weight(writer, value);
        g_string_append(writer->out, "}}");
    }
    g_string_append_c(writer->out, ']');
}

static void write_output_spec(Writer *writer, const NamedArg *output) {
    GString *out = writer->out;
    if (output->role != ROLE_WRITE_BACK && output->role != ROLE_OTHER_OUTPUT) {
        g_string_append(out, "{\"user_output\": {\"arg\": ");
        pt2_write_arg(writer, &output->arg, false);
        return;
    }
    const Value *target = output->target;
    const char *owner = !target                           ? NULL
                        : target->kind == VALUE_INPUT     ? "user_input"
                        : target->kind == VALUE_PARAMETER ? "parameter"
                                                          : "buffer";
    if (output->role == ROLE_WRITE_BACK)
        g_string_append_printf(out, "{\"%s_mutation\"", owner);
    else
        emit_between(out, "{", output->name, "");
    emit_between(out, ": {\"arg\": {\"name\": ", arg_as_value(&output->arg)->name, "}");
    if (!target)
        return;
    g_string_append_printf(out, ", \"%s_name\": ", owner);
    emit_string(out, target->kind == VALUE_INPUT ? target->name : pt2_target(writer, target));
}

void pt2_write_output_specs(Writer *writer, G_GNUC_UNUSED const void *unused) {
    g_autoptr(GPtrArray) outputs = pt2_ordered_outputs(writer->program->graph);
    g_string_append_c(writer->out, '[');
    for (guint i = 0; i < outputs->len; i++) {
        emit_comma(writer->out);
        write_output_spec(writer, outputs->pdata[i]);
        g_string_append(writer->out, "}}");
    }
    g_string_append_c(writer->out, ']');
}
