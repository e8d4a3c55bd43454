/* Text graphs (.dsg): see dimscope-text(5). */
#pragma once

#include "ir/model.h"
#include <stdio.h>

/* Whether a file that starts with these bytes is one. */
bool text_recognize(const uint8_t *head, size_t length);
/* Fills a new model from its `source`. Errors start with `LINE:COLUMN: `. */
bool text_read(Model *model, GError **error);
/* Adds a note to the model if the values of some weights are left out. */
bool text_write(Model *model, FILE *out, GError **error);

/* One node's line for people: without bodies, a newline, its source, weights' values or the
 * strides of a contiguous tensor. */
void text_append_node(GString *out, const Node *node);

/* The parts of a line, for commands. Each starts at `*cursor` and moves it past what it read.
 * Names resolve in `scope`. */
bool text_parse_arg(Graph *scope, const char **cursor, Arg *arg, GError **error);
const Type *text_parse_type(Graph *scope, const char **cursor, GError **error);
