/* ModelProto. */
#include "analysis/sizes/doomed.h"
#include "analysis/sizes/loader.h"
#include "format/onnx/onnx.h"
#include "format/onnx/proto.h"
#include "format/onnx/types.h"
#include "format/onnx/writer.h"
#include "ir/journal.h"
#include "ops/onnx/checker.h"

/* Protobuf's own libraries read no more. */
#define MAX_MESSAGE_SIZE ((uint64_t)INT32_MAX)

void onnx_write_imports(Writer *writer, Message *message, uint32_t number, Span original,
                        const Program *program) {
    Field field;
    while (wire_next_of(writer->file->wire, &original, number, &field))
        message_copy(message, field.whole);
    for (guint i = 0; i < writer->new_domains->len; i++) {
        const char *domain = writer->new_domains->pdata[i];
        Message *import = message_new();
        message_add_text(import, OPSET_DOMAIN, domain);
        message_add_int(import, OPSET_VERSION, *domain ? 1 : program->opset);
        message_add_message(message, number, import);
    }
    g_ptr_array_set_size(writer->new_domains, 0);
}

static void add_metadata(Wire *wire, Message *message, Span whole, const Program *program) {
    Field entry;
    while (wire_next_of(wire, &whole, MODEL_METADATA, &entry))
        if (!onnx_is_range_entry(wire, entry.payload))
            message_copy(message, entry.whole);
    onnx_write_ranges(message, program->ranges);
}

static void fill_model(Message *message, uint32_t number, void *data) {
    Writer *writer = data;
    const Model *model = writer->file->model;
    const Program *program = model_program(model, 0);
    Span whole = {0, source_size(model->source)};
    if (number == MODEL_GRAPH)
        message_add_message(message, number, onnx_write_graph(writer, program->graph));
    else if (number == MODEL_OPSET_IMPORT)
        onnx_write_imports(writer, message, number, whole, program);
    else if (number == MODEL_METADATA)
        add_metadata(writer->file->wire, message, whole, program);
    else
        for (guint i = 1; i < model->programs->len; i++)
            message_add_message(message, number,
                                onnx_write_graph(writer, model_program(model, i)->graph));
}

/* A node is disputed if it has a disputed operand or body; in the first case so are its bodies'
 * inputs. */
static void find_disputes(GHashTable *disputed, const Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        guint before = g_hash_table_size(disputed);
        bool is_disputed = onnx_checker_disagrees(node);
        FOR_EACH_OPERAND(use, node)
            is_disputed |= g_hash_table_contains(disputed, use->value->producer);
        for (int i = 0; i < node->n_bodies; i++) {
            FOR_EACH_PLACEHOLDER(input, node->bodies[i])
                if (is_disputed && input->kind == VALUE_INPUT)
                    g_hash_table_add(disputed, input->producer);
            find_disputes(disputed, node->bodies[i]);
        }
        if (is_disputed || g_hash_table_size(disputed) > before)
            g_hash_table_add(disputed, node);
    }
}

static Message *write_model(OnnxFile *file, DataWriter *data) {
    g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) domains = g_ptr_array_new();
    g_autoptr(GHashTable) disputed = g_hash_table_new(NULL, NULL);
    bool pristine = history_position(file->model) == 0 && !journal_is_open(file->model);
    g_auto(LoaderView) view = {0};
    if (!pristine) {
        view = loader_view(file->model);
        g_autoptr(GHashTable) doomed = doomed_and_their_sources(file->model);
        find_disputes(disputed, model_program(file->model, 0)->graph);
        g_autoptr(GList) nodes = g_hash_table_get_keys(doomed);
        for (const GList *node = nodes; node; node = node->next)
            g_hash_table_add(disputed, node->data);
    }
    uint32_t replaced = FIELD_BIT(MODEL_GRAPH) | FIELD_BIT(MODEL_OPSET_IMPORT) |
                        FIELD_BIT(MODEL_FUNCTION) | (pristine ? 0 : FIELD_BIT(MODEL_METADATA));
    return message_patch(
        file->wire, (Span){0, source_size(file->model->source)}, replaced, fill_model,
        &(Writer){file, data, pristine, aliases, names, domains, disputed, view.types});
}

bool onnx_save(Model *model, const char *path, GError **error) {
    OnnxFile *file = model->origin;
    if (external_is_data_file(file, path))
        return fail(error, "that file holds the model's weights; choose another name");
    g_autoptr(DataWriter) data = data_writer_new(file, path);
    g_autoptr(Message) message = write_model(file, data);
    if (!wire_finish(file->wire, error))
        return false;
    if (message_size(message) > MAX_MESSAGE_SIZE && source_size(model->source) <= MAX_MESSAGE_SIZE)
        return fail(error,
                    "it would pass protobuf's limit of 2 GiB; export the model with external "
                    "data, and edit that");

    g_autoptr(Output) data_output = NULL;
    g_autoptr(Output) output = output_open(path, error);
    if (!output || !data_writer_write(data, &data_output, error) ||
        !message_write(message, file->wire, output, error) ||
        !source_check_unchanged(model->source, error))
        return false;
    Output *outputs[] = {data_output, output};
    return data_output ? output_commit(outputs, 2, error) : output_commit(&output, 1, error);
}
