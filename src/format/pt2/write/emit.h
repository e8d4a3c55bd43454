/* Writes JSON as Python's json.dumps spaces it. */
#pragma once

#include <glib.h>

/* Appends ", " unless an object or an array has just been opened. */
void emit_comma(GString *out);
/* That, and then `"key": `. */
void emit_key(GString *out, const char *key);
void emit_string(GString *out, const char *text);
void emit_bytes(GString *out, const char *text, size_t length);
/* Appends `before`, the quoted text, and `after`. */
void emit_between(GString *out, const char *before, const char *text, const char *after);
