/* JSON on standard output. The document is complete, and flushed, when its outermost part ends.
 * Inside an object each call takes a key; elsewhere the key is NULL. */
#pragma once

#include "shape/sym.h"

void json_begin_object(const char *key);
void json_end_object(void);
void json_begin_array(const char *key);
void json_end_array(void);

void json_null(const char *key);
void json_bool(const char *key, bool truth);
void json_int(const char *key, int64_t number);
void json_double(const char *key, double number);    /* null unless finite */
void json_string(const char *key, const char *text); /* null for NULL */
void json_strings(const char *key, const GPtrArray *texts);
void json_sym(const char *key, Sym size);                     /* a number, an expression or null */
void json_order(const char *key, int rank, const int *order); /* null for NULL */
