#include "format/onnx/tensors.h"

#include "format/onnx/proto.h"
#include "ir/weights/tensor.h"
#include "ops/onnx/signature.h"

/* Values kept as a repeated field of numbers, decoded as they are asked for. */
typedef struct {
    Wire *wire;
    Numbers first, cursor;
    uint64_t index; /* of the number that the cursor gives next */
    uint64_t width; /* the bytes that each number stands for */
} TypedData;

static bool read_typed(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                       GError **error) {
    TypedData *typed = storage->data;
    if (typed->index > offset / typed->width) {
        typed->cursor = typed->first;
        typed->index = 0;
    }
    while (typed->index * typed->width < offset + length) {
        uint64_t bits = 0, start = typed->index * typed->width;
        if (!wire_next_number(typed->wire, &typed->cursor, &bits)) {
            typed->cursor = typed->first;
            typed->index = 0;
            wire_fail(typed->wire, "the tensor has fewer values than its shape needs");
            return wire_finish(typed->wire, error);
        }
        typed->index++;
        for (uint64_t at = start; at < start + typed->width; at++, bits >>= 8)
            if (at >= offset && at < offset + length)
                ((uint8_t *)out)[at - offset] = (uint8_t)bits;
    }
    return true;
}

static TypedData typed_layout(Dtype dtype) {
    switch (dtype) {
    case DTYPE_FLOAT32:
    case DTYPE_COMPLEX64:
        return (TypedData){.first = {.number = TENSOR_FLOAT_DATA, .type = PB_WT_32BIT}, .width = 4};
    case DTYPE_FLOAT64:
    case DTYPE_COMPLEX128:
        return (TypedData){.first = {.number = TENSOR_DOUBLE_DATA, .type = PB_WT_64BIT},
                           .width = 8};
    case DTYPE_INT64:
        return (TypedData){.first.number = TENSOR_INT64_DATA, .width = 8};
    case DTYPE_UINT32:
    case DTYPE_UINT64:
        return (TypedData){.first.number = TENSOR_UINT64_DATA, .width = dtype_bits(dtype) / 8};
    default: /* elements of 2 and 4 bits come packed, a byte to each number */
        return (TypedData){.first.number = TENSOR_INT32_DATA,
                           .width = MAX(dtype_bits(dtype) / 8, 1)};
    }
}

static Storage *typed_storage(OnnxFile *file, Span span, Dtype dtype, uint64_t size) {
    TypedData layout = typed_layout(dtype);
    Span rest = span;
    Field field;
    if (layout.first.type != PB_WT_VARINT &&
        wire_next_of(file->wire, &rest, layout.first.number, &field) &&
        span_size(field.payload) == size)
        return storage_in_file(file->model, file->model->source, field.payload.start, size);
    if (size / layout.width > span_size(span))
        return storage_lost(file->model, "the file holds fewer values than its shape needs");
    TypedData *typed = MODEL_NEW(file->model, TypedData, 1);
    *typed = layout;
    typed->wire = file->wire;
    typed->first.rest = span;
    typed->cursor = typed->first;
    return storage_with_reader(file->model, size, read_typed, typed);
}

/* `size` becomes the bytes that its elements take. */
static const Type *read_shape(Wire *wire, Span span, uint32_t number, Dtype dtype, uint64_t *size) {
    Numbers dims = {.rest = span, .number = number};
    Sym sizes[MAX_RANK];
    int rank = 0;
    uint64_t bits = (uint64_t)dtype_bits(dtype);
    for (uint64_t dim; wire_next_number(wire, &dims, &dim);) {
        if (rank == MAX_RANK)
            wire_fail(wire, "a tensor has more dims than the limit of %d", MAX_RANK);
        else if (dim > INT64_MAX || !g_uint64_checked_mul(&bits, bits, dim))
            wire_fail(wire, "a tensor has a negative size, or one that overflows");
        else
            sizes[rank++] = sym_int((int64_t)dim);
    }
    *size = bits / 8 + (bits % 8 != 0);
    return type_tensor(dtype, rank, sizes);
}

