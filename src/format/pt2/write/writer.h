/* What the parts of the writer share. They take a program that pt2_check_program has passed, and
 * so cannot fail. */
#pragma once

#include "format/pt2/codes.h"
#include "format/pt2/records.h"
#include "format/pt2/write/emit.h"

/* What becomes of the archive's members, over all its programs. */
typedef struct {
    const FileRecord *file;
    GHashTable *replaced; /* Member to GBytes */
    GHashTable *released; /* members that some weight no longer needs */
    GHashTable *needed;   /* members that some weight still does */
    GArray *added;        /* Entry */
    guint next_number;    /* for the name of a new member */
} Plan;

typedef struct {
    const Program *program;
    const ProgramRecord *record;
    const char *text; /* the member as it was read */
    GString *out;
    const Ranges *hints; /* see hints.h */
    bool hints_changed;
    const char *examples;
    GHashTable *targets;     /* the names chosen for new weights, by Value */
    GHashTable *expressions; /* each Sym's JSON */
} Writer;

/* splice.c */
typedef struct {
    Span span;
    void (*write)(Writer *writer, const void *subject);
    const void *subject;
} Splice;

void pt2_copy_span(Writer *writer, Span span);
/* Copies `whole`, with each part written anew. Parts with empty spans are passed over. */
void pt2_splice(Writer *writer, Span whole, Splice *parts, int count);

/* Copies an object, which may be an empty span, with this text for `key`; without it for NULL. */
void pt2_copy_with_note(Writer *writer, Span object, const char *key, const char *text);

/* write_type.c */
void pt2_write_float(Writer *writer, double real);
void pt2_write_device(Writer *writer, const char *device);
void pt2_write_tensor_meta(Writer *writer, const Type *type, bool requires_grad);
/* An entry of a graph's table of tensors, ints, bools, floats or objects. */
void pt2_write_meta(Writer *writer, const Value *value);
/* Whether its strides are not known, and are written as contiguous. */
bool pt2_has_stand_in_strides(const Value *value);
const Type *pt2_with_stand_in_strides(const Program *program, const Type *type);

/* write_ranges.c */
void pt2_write_ranges(Writer *writer, const void *unused);

/* write_arg.c */
/* The key of the schema's Argument that holds it; NULL if there is none. */
const char *pt2_arg_key(const Arg *arg);
void pt2_write_arg(Writer *writer, const Arg *arg, bool items_optional);
void pt2_write_value(Writer *writer, const Value *value);

/* write_node.c */
void pt2_write_node(Writer *writer, const Node *node);

/* write_graph.c */
void pt2_write_graph(Writer *writer, const void *graph);
/* The NamedArgs in the order that PyTorch demands. The caller unrefs the array. */
GPtrArray *pt2_ordered_outputs(const Graph *graph);

/* write_signature.c */
void pt2_write_input_specs(Writer *writer, const void *unused);
void pt2_write_output_specs(Writer *writer, const void *unused);

/* write_calls.c */
void pt2_write_call_graph(Writer *writer, const void *unused);

/* write_weights.c */
void pt2_choose_targets(Writer *writer);
const char *pt2_target(const Writer *writer, const Value *weight);
void pt2_write_config(Writer *writer, Folder folder, Plan *plan);
