/* The words of a command line, and how nodes are named in them. */
#pragma once

#include "command/session.h"

/* Reads one word, quoted as in a shell, and moves past it and the spaces after it.
 * NULL at the end of the line, or if a quote is not closed. */
char *words_take(const char **cursor);
/* One word that stands for this text, whatever it holds. */
char *words_quote(const char *text);

/* NAME or GRAPH/NAME, by a node's name, a result's or an instruction number; `%N` for a graph's
 * Nth node; `.` for the selected one. `value` may be NULL; it gets the result that is named, or
 * the first. */
Node *words_find_node(const Session *session, const char *word, Value **value, GError **error);
/* The weight that a word stands for, given what words_find_node made of it: the value itself, or
 * an operator's first. */
Value *words_weight(const Node *node, Value *value, GError **error);
/* A quoted word that finds this node, or this result of it, wherever the selection is. */
char *words_name_node(const Node *node, const Value *value);

/* `~/` at its start becomes the home folder. */
char *words_expand_path(const char *word);
