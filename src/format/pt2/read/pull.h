/* Reads JSON a value at a time, over yajl, holding only one block of the text.
 *
 * The first error sticks. After it, every loop ends and every value is zero or "", so callers
 * check once, with pull_finish. Python's bare Infinity and NaN count as numbers. */
#pragma once

#include "ir/weights/storage.h"
#include <string.h>

enum { PULL_MAX_DEPTH = 512 };

typedef struct Pull Pull;

/* The bytes [start, end) of the text. */
typedef struct {
    uint32_t start, end;
} Span;

typedef enum {
    PULL_NULL,
    PULL_BOOL,
    PULL_NUMBER,
    PULL_STRING,
    PULL_OBJECT,
    PULL_ARRAY,
    PULL_KEY,
    PULL_CLOSE /* also the end of the text */
} PullKind;

/* Terminated by a NUL, and valid until the next call on its Pull. */
typedef struct {
    const char *text;
    size_t length;
} Key;

#define KEY_IS(key, literal)                                                                       \
    ((key).length == sizeof(literal) - 1 && memcmp((key).text, literal, sizeof(literal) - 1) == 0)

/* The text is less than 4 GiB. */
Pull *pull_from_storage(const Storage *storage);
/* Offsets count from the start of `text`. */
Pull *pull_from_text(const char *text, Span span);
void pull_free(Pull *pull);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pull, pull_free)

void pull_fail(Pull *pull, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes over the error. */
void pull_fail_with(Pull *pull, GError *error);
bool pull_failed(const Pull *pull);
/* Reads to the end of the text, and reports the first error. */
bool pull_finish(Pull *pull, GError **error);

PullKind pull_peek(Pull *pull);
/* Where the next value starts, if it is an object or an array; and where the last token ended. */
uint32_t pull_start(Pull *pull);
uint32_t pull_end(const Pull *pull);

/* The body of each loop reads or skips exactly one value. */
#define PULL_MEMBERS(key, pull)                                                                    \
    for (Key key = pull_open(pull, PULL_OBJECT); pull_key(pull, &(key));)
#define PULL_ITEMS(pull) for (pull_open(pull, PULL_ARRAY); pull_item(pull);)
Key pull_open(Pull *pull, PullKind kind);
bool pull_key(Pull *pull, Key *key);
bool pull_item(Pull *pull);
/* An object of one member: the key, then its value, then pull_close_union. */
Key pull_open_union(Pull *pull);
void pull_close_union(Pull *pull);

/* Reads the next value only if it is null. */
bool pull_null(Pull *pull);
bool pull_bool(Pull *pull);
int64_t pull_int(Pull *pull);
/* Whether the next value is an integer that 64 bits with a sign cannot hold. */
bool pull_is_wide(Pull *pull);
/* An integer; the infinities and numbers out of range give the nearest that there is. */
int64_t pull_bound(Pull *pull);
/* Also takes "Infinity", "-Infinity" and "NaN". */
double pull_double(Pull *pull);
Key pull_string(Pull *pull);
void pull_skip(Pull *pull);
/* Skips a value, and appends it as JSON. */
void pull_copy(Pull *pull, GString *out);
