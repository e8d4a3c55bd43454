/* A whole FlatBuffer as tables in memory, which can be changed and laid out again. It goes by a
 * description of the schema, so it carries every field, also those that nothing here looks at. */
#pragma once

#include "format/flatbuffers/flat.h"
#include "format/flatbuffers/rope.h"

typedef struct TreeType TreeType;

typedef enum {
    TREE_NUMBER,
    TREE_NUMBERS,
    TREE_STRING,
    TREE_BLOB, /* bytes that stay on disk, and keep their alignment */
    TREE_TABLE,
    TREE_TABLES,
    TREE_UNION, /* a table, whose type the field before it picks, counting from 1 */
} TreeFieldKind;

typedef struct {
    TreeFieldKind kind;
    int width; /* of a number; for a union, how many types it has */
    const TreeType *type;
} TreeFieldType;

struct TreeType {
    const char *name;
    int n_fields;
    const TreeFieldType *fields;
};

typedef struct TreeTable TreeTable;

/* All zeros while it is absent. */
typedef struct {
    bool present;
    uint32_t count;
    union {
        uint64_t number;
        const uint8_t *bytes; /* little-endian numbers; or a string, which a zero follows */
        Rope *blob;
        TreeTable *table;
        TreeTable **tables;
    };
} TreeField;

struct TreeTable {
    const TreeType *type;
    TreeField fields[];
};

/* Owns tables and ropes. */
typedef struct Tree Tree;

Tree *tree_new(void);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)
Rope *tree_rope(Tree *tree, uint64_t alignment);

/* Fails on damage, and on a field or a union's member that the type lacks, which it names. */
TreeTable *tree_load(Tree *tree, Flat *flat, const TreeType *root, GError **error);
/* The buffer, with `header_size` bytes after its identifier for the caller to fill;
 * `*header` becomes the buffer's first byte. Fails beyond the format's 2 GiB. */
Rope *tree_lay_out(Tree *tree, const TreeTable *root, const char *identifier, size_t header_size,
                   uint8_t **header, GError **error);
void tree_put_number(uint8_t *at, uint64_t number, int width);

TreeTable *tree_new_table(Tree *tree, const TreeType *type);
/* It shares what its fields point to. */
TreeTable *tree_copy(Tree *tree, const TreeTable *table);

/* These take NULL for a table that is absent, and give 0, "" or NULL for what is not there. */
uint64_t tree_number(const TreeTable *table, int field);
const char *tree_string(const TreeTable *table, int field);
TreeTable *tree_child(const TreeTable *table, int field);
uint32_t tree_count(const TreeTable *table, int field);
TreeTable *tree_item(const TreeTable *table, int field, uint64_t index);
int64_t tree_int_item(const TreeTable *table, int field, uint64_t index);

/* 0 is left out, as every default is 0. */
void tree_set_number(TreeTable *table, int field, uint64_t number);
void tree_set_string(Tree *tree, TreeTable *table, int field, const char *text);
void tree_set_blob(TreeTable *table, int field, Rope *blob);
void tree_set_numbers(Tree *tree, TreeTable *table, int field, size_t count,
                      const int64_t *numbers);
void tree_set_items(Tree *tree, TreeTable *table, int field, const GPtrArray *tables);
/* Each makes a new table of the field's type, and returns it. */
TreeTable *tree_add_child(Tree *tree, TreeTable *table, int field);
TreeTable *tree_add_union(Tree *tree, TreeTable *table, int field, int member);
/* One that could be an item of the field. */
TreeTable *tree_new_item(Tree *tree, const TreeTable *table, int field);
