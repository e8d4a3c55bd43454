/* What the parts of the reader share. Errors go to the Pull. */
#pragma once

#include "format/pt2/records.h"

typedef struct {
    Model *model;
    Program *program;
    ProgramRecord *record;
    Pull *pull;
    GPtrArray *scratch;      /* memory that arguments point to, until their node has copied them */
    GHashTable *ops;         /* by target */
    GHashTable *expressions; /* Syms by their text */
    GHashTable *hints;       /* each Sym's value at the example sizes, as a Sym */
    GHashTable *weights;     /* placeholders by target */
    const char *examples;    /* see hints.h; or NULL */
    GString *text;           /* for any function's own use */
} Reader;

/* These last until the top-level node that is being read is done. */
void *pt2_keep(Reader *reader, void *memory);
const char *pt2_read_string(Reader *reader);

/* read_type.c */
const Type *pt2_read_tensor_meta(Reader *reader, bool *requires_grad);
const Type *pt2_read_scalar_meta(Reader *reader, TypeKind kind);
/* "cpu", "cuda:0". It is interned. */
const char *pt2_read_device(Reader *reader);
void pt2_read_ranges(Reader *reader);
/* Once the ranges and all types are read. */
void pt2_apply_hints(Reader *reader);

/* read_arg.c */
Arg pt2_read_arg(Reader *reader, Graph *graph);
/* The `name` of an object such as {"name": "x"}. Also its `class_fqn`, if that is asked for. */
const char *pt2_read_reference(Reader *reader, const char **class_name);
/* The JSON of a union whose key has been read, but not its value. */
const char *pt2_read_raw_union(Reader *reader, Key key);

/* read_graph.c */
void pt2_read_graph(Reader *reader, Graph *graph);

/* read_node.c */
void pt2_read_node(Reader *reader, Graph *graph);
/* Gives a value that the file defines its record. */
ValueRecord *pt2_record_value(Reader *reader, Value *value);

/* read_metadata.c */
void pt2_read_metadata(Reader *reader, Node *node);

/* read_signature.c */
void pt2_read_signature(Reader *reader);
void pt2_read_call_graph(Reader *reader);

/* read_weights.c */
void pt2_read_config(Reader *reader, Folder folder);
/* Gives each weight its storage, once the configs and the signature are read. */
void pt2_attach_weights(Reader *reader);
