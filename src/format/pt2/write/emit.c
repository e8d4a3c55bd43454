#include "format/pt2/write/emit.h"

#include <string.h>
#include <yajl/yajl_gen.h>

void emit_comma(GString *out) {
    if (out->len && !strchr("[{", out->str[out->len - 1]))
        g_string_append(out, ", ");
}

void emit_key(GString *out, const char *key) {
    emit_comma(out);
    emit_between(out, "", key, ": ");
}

static void append(void *out, const char *text, size_t length) {
    g_string_append_len(out, text, (gssize)length);
}

void emit_bytes(GString *out, const char *text, size_t length) {
    yajl_gen generator = yajl_gen_alloc(NULL);
    yajl_gen_config(generator, yajl_gen_print_callback, append, out);
    yajl_gen_string(generator, (const unsigned char *)text, length);
    yajl_gen_free(generator);
}

void emit_string(GString *out, const char *text) {
    emit_bytes(out, text, strlen(text));
}

void emit_between(GString *out, const char *before, const char *text, const char *after) {
    g_string_append(out, before);
    emit_string(out, text);
    g_string_append(out, after);
}
