/* The parts of the writer, from the smallest up. None writes a control character. */
#pragma once

#include "format/text/syntax.h"

void write_string(GString *out, const char *text);
/* In backquotes unless it is plain. */
void write_name(GString *out, const char *name);
void write_sym(GString *out, Sym sym);
/* A tensor's dtype and sizes. */
void write_shape(GString *out, const Type *type);
void write_type(GString *out, const Type *type, const Program *program);

/* A tensor's values as `[1, 2]`, or NULL if the text leaves them out. The caller frees it. */
char *write_values(const Type *type, const Storage *storage, const Model *model);
/* The type of a tensor whose values are written too, without what those imply. */
const Type *write_type_beside_values(const Type *type, const Program *program);
/* The shortest form that reads back the same, and as a float. */
void write_real(GString *out, double real, Dtype dtype);

typedef struct {
    GString *out;
    bool brief;         /* see text_append_node */
    GHashTable *owners; /* the first weight of each storage */
    guint n_left_out;   /* tensors whose values were not written */
} NodeWriter;

void write_node(NodeWriter *writer, const Node *node);
