/* ModelProto. */
#include "format/onnx/onnx.h"
#include "format/onnx/proto.h"
#include "format/onnx/reader.h"
#include "format/onnx/types.h"
#include "format/onnx/writer.h"
#include "ir/edit.h"
#include "ops/dialect.h"
#include "ops/propagate.h"

enum { MAX_IR_VERSION = 100, MAX_FUNCTIONS = 10000 };

bool onnx_recognize(const uint8_t *head, size_t length) {
    /* Writers keep to the order of the fields, so a small IR version comes first. */
    pb_istream_t stream = pb_istream_from_buffer(head, length);
    pb_wire_type_t type = PB_WT_VARINT;
    uint32_t number = 0;
    uint64_t version = 0;
    bool at_end = false;
    if (!pb_decode_tag(&stream, &type, &number, &at_end) || number != MODEL_IR_VERSION ||
        type != PB_WT_VARINT || !pb_decode_varint(&stream, &version) || version > MAX_IR_VERSION)
        return false;
    return pb_decode_tag(&stream, &type, &number, &at_end) && number > MODEL_IR_VERSION &&
           number <= MODEL_LAST_FIELD && (type == PB_WT_STRING || type == PB_WT_VARINT);
}

static GHashTable *keep_table(Model *model, GDestroyNotify free_value) {
    return model_keep(model, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_value),
                      (GDestroyNotify)g_hash_table_unref);
}

static Program *add_program(OnnxFile *file, const char *name, Span span, uint32_t imports) {
    Model *model = file->model;
    Program *program = model_add_program(model, name, &onnx_dialect);
    ProgramRecord *record = MODEL_NEW(model, ProgramRecord, 1);
    record->domains = keep_table(model, NULL);
    program->origin = record;
    program->functional = true;
    program->opset = program->index > 0 ? model_program(model, 0)->opset : 1;
    Field import;
    while (wire_next_of(file->wire, &span, imports, &import)) {
        uint64_t version = wire_find(file->wire, import.payload, OPSET_VERSION).integer;
        const char *domain = wire_find_text(file->wire, import.payload, OPSET_DOMAIN);
        if (!*domain || g_str_equal(domain, "ai.onnx")) {
            program->opset = (int)CLAMP(version, 1, INT_MAX);
            domain = "";
        }
        g_hash_table_add(record->domains, (char *)model_intern(model, domain));
    }
    return program;
}

static void read_function(OnnxFile *file, Span span) {
    Wire *wire = file->wire;
    g_autofree char *name = onnx_read_op_name(wire, wire_find(wire, span, FUNCTION_DOMAIN).payload,
                                              wire_find(wire, span, FUNCTION_NAME).payload,
                                              wire_find(wire, span, FUNCTION_OVERLOAD).payload);
    if (file->model->programs->len > MAX_FUNCTIONS)
        wire_fail(wire, "it has more functions than the limit of %d", MAX_FUNCTIONS);
    onnx_read_graph(file, add_program(file, name, span, FUNCTION_OPSET_IMPORT)->graph, span, true);
}

static void read_producer(OnnxFile *file, Span whole) {
    g_autofree char *name = g_strdup(wire_find_text(file->wire, whole, MODEL_PRODUCER_NAME));
    const char *version = wire_find_text(file->wire, whole, MODEL_PRODUCER_VERSION);
    g_autofree char *producer = g_strconcat(name, *version ? " " : "", version, NULL);
    if (*name)
        file->model->producer = model_copy_text(file->model, producer);
}

/* Every symbol of the inputs is listed, be it only as a size from 0 up. */
static void declare_symbols(Program *program) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    FOR_EACH_PLACEHOLDER(value, program->graph) {
        g_ptr_array_set_size(symbols, 0);
        type_collect_symbols(value->type, symbols);
        for (guint i = 0; i < symbols->len; i++)
            edit_set_range(program, symbols->pdata[i], &(Range){.max = RANGE_NO_MAX});
    }
}

static void read_model(OnnxFile *file, Span whole) {
    Wire *wire = file->wire;
    Field graph = wire_find(wire, whole, MODEL_GRAPH), field;
    if (graph.type != PB_WT_STRING)
        wire_fail(wire, "it has no graph: the ONNX file is cut off, or this is a lone tensor");
    file->ir_version = (int64_t)wire_find(wire, whole, MODEL_IR_VERSION).integer;
    file->model->format_version = (int)CLAMP(file->ir_version, 0, MAX_IR_VERSION);
    read_producer(file, whole);
    g_autofree char *name = g_strdup(wire_find_text(wire, graph.payload, GRAPH_NAME));
    Program *program = add_program(file, *name ? name : "graph", whole, MODEL_OPSET_IMPORT);
    if (file->ir_version >= IR_OPSET_IMPORTS && !wire_find(wire, whole, MODEL_OPSET_IMPORT).number)
        wire_fail(wire, "it names no opset: the ONNX file is cut off; copy or export it again");
    onnx_read_graph(file, program->graph, graph.payload, false);
    declare_symbols(program);
    while (wire_next(wire, &whole, &field)) {
        if (field.number == MODEL_FUNCTION)
            read_function(file, field.payload);
        else if (field.number == MODEL_METADATA && onnx_is_range_entry(wire, field.payload))
            onnx_read_range(wire, field.payload, program);
        else if (field.number == MODEL_TRAINING_INFO)
            file->model->read_only = "its training graphs refer to the model by name, and edits "
                                     "would not reach them; export it for inference";
    }
}

static Typing typing_of(const Value *value) {
    return (Typing){value->type, value->derived};
}

static void remember_types(Graph *graph) {
    GraphRecord *record = graph->origin;
    for (guint i = 0; i < record->n_outputs; i++)
        record->outputs[i].typing = typing_of(record->outputs[i].value);
    FOR_EACH_NODE(node, graph) {
        for (int i = 0; i < node->n_results; i++) {
            ValueRecord *stated = node->results[i]->origin;
            if (stated)
                stated->typing = typing_of(node->results[i]);
        }
    }
}

bool onnx_read(Model *model, GError **error) {
    OnnxFile *file = MODEL_NEW(model, OnnxFile, 1);
    file->model = model;
    file->wire = model_keep(model, wire_new(model->source), (GDestroyNotify)wire_free);
    file->data_files = keep_table(model, NULL);
    file->raw_attributes = keep_table(model, g_free);
    model->origin = file;
    model->can_save = onnx_can_save;
    model_add_region(model, BYTES_GRAPHS,
                     (ByteRange){model->source, 0, source_size(model->source)});
    read_model(file, (Span){0, source_size(model->source)});
    if (!wire_finish(file->wire, error) || !propagate_all(model, PROPAGATE_FILL, error))
        return false;
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++)
        remember_types(graphs->pdata[i]);
    return true;
}
