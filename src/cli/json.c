#include "cli/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static yajl_gen generator;
static int depth;

/* JSON lets DEL, the C1 controls and direction overrides through, and a terminal acts on them. */
static void print_inert(G_GNUC_UNUSED void *context, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        guchar byte = (guchar)text[i];
        gunichar letter =
            byte < 0x7f ? byte : g_utf8_get_char_validated(text + i, (gssize)(length - i));
        if (letter >= 0x7f && letter <= 0xffff && !g_unichar_isprint(letter)) {
            printf("\\u%04x", letter);
            i += (size_t)g_utf8_skip[byte] - 1;
        } else {
            putchar_unlocked(byte);
        }
    }
}

static void put_string(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    yajl_gen_string(generator, (const guchar *)valid, strlen(valid));
}

static yajl_gen after_key(const char *key) {
    if (!generator) {
        generator = yajl_gen_alloc(NULL);
        yajl_gen_config(generator, yajl_gen_print_callback, print_inert, NULL);
    }
    if (key)
        put_string(key);
    return generator;
}

static void leave(void) {
    if (--depth > 0)
        return;
    g_clear_pointer(&generator, yajl_gen_free);
    putchar('\n');
    fflush(stdout);
}

void json_begin_object(const char *key) {
    yajl_gen_map_open(after_key(key));
    depth++;
}

void json_end_object(void) {
    yajl_gen_map_close(generator);
    leave();
}

void json_begin_array(const char *key) {
    yajl_gen_array_open(after_key(key));
    depth++;
}

void json_end_array(void) {
    yajl_gen_array_close(generator);
    leave();
}

void json_null(const char *key) {
    yajl_gen_null(after_key(key));
}

void json_bool(const char *key, bool truth) {
    yajl_gen_bool(after_key(key), truth);
}

void json_int(const char *key, int64_t number) {
    yajl_gen_integer(after_key(key), number);
}

void json_double(const char *key, double number) {
    g_autofree char *text = sym_to_string(sym_float(number));
    if (isfinite(number))
        yajl_gen_number(after_key(key), text, strlen(text));
    else
        json_null(key);
}

void json_string(const char *key, const char *text) {
    if (!text) {
        json_null(key);
        return;
    }
    after_key(key);
    put_string(text);
}

void json_strings(const char *key, const GPtrArray *texts) {
    json_begin_array(key);
    for (guint i = 0; i < texts->len; i++)
        json_string(NULL, texts->pdata[i]);
    json_end_array();
}

void json_sym(const char *key, Sym size) {
    int64_t number;
    if (sym_as_int(size, &number)) {
        json_int(key, number);
    } else if (size && size->kind == SYM_FLOAT) {
        json_double(key, size->real);
    } else {
        g_autofree char *text = size ? sym_to_string(size) : NULL;
        json_string(key, text);
    }
}

void json_order(const char *key, int rank, const int *order) {
    if (!order) {
        json_null(key);
        return;
    }
    json_begin_array(key);
    for (int i = 0; i < rank; i++)
        json_int(NULL, order[i]);
    json_end_array();
}
