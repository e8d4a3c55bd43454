#include "format/protobuf/wire.h"

/* A tag and then a varint. */
enum { MAX_HEADER = 20 };
enum { ISLAND_STEP = 1024, ISLAND_SIZE = ISLAND_STEP + 256, MAX_ISLANDS = 4096 };

typedef struct {
    uint64_t start; /* first, as its own key */
    uint8_t bytes[ISLAND_SIZE];
} Island;

Wire *wire_new(Source *source) {
    Wire *wire = g_new0(Wire, 1);
    wire->source = source;
    wire->text = g_string_new(NULL);
    wire->islands = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return wire;
}

void wire_free(Wire *wire) {
    g_clear_error(&wire->error);
    g_string_free(wire->text, true);
    g_hash_table_unref(wire->islands);
    g_free(wire);
}

bool wire_fail(Wire *wire, const char *format, ...) {
    if (wire->error)
        return false;
    va_list args;
    va_start(args, format);
    wire->error = g_error_new_valist(DIMSCOPE_ERROR, ERROR_FAILED, format, args);
    va_end(args);
    return false;
}

bool wire_finish(Wire *wire, GError **error) {
    if (!wire->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&wire->error));
    return false;
}

uint64_t span_size(Span span) {
    return span.end - span.start;
}

static bool damaged(Wire *wire, uint64_t offset) {
    return wire_fail(wire,
                     "the ONNX file is cut off or damaged at byte %" G_GUINT64_FORMAT
                     "; copy or export it again",
                     offset);
}

static bool load(Wire *wire, uint64_t start, uint64_t capacity, uint8_t *out) {
    uint64_t length = MIN(capacity, source_size(wire->source) - start);
    wire->reached = start + length;
    return source_read(wire->source, start, length, out, &wire->error);
}

/* The few bytes between two large weights are visited several times, so they are kept. */
static const uint8_t *hold_island(Wire *wire, Span span) {
    uint64_t start = span.start / ISLAND_STEP * ISLAND_STEP;
    if (span.end > start + ISLAND_SIZE)
        return NULL;
    Island *island = g_hash_table_lookup(wire->islands, &start);
    if (!island && span.start > wire->reached + WIRE_WINDOW &&
        g_hash_table_size(wire->islands) < MAX_ISLANDS) {
        g_autofree Island *fresh = g_new(Island, 1);
        fresh->start = start;
        if (!load(wire, start, ISLAND_SIZE, fresh->bytes))
            return NULL;
        island = g_steal_pointer(&fresh);
        g_hash_table_add(wire->islands, island);
    }
    return island ? island->bytes + (span.start - start) : NULL;
}

/* The span must fit the window. */
static const uint8_t *hold(Wire *wire, Span span) {
    if (wire->error)
        return NULL;
    if (span.start < wire->held.start || span.end > wire->held.end) {
        const uint8_t *kept = hold_island(wire, span);
        if (kept || wire->error)
            return kept;
        wire->held = (Span){0};
        if (!load(wire, span.start, WIRE_WINDOW, wire->window))
            return NULL;
        wire->held = (Span){span.start, wire->reached};
    }
    return wire->window + (span.start - wire->held.start);
}

static bool decode_number(pb_istream_t *stream, pb_wire_type_t type, uint64_t *bits) {
    uint32_t half = 0;
    switch (type) {
    case PB_WT_VARINT:
    case PB_WT_STRING:
        return pb_decode_varint(stream, bits);
    case PB_WT_64BIT:
        return pb_decode_fixed64(stream, bits);
    case PB_WT_32BIT:
        if (!pb_decode_fixed32(stream, &half))
            return false;
        *bits = half;
        return true;
    default:
        return false;
    }
}

/* Takes a number off `rest`, after a tag if `field` is to get one. */
static bool take(Wire *wire, Span *rest, bool tagged, Field *field) {
    size_t length = MIN(span_size(*rest), (uint64_t)MAX_HEADER);
    const uint8_t *bytes = hold(wire, (Span){rest->start, rest->start + length});
    if (!bytes)
        return false;
    pb_istream_t stream = pb_istream_from_buffer(bytes, length);
    bool at_end = false;
    if (tagged &&
        (!pb_decode_tag(&stream, &field->type, &field->number, &at_end) || !field->number))
        return damaged(wire, rest->start);
    if (!decode_number(&stream, field->type, &field->integer))
        return damaged(wire, rest->start);
    rest->start += length - stream.bytes_left;
    return true;
}

bool wire_next(Wire *wire, Span *rest, Field *field) {
    *field = (Field){.whole.start = rest->start};
    if (rest->start >= rest->end || !take(wire, rest, true, field))
        return false;
    if (field->type == PB_WT_STRING) {
        if (field->integer > span_size(*rest))
            return damaged(wire, field->whole.start);
        field->payload = (Span){rest->start, rest->start + field->integer};
        field->integer = 0;
        rest->start = field->payload.end;
    }
    field->whole.end = rest->start;
    return true;
}

bool wire_next_of(Wire *wire, Span *rest, uint32_t number, Field *field) {
    while (wire_next(wire, rest, field))
        if (field->number == number)
            return true;
    return false;
}

Field wire_find(Wire *wire, Span message, uint32_t number) {
    Field found = {0}, field;
    while (wire_next_of(wire, &message, number, &field))
        found = field;
    return found;
}

bool wire_read(Wire *wire, Span span, void *out) {
    uint64_t size = span_size(span);
    if (wire->error || size == 0)
        return !wire->error;
    if (size > WIRE_WINDOW)
        return source_read(wire->source, span.start, size, out, &wire->error);
    const uint8_t *bytes = hold(wire, span);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes != NULL;
}

const char *wire_text(Wire *wire, Span span) {
    if (span_size(span) > WIRE_MAX_TEXT) {
        wire_fail(wire, "a name at byte %" G_GUINT64_FORMAT " is longer than the limit of 1 MiB",
                  span.start);
        return "";
    }
    g_string_set_size(wire->text, span_size(span));
    if (!wire_read(wire, span, wire->text->str))
        return "";
    if (strlen(wire->text->str) != wire->text->len) {
        damaged(wire, span.start);
        return "";
    }
    return wire->text->str;
}

const char *wire_find_text(Wire *wire, Span message, uint32_t number) {
    return wire_text(wire, wire_find(wire, message, number).payload);
}

bool wire_text_is(Wire *wire, Span span, const char *text) {
    size_t length = strlen(text);
    const uint8_t *bytes = length > 0 && span_size(span) == length ? hold(wire, span) : NULL;
    return bytes && memcmp(bytes, text, length) == 0;
}

bool wire_next_number(Wire *wire, Numbers *numbers, uint64_t *bits) {
    Field field = {0};
    while (span_size(numbers->packed) == 0) {
        if (!wire_next_of(wire, &numbers->rest, numbers->number, &field))
            return false;
        if (field.type == numbers->type) {
            *bits = field.integer;
            return true;
        }
        numbers->packed = field.payload;
    }
    field.type = numbers->type;
    bool taken = take(wire, &numbers->packed, false, &field);
    *bits = field.integer;
    return taken;
}
