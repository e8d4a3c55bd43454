/* What the parts of the .pte writer share. It loads the file's own tables, changes those that edits
 * have outdated, and lays them out again. */
#pragma once

#include "format/pte/records.h"
#include "format/pte/schema.h"

/* Tensors' bytes that share a segment, and are found by their number. The first is reserved. */
typedef struct {
    GArray *runs;
    GHashTable *numbers;
} Pool;

/* Bytes that go by a key, and are to be put in the data file. */
typedef struct {
    const char *key;
    const Rope *bytes;
    const Type *type; /* NULL for a blob */
} Export;

typedef struct {
    Model *model;
    const PteFile *file;
    Tree *tree;
    TreeTable *root;
    GPtrArray *segments; /* Rope */
    bool is_edited;      /* so the constants are laid out anew, and what nothing uses is dropped */
    Pool constants, states;
    GArray *exports;
    GHashTable *taken_keys;  /* by any file, or by a tensor as it was read */
    GHashTable *tensor_keys; /* that the saved tensors have */
    GHashTable *new_keys;    /* from a storage and a type */
    GHashTable *moved_in;    /* NamedData that the program now holds itself */
    GPtrArray *kept_blobs,
        *dropped_blobs; /* GBytes: XNNPACK's graphs, which spell out their keys */
    bool has_other_delegates;
} Writer;

/* method.c */

/* Makes the plan's values and instructions those of the graph. */
bool method_write(Writer *writer, const Program *program, TreeTable *plan, GError **error);

/* weights.c */

void weights_begin(Writer *writer);
void weights_end(Writer *writer);
/* Points a tensor's table at the bytes of a weight, or of the constant that it is a view of. */
bool weights_place(Writer *writer, TreeTable *tensor, const Value *weight, GError **error);
/* The same for every tensor of a method that was not edited. */
bool weights_keep(Writer *writer, const Program *program, TreeTable *plan, GError **error);
/* Once all methods are written: fills the segments, and drops those that nothing uses. */
bool weights_finish(Writer *writer, const GPtrArray *old_delegates, GError **error);
/* Sets `*bytes` to the data file that goes with the program, or NULL if none has to be written. */
bool weights_data_file(Writer *writer, const char *path, Rope **bytes, GError **error);

/* save.c */

/* The fields that a tensor and a data file's layout have in common. */
void save_layout(Tree *tree, TreeTable *table, const int *fields, const Type *type);
/* Every method's tables of delegates. The caller unrefs the array. */
GPtrArray *save_list_delegates(const TreeTable *root);
/* Sets the table of segments, and returns the segments as they follow one another. */
Rope *save_segments(Tree *tree, TreeTable *root, int field, const GPtrArray *segments);
