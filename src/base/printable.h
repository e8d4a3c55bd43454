/* Text from a model is data: these keep it from acting on a terminal. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Appends `text` as one line of valid UTF-8, with control characters, direction overrides and
 * stray bytes written as escapes (`\n`, `\x1b`, `\u202e`). Applying it twice changes nothing. */
void printable_append(GString *out, const char *text);
char *printable(const char *text);

/* Terminal cells that printable text takes. */
int printable_width(const char *text);

/* "1.5 MiB". The caller frees it. */
char *printable_bytes(uint64_t bytes);
/* The ending of a noun that there are `count` of. */
const char *plural(uint64_t count);

/* For sorting an array of strings by their bytes. */
int compare_strings(const void *a, const void *b);
