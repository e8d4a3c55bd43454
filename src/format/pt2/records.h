/* What the reader leaves in each `origin` for the writer: where things stand in the JSON, so that
 * they can be copied, and how they were, so that changes can be told. */
#pragma once

#include "format/pt2/archive.h"
#include "format/pt2/read/pull.h"

/* A dict argument is a list of this raw text, and then of keys and values in turn. */
#define DICT_MARK "dict"
/* In a node's metadata: the strides of its results are stand-ins, since the schema demands some. */
#define UNKNOWN_STRIDES_KEY "dimscope_unknown_strides"
/* The label of an effect token's opaque type. */
#define TOKEN_LABEL "token"

typedef enum { FOLDER_WEIGHTS, FOLDER_CONSTANTS, N_FOLDERS } Folder;

/* One entry of a weights or constants config. */
typedef struct {
    const char *target;
    Folder folder;
    Span span;
    Member *member; /* NULL if the archive lacks it */
    bool pickled;
    const Type *type;   /* NULL if pickled */
    const Value *value; /* its placeholder as read; NULL if it had none */
} Payload;

typedef struct {
    const char *name;
    const Type *type;
    const Storage *storage;
    Span meta;              /* empty if no table of the graph has it */
    const char *literal;    /* the JSON of an input or a result that is a Python constant */
    bool is_constant_input; /* the signature has it by name and value */
} ValueRecord;

typedef struct {
    const char *op;
    Span span, metadata;
    int n_args;
    /* If the results mix lists and tensors: the length of each list, or -1 for a lone result. */
    int n_groups;
    const int *groups;
    bool unknown_strides;
} NodeRecord;

typedef enum {
    SECTION_INPUTS,
    SECTION_OUTPUTS,
    SECTION_NODES,
    SECTION_TENSORS,
    SECTION_INTS,
    SECTION_BOOLS,
    SECTION_OBJECTS,
    SECTION_FLOATS,
    N_SECTIONS
} Section;

extern const char *const pt2_section_keys[N_SECTIONS];

typedef struct {
    Span span, sections[N_SECTIONS];
    bool single_return;
} GraphRecord;

typedef struct {
    const Member *json, *samples;
    const Member *configs[N_FOLDERS]; /* NULL if all weights are in one pickle */
    Span config_tables[N_FOLDERS];
    GPtrArray *payloads;
    int major, minor;
    bool names_nodes, states_kinds; /* fields that older releases reject */
    Span input_specs, output_specs, call_graph, metadata, range_table, guard_list;
    GPtrArray *inputs;       /* the user's, as Values */
    GPtrArray *output_types; /* of the user's outputs; NULL for a literal */
    Ranges *ranges;
    GHashTable *stated_ranges;    /* the keys that the file has; the others only hold an example */
    GHashTable *symbol_spellings; /* each symbol in use to its srepr, or to NULL */
} ProgramRecord;

typedef struct {
    Archive *archive;
    const char *root; /* what the names of members start with: "model/", or "" */
} FileRecord;

static inline bool span_is_empty(Span span) {
    return span.end == span.start;
}

/* "data/weights/" and "data/constants/". */
extern const char *const pt2_folder_paths[N_FOLDERS];