Storage *onnx_read_tensor(OnnxFile *file, Span span) {
    Model *model = file->model;
    Dtype dtype = DTYPE_UNKNOWN;
    bool is_external = false;
    Field field, raw = {0};
    for (Span rest = span; wire_next(file->wire, &rest, &field);) {
        if (field.number == TENSOR_DATA_TYPE)
            dtype = onnx_dtype((int64_t)field.integer);
        else if (field.number == TENSOR_DATA_LOCATION)
            is_external = field.integer == LOCATION_EXTERNAL;
        else if (field.number == TENSOR_RAW_DATA)
            raw = field;
    }
    uint64_t size = 0;
    TensorRecord *record = MODEL_NEW(model, TensorRecord, 1);
    record->span = span;
    record->type = read_shape(file->wire, span, TENSOR_DIMS, dtype, &size);

    Storage *storage = NULL;
    if (is_external)
        storage = external_storage(file, record, size);
    else if (raw.number)
        storage = storage_in_file(model, model->source, raw.payload.start, span_size(raw.payload));
    else if (dtype_bits(dtype) == 0)
        storage = storage_unreadable(model, dtype == DTYPE_STRING ? "it holds strings"
                                                                  : "its dtype is not known");
    else
        storage = typed_storage(file, span, dtype, size);
    if (storage->unreadable && !is_external)
        storage->undecoded = storage_in_file(model, model->source, span.start, span_size(span));
    if (!is_external && !storage->source)
        storage->stored = (ByteRange){model->source, span.start, span_size(span)};
    storage->origin = record;
    return storage;
}

Storage *onnx_read_sparse_tensor(OnnxFile *file, Span span) {
    Storage *values = onnx_read_tensor(file, wire_find(file->wire, span, SPARSE_VALUES).payload);
    Dtype dtype = onnx_stored_type(values)->dtype;
    uint64_t size = 0;
    TensorRecord *record = MODEL_NEW(file->model, TensorRecord, 1);
    *record = (TensorRecord){span, true, read_shape(file->wire, span, SPARSE_DIMS, dtype, &size)};
    record->values = values;
    record->indices = onnx_read_tensor(file, wire_find(file->wire, span, SPARSE_INDICES).payload);
    Storage *storage = storage_unreadable(file->model, "it is stored sparse");
    if (!((TensorRecord *)values->origin)->data_file &&
        !((TensorRecord *)record->indices->origin)->data_file)
        storage->undecoded =
            storage_in_file(file->model, file->model->source, span.start, span_size(span));
    storage->stored = (ByteRange){file->model->source, span.start, span_size(span)};
    storage->origin = record;
    return storage;
}

const Type *onnx_stored_type(const Storage *storage) {
    return ((const TensorRecord *)storage->origin)->type;
}

bool onnx_is_sparse(const Storage *storage) {
    return storage && storage->origin && ((const TensorRecord *)storage->origin)->is_sparse;
}

const char *onnx_tensor_name(Wire *wire, const Storage *storage) {
    Span span = ((const TensorRecord *)storage->origin)->span;
    if (onnx_is_sparse(storage))
        span = wire_find(wire, span, SPARSE_VALUES).payload;
    return wire_find_text(wire, span, TENSOR_NAME);
}

typedef struct {
    Wire *wire;
    DataWriter *data;
    const char *name;
    const Type *type;
    const Storage *storage;
} TensorDraft;

static void fill_tensor(Message *message, uint32_t number, void *data) {
    const TensorDraft *draft = data;
    if (number == TENSOR_DIMS)
        for (int i = 0; i < draft->type->rank; i++)
            message_add_int(message, number, draft->type->sizes[i]->number);
    else if (number == TENSOR_DATA_TYPE)
        message_add_int(message, number, onnx_dtype_code(draft->type->dtype));
    else if (number == TENSOR_NAME)
        message_add_text(message, number, draft->name);
    else if (number == TENSOR_RAW_DATA)
        message_add_storage(message, number, draft->storage);
    else if (number == TENSOR_EXTERNAL_DATA)
        data_writer_place(draft->data, draft->storage, message);
    else
        message_add_int(message, number, LOCATION_EXTERNAL);
}

