/* Text from a model is data: these keep it from acting on a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Appends `text` as one line of valid UTF-8, with control characters, direction overrides and
 * stray bytes written as escapes (`\n`, `\x1b`, `\u202e`). Applying it twice changes nothing. */
void printable_append(GString *out, const char *text);
char *printable(const char *text);

/* Terminal cells that printable text takes. */
int printable_width(const char *text);
/* The end of the longest start of it that fits in `cells`. */
const char *printable_fit(const char *text, int cells);
/* A printable name in at most `cells`. Paths and weights differ at their ends, so the start gives
 * way; an operator that is no path keeps its start and its number. The caller frees it. */
char *printable_short_name(const char *name, bool of_operator, int cells, const char *ellipsis);

/* "1.5 MiB". The caller frees it. */
char *printable_bytes(uint64_t bytes);
/* The ending of a noun that there are `count` of. */
const char *plural(uint64_t count);

/* For sorting an array of strings by their bytes. */
int compare_strings(const void *a, const void *b);
