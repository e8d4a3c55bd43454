#include "format/onnx/message.h"

#include "format/onnx/proto.h"

enum { N_PATCHABLE = 32 };

typedef enum { PIECE_OWN, PIECE_ORIGINAL, PIECE_STORAGE } PieceKind;

typedef struct {
    PieceKind kind;
    Span span; /* of `bytes`, the original file or the storage */
    const Storage *storage;
} Piece;

struct Message {
    GString *bytes;
    GArray *pieces;
    uint64_t size;
};

Message *message_new(void) {
    Message *message = g_new0(Message, 1);
    message->bytes = g_string_new(NULL);
    message->pieces = g_array_new(false, false, sizeof(Piece));
    return message;
}

void message_free(Message *message) {
    g_string_free(message->bytes, true);
    g_array_unref(message->pieces);
    g_free(message);
}

uint64_t message_size(const Message *message) {
    return message->size;
}

static void add_piece(Message *message, Piece piece) {
    if (span_size(piece.span) == 0)
        return;
    GArray *pieces = message->pieces;
    Piece *last = pieces->len ? &g_array_index(pieces, Piece, pieces->len - 1) : NULL;
    message->size += span_size(piece.span);
    if (last && last->kind == piece.kind && !piece.storage && last->span.end == piece.span.start)
        last->span.end = piece.span.end;
    else
        g_array_append_val(pieces, piece);
}

static void add_bytes(Message *message, const void *bytes, size_t length) {
    uint64_t start = message->bytes->len;
    g_string_append_len(message->bytes, bytes, (gssize)length);
    add_piece(message, (Piece){PIECE_OWN, {start, start + length}});
}

static bool take_encoded(pb_ostream_t *stream, const pb_byte_t *bytes, size_t length) {
    add_bytes(stream->state, bytes, length);
    return true;
}

static pb_ostream_t begin_field(Message *message, uint32_t number, pb_wire_type_t type) {
    pb_ostream_t stream = {.callback = take_encoded, .state = message, .max_size = SIZE_MAX};
    pb_encode_tag(&stream, type, number);
    return stream;
}

static void begin_bytes(Message *message, uint32_t number, uint64_t length) {
    pb_ostream_t stream = begin_field(message, number, PB_WT_STRING);
    pb_encode_varint(&stream, length);
}

void message_add_int(Message *message, uint32_t number, int64_t integer) {
    pb_ostream_t stream = begin_field(message, number, PB_WT_VARINT);
    pb_encode_varint(&stream, (uint64_t)integer);
}

void message_add_float(Message *message, uint32_t number, float real) {
    pb_ostream_t stream = begin_field(message, number, PB_WT_32BIT);
    pb_encode_fixed32(&stream, &real);
}

void message_add_text(Message *message, uint32_t number, const char *text) {
    begin_bytes(message, number, strlen(text));
    add_bytes(message, text, strlen(text));
}

void message_add_entry(Message *message, uint32_t number, const char *key, const char *value) {
    Message *entry = message_new();
    message_add_text(entry, ENTRY_KEY, key);
    message_add_text(entry, ENTRY_VALUE, value);
    message_add_message(message, number, entry);
}

void message_add_storage(Message *message, uint32_t number, const Storage *storage) {
    begin_bytes(message, number, storage->size);
    add_piece(message, (Piece){PIECE_STORAGE, {0, storage->size}, storage});
}

void message_add_span(Message *message, uint32_t number, Span payload) {
    begin_bytes(message, number, span_size(payload));
    message_copy(message, payload);
}

void message_add_message(Message *message, uint32_t number, Message *inner) {
    begin_bytes(message, number, inner->size);
    for (guint i = 0; i < inner->pieces->len; i++) {
        Piece piece = g_array_index(inner->pieces, Piece, i);
        if (piece.kind == PIECE_OWN)
            add_bytes(message, inner->bytes->str + piece.span.start, span_size(piece.span));
        else
            add_piece(message, piece);
    }
    message_free(inner);
}

void message_copy(Message *message, Span fields) {
    add_piece(message, (Piece){PIECE_ORIGINAL, fields});
}

static void fill_up_to(Message *message, uint32_t last, uint32_t *pending, FieldFiller fill,
                       void *data) {
    for (uint32_t number = 1; *pending && number <= last && number < N_PATCHABLE; number++) {
        if (*pending & FIELD_BIT(number)) {
            *pending &= ~FIELD_BIT(number);
            fill(message, number, data);
        }
    }
}

Message *message_patch(Wire *wire, Span original, uint32_t replaced, FieldFiller fill, void *data) {
    Message *message = message_new();
    uint32_t pending = fill ? replaced : 0;
    Field field;
    while (wire_next(wire, &original, &field)) {
        fill_up_to(message, field.number, &pending, fill, data);
        if (field.number >= N_PATCHABLE || !(replaced & FIELD_BIT(field.number)))
            message_copy(message, field.whole);
    }
    fill_up_to(message, N_PATCHABLE, &pending, fill, data);
    return message;
}

static bool write_piece(const Message *message, Piece piece, Wire *wire, Output *output,
                        GError **error) {
    uint64_t size = span_size(piece.span);
    if (piece.kind == PIECE_OWN)
        return output_write(output, message->bytes->str + piece.span.start, size, error);
    if (piece.kind == PIECE_STORAGE)
        return output_copy_storage(output, piece.storage, error);
    if (size > WIRE_WINDOW)
        return output_copy_source(output, wire->source, piece.span.start, size, error);
    uint8_t bytes[WIRE_WINDOW];
    if (!wire_read(wire, piece.span, bytes))
        return wire_finish(wire, error);
    return output_write(output, bytes, size, error);
}

bool message_write(const Message *message, Wire *wire, Output *output, GError **error) {
    output_expect(output, message->size);
    for (guint i = 0; i < message->pieces->len; i++)
        if (!write_piece(message, g_array_index(message->pieces, Piece, i), wire, output, error))
            return false;
    return true;
}