static Message *rewrite_tensor(TensorDraft *draft);

static void fill_sparse_part(Message *message, uint32_t number, void *data) {
    TensorDraft part = *(const TensorDraft *)data;
    const TensorRecord *record = part.storage->origin;
    part.name = number == SPARSE_VALUES ? part.name : NULL;
    part.storage = number == SPARSE_VALUES ? record->values : record->indices;
    part.type = onnx_stored_type(part.storage);
    message_add_message(message, number, rewrite_tensor(&part));
}

static bool is_plainly_laid_out(const Type *type) {
    return type_is_static(type) && (type->rank == 0 || !type->strides[0]) &&
           (!type->offset || sym_is(type->offset, 0));
}

/* Whether the file's own bytes serve, under this type's dims. */
static bool can_keep(const TensorRecord *record, const Type *type) {
    if (!record || !is_plainly_laid_out(type) || type->dtype != record->type->dtype)
        return false;
    return record->is_sparse ? type_same_shape(type, record->type, NULL)
                             : type_element_count(type) == type_element_count(record->type);
}

static Message *rewrite_tensor(TensorDraft *draft) {
    const TensorRecord *record = draft->storage->origin;
    bool renamed =
        draft->name && !g_str_equal(draft->name, onnx_tensor_name(draft->wire, draft->storage));
    if (record->is_sparse) {
        bool changes = renamed || data_writer_takes(draft->data, draft->storage);
        uint32_t parts = FIELD_BIT(SPARSE_VALUES) | FIELD_BIT(SPARSE_INDICES);
        return message_patch(draft->wire, record->span, changes ? parts : 0, fill_sparse_part,
                             draft);
    }
    uint32_t replaced = renamed ? FIELD_BIT(TENSOR_NAME) : 0;
    if (!type_same_shape(draft->type, record->type, NULL))
        replaced |= FIELD_BIT(TENSOR_DIMS);
    if (data_writer_takes(draft->data, draft->storage))
        replaced |= FIELD_BIT(TENSOR_EXTERNAL_DATA);
    return message_patch(draft->wire, record->span, replaced, fill_tensor, draft);
}

/* A storage with just these elements, in row-major order. */
static const Storage *packed(OnnxFile *file, const Type *type, const Storage *storage) {
    uint64_t count = 0;
    g_autoptr(GError) error = NULL;
    if (tensor_check(type, storage, &count, &error)) {
        uint64_t size = (count * (uint64_t)dtype_bits(type->dtype) + 7) / 8;
        if (!storage->origin && is_plainly_laid_out(type) && storage->size == size)
            return storage;
        GBytes *bytes = tensor_pack(type, storage, &error);
        if (bytes)
            return storage_in_memory(file->model, bytes);
    }
    wire_fail(file->wire, "a weight cannot be written: %s", error->message);
    return NULL;
}

Message *onnx_write_tensor(OnnxFile *file, DataWriter *data, const char *name, const Type *type,
                           const Storage *storage) {
    TensorDraft draft = {file->wire, data, name, type, storage};
    if (storage && can_keep(storage->origin, type))
        return rewrite_tensor(&draft);
    draft.storage = packed(file, type, storage);
    if (!draft.storage)
        return message_new();
    uint32_t fields = FIELD_BIT(TENSOR_DIMS) | FIELD_BIT(TENSOR_DATA_TYPE);
    if (name)
        fields |= FIELD_BIT(TENSOR_NAME);
    if (data_writer_takes(data, draft.storage))
        fields |= FIELD_BIT(TENSOR_EXTERNAL_DATA) | FIELD_BIT(TENSOR_DATA_LOCATION);
    else
        fields |= FIELD_BIT(TENSOR_RAW_DATA);
    return message_patch(file->wire, (Span){0}, fields, fill_tensor, &draft);
}
