/* What lies around a program's methods: its segments, and a bundle's test cases. */
#include "format/pte/reader.h"

enum { CASE_INPUTS, CASE_OUTPUTS };
enum { BUNDLED_TENSOR = 1, BUNDLED_INT, BUNDLED_BOOL, BUNDLED_DOUBLE };
enum { BUNDLED_DTYPE, BUNDLED_SIZES, BUNDLED_DATA, BUNDLED_ORDER };

void container_add_segments(Model *model, const Segments *segments, ByteKind kind) {
    uint64_t start, size;

    for (uint32_t i = 0; i < segments->list.count; i++)
        if (segments_locate(segments, i, &start, &size))
            model_add_region(model, kind, (ByteRange){segments->source, start, size});
}

/* Each constant's place runs up to the next one's. The first offset is reserved. */
static void add_subsegments(Reader *reader, FlatTable parts) {
    FlatVector offsets = flat_vector(parts, SUBSEGMENTS_OFFSETS, 8);
    uint64_t start, size;

    if (offsets.count < 2 ||
        !segments_locate(&reader->segments, flat_uint(parts, SUBSEGMENTS_SEGMENT, 4), &start,
                         &size))
        return;
    for (uint32_t i = 1; i < offsets.count; i++) {
        uint64_t from = MIN(flat_uint_item(offsets, i), size);
        uint64_t to =
            i + 1 < offsets.count ? CLAMP(flat_uint_item(offsets, i + 1), from, size) : size;

        model_add_region(reader->model, BYTES_DEAD,
                         (ByteRange){reader->model->source, start + from, to - from});
    }
}

static bool has_opaque_delegate(const Model *model) {
    for (guint i = 0; i < model->regions->len; i++)
        if (g_array_index(model->regions, Region, i).kind == BYTES_OPAQUE)
            return true;
    return false;
}

void container_add_regions(Reader *reader, uint64_t start, uint64_t size) {
    Model *model = reader->model;
    uint64_t stated =
        reader->segments.base ? flat_number_at(reader->flat, HEADER_PROGRAM_SIZE, 8) : size;

    model_add_region(model, BYTES_PADDING, (ByteRange){model->source, start, size});
    model_add_region(model, BYTES_GRAPHS, (ByteRange){model->source, start, MIN(stated, size)});
    /* Such a delegate may ask for any data by its key. */
    container_add_segments(model, &reader->segments,
                           has_opaque_delegate(model) ? BYTES_OPAQUE : BYTES_DEAD);
    add_subsegments(reader, flat_table(reader->root, PROGRAM_CONSTANT_SEGMENT));
    for (uint32_t i = 0; i < reader->mutable_segments.count; i++)
        add_subsegments(reader, flat_table_item(reader->mutable_segments, i));
}

static Arg read_bundled_value(Model *model, FlatTable value) {
    FlatTable table = flat_table(value, UNION_TABLE);
    uint64_t start, size;

    switch (flat_uint(value, UNION_TYPE, 1)) {
    case BUNDLED_INT:
        return arg_int(flat_int(table, ONLY_FIELD, 8));
    case BUNDLED_BOOL:
        return arg_bool(flat_uint(table, ONLY_FIELD, 1));
    case BUNDLED_DOUBLE:
        return arg_float(flat_real(table, ONLY_FIELD, 8));
    case BUNDLED_TENSOR:
        flat_locate(table, BUNDLED_DATA, &start, &size);
        return arg_tensor(pte_tensor_type(flat_int(table, BUNDLED_DTYPE, 1),
                                          flat_vector(table, BUNDLED_SIZES, 4),
                                          flat_vector(table, BUNDLED_ORDER, 1)),
                          storage_in_file(model, model->source, start, size));
    default:
        return arg_none();
    }
}

static Arg read_bundled_values(Model *model, FlatVector values) {
    Arg *items = MODEL_NEW(model, Arg, values.count);

    for (uint32_t i = 0; i < values.count; i++)
        items[i] = read_bundled_value(model, flat_table_item(values, i));
    return arg_list((int)values.count, items);
}

void container_read_cases(Model *model, FlatTable bundle) {
    FlatVector suites = flat_vector(bundle, BUNDLE_SUITES, FLAT_OFFSET);

    model_add_region(model, BYTES_SAMPLES,
                     (ByteRange){model->source, 0, source_size(model->source)});
    for (uint32_t i = 0; i < suites.count; i++) {
        FlatTable suite = flat_table_item(suites, i);
        FlatVector cases = flat_vector(suite, SUITE_CASES, FLAT_OFFSET);
        const char *method = model_copy_text(model, flat_string(suite, SUITE_METHOD));

        for (uint32_t j = 0; j < cases.count; j++) {
            FlatTable table = flat_table_item(cases, j);
            TestCase test = {
                method, read_bundled_values(model, flat_vector(table, CASE_INPUTS, FLAT_OFFSET)),
                read_bundled_values(model, flat_vector(table, CASE_OUTPUTS, FLAT_OFFSET))};

            g_array_append_val(model->test_cases, test);
        }
    }
}
