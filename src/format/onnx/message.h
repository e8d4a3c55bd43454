/* A protobuf message being written. Bytes of the original file and of weights are only referred to
 * until they go to disk, so a message takes memory for what is new in it alone. */
#pragma once

#include "format/output.h"
#include "format/protobuf/wire.h"

typedef struct Message Message;

Message *message_new(void);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

uint64_t message_size(const Message *message);

void message_add_int(Message *message, uint32_t number, int64_t integer);
void message_add_float(Message *message, uint32_t number, float real);
void message_add_text(Message *message, uint32_t number, const char *text);
/* A StringStringEntryProto. */
void message_add_entry(Message *message, uint32_t number, const char *key, const char *value);
void message_add_storage(Message *message, uint32_t number, const Storage *storage);
/* A string or message of the original file, under this number. */
void message_add_span(Message *message, uint32_t number, Span payload);
/* Frees `inner`. */
void message_add_message(Message *message, uint32_t number, Message *inner);

/* Whole fields of the original file. */
void message_copy(Message *message, Span fields);

#define FIELD_BIT(number) (UINT32_C(1) << (number))
/* Copies a message of the original file, but for the fields in `replaced`. In place of each of
 * these, at its place by number, `fill` is called once, whether the original had it or not. */
typedef void (*FieldFiller)(Message *message, uint32_t number, void *data);
Message *message_patch(Wire *wire, Span original, uint32_t replaced, FieldFiller fill, void *data);

bool message_write(const Message *message, Wire *wire, Output *output, GError **error);
