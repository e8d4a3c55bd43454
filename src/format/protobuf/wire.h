/* Reads protobuf's wire format from a file, through a small window, skipping what is not asked for.
 *
 * The first fault stays in `error`. From then on there are no more fields, and texts are empty,
 * so callers need only look once, at the end. */
#pragma once

#include "base/source.h"

/* nanopb 0.4.8 moved its headers into a folder. */
#if __has_include(<nanopb/pb.h>)
#include <nanopb/pb_decode.h>
#include <nanopb/pb_encode.h>
#else
#include <pb_decode.h>
#include <pb_encode.h>
#endif

enum { WIRE_WINDOW = 8 << 10, WIRE_MAX_TEXT = 1 << 20 };

/* Bytes of the file. No message starts at 0 but the model, so {0, 0} stands for none. */
typedef struct {
    uint64_t start, end;
} Span;

typedef struct {
    Source *source;
    GError *error;
    GString *text;
    GHashTable *islands;
    uint64_t reached; /* by the last read */
    Span held;
    uint8_t window[WIRE_WINDOW];
} Wire;

typedef struct {
    uint32_t number;
    pb_wire_type_t type;
    uint64_t integer; /* a varint, or the bits of a fixed-size value */
    Span payload;     /* of a string or message; else empty */
    Span whole;       /* with its tag */
} Field;

Wire *wire_new(Source *source);
void wire_free(Wire *wire);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire, wire_free)

bool wire_fail(Wire *wire, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Hands over the error, if there is one, and so makes the wire usable again. */
bool wire_finish(Wire *wire, GError **error);

uint64_t span_size(Span span);

/* Takes the first field off `rest`. */
bool wire_next(Wire *wire, Span *rest, Field *field);
/* The same, passing over fields with other numbers. */
bool wire_next_of(Wire *wire, Span *rest, uint32_t number, Field *field);
/* The last field with this number, which is the one that counts; all zeros if there is none. */
Field wire_find(Wire *wire, Span message, uint32_t number);

bool wire_read(Wire *wire, Span span, void *out);
/* Valid until the next call that gives text. A NUL in it is a fault. */
const char *wire_text(Wire *wire, Span span);
const char *wire_find_text(Wire *wire, Span message, uint32_t number);
bool wire_text_is(Wire *wire, Span span, const char *text);

/* The items of a repeated numeric field, packed or not. */
typedef struct {
    Span rest;
    uint32_t number;
    pb_wire_type_t type;
    Span packed;
} Numbers;

bool wire_next_number(Wire *wire, Numbers *numbers, uint64_t *bits);
