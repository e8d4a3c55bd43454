#include "format/flatbuffers/tree.h"

#include <string.h>

enum { MOST_BLOB_ALIGNMENT = 4096, MOST_FIELDS = 16 };

struct Tree {
    GPtrArray *memory, *ropes;
};

Tree *tree_new(void) {
    Tree *tree = g_new(Tree, 1);

    *tree = (Tree){g_ptr_array_new_with_free_func(g_free),
                   g_ptr_array_new_with_free_func((GDestroyNotify)rope_free)};
    return tree;
}

void tree_free(Tree *tree) {
    g_ptr_array_unref(tree->memory);
    g_ptr_array_unref(tree->ropes);
    g_free(tree);
}

static void *keep(Tree *tree, void *memory) {
    g_ptr_array_add(tree->memory, memory);
    return memory;
}

/* One more byte than asked for, which ends a string. */
static void *allocate(Tree *tree, size_t size) {
    return keep(tree, g_malloc0(size + 1));
}

Rope *tree_rope(Tree *tree, uint64_t alignment) {
    Rope *rope = rope_new(alignment);

    g_ptr_array_add(tree->ropes, rope);
    return rope;
}

void tree_put_number(uint8_t *at, uint64_t number, int width) {
    for (int i = 0; i < width; i++)
        at[i] = (uint8_t)(number >> 8 * i);
}

static size_t size_of(const TreeType *type) {
    return sizeof(TreeTable) + sizeof(TreeField) * (size_t)type->n_fields;
}

TreeTable *tree_new_table(Tree *tree, const TreeType *type) {
    TreeTable *table = allocate(tree, size_of(type));

    table->type = type;
    return table;
}

TreeTable *tree_copy(Tree *tree, const TreeTable *table) {
    return keep(tree, g_memdup2(table, size_of(table->type)));
}

uint64_t tree_number(const TreeTable *table, int field) {
    return table ? table->fields[field].number : 0;
}

const char *tree_string(const TreeTable *table, int field) {
    return tree_count(table, field) ? (const char *)table->fields[field].bytes : "";
}

TreeTable *tree_child(const TreeTable *table, int field) {
    return table ? table->fields[field].table : NULL;
}

uint32_t tree_count(const TreeTable *table, int field) {
    return table ? table->fields[field].count : 0;
}

TreeTable *tree_item(const TreeTable *table, int field, uint64_t index) {
    return index < tree_count(table, field) ? table->fields[field].tables[index] : NULL;
}

int64_t tree_int_item(const TreeTable *table, int field, uint64_t index) {
    if (index >= tree_count(table, field))
        return 0;
    int width = table->type->fields[field].width;
    uint64_t number = 0, sign = UINT64_C(1) << (8 * width - 1);

    for (int i = width - 1; i >= 0; i--)
        number = number << 8 | table->fields[field].bytes[index * (uint64_t)width + (uint64_t)i];
    return (int64_t)((number ^ sign) - sign);
}

void tree_set_number(TreeTable *table, int field, uint64_t number) {
    table->fields[field] = (TreeField){number != 0, .number = number};
}

void tree_set_string(Tree *tree, TreeTable *table, int field, const char *text) {
    table->fields[field] =
        (TreeField){true, (uint32_t)strlen(text), .bytes = keep(tree, g_strdup(text))};
}

void tree_set_blob(TreeTable *table, int field, Rope *blob) {
    table->fields[field] = (TreeField){true, .blob = blob};
}

void tree_set_numbers(Tree *tree, TreeTable *table, int field, size_t count,
                      const int64_t *numbers) {
    int width = table->type->fields[field].width;
    uint8_t *bytes = allocate(tree, count * (size_t)width);

    for (size_t i = 0; i < count; i++)
        tree_put_number(bytes + i * (size_t)width, (uint64_t)numbers[i], width);
    table->fields[field] = (TreeField){true, (uint32_t)count, .bytes = bytes};
}

void tree_set_items(Tree *tree, TreeTable *table, int field, const GPtrArray *tables) {
    TreeTable **items = keep(tree, g_memdup2(tables->pdata, sizeof(TreeTable *) * tables->len));

    table->fields[field] = (TreeField){true, tables->len, .tables = items};
}

TreeTable *tree_new_item(Tree *tree, const TreeTable *table, int field) {
    return tree_new_table(tree, table->type->fields[field].type);
}

TreeTable *tree_add_child(Tree *tree, TreeTable *table, int field) {
    table->fields[field] = (TreeField){true, .table = tree_new_item(tree, table, field)};
    return table->fields[field].table;
}

TreeTable *tree_add_union(Tree *tree, TreeTable *table, int field, int member) {
    TreeTable *child = tree_new_table(tree, &table->type->fields[field].type[member - 1]);

    tree_set_number(table, field - 1, (uint64_t)member);
    table->fields[field] = (TreeField){true, .table = child};
    return child;
}

/* Loading */

typedef struct {
    Tree *tree;
    Flat *flat;
    GError *unknown;
} Loader;

static TreeTable *load_table(Loader *loader, FlatTable from, const TreeType *type);

static void load_bytes(Loader *loader, FlatVector vector, TreeField *field) {
    const uint8_t *bytes = flat_bytes(vector);
    size_t size = (size_t)vector.count * (size_t)vector.width;

    if (bytes) {
        field->count = vector.count;
        field->bytes = memcpy(allocate(loader->tree, size), bytes, size);
    }
}

static Rope *load_blob(Loader *loader, FlatTable from, int number) {
    Run run = {.source = flat_source(loader->flat)};
    FlatVector bytes = flat_vector(from, number, 1);
    Rope *blob = tree_rope(loader->tree, 1);

    flat_locate(from, number, &run.start, &run.size);
    rope_add(blob, run, bytes.count ? rope_alignment_of(bytes.at, MOST_BLOB_ALIGNMENT) : 1);
    return blob;
}

/* One blob may lie on a rounder address by chance, but all of a list do not. */
static void share_alignment(const TreeField *list, const TreeType *type) {
    for (int number = 0; number < type->n_fields; number++) {
        uint64_t least = MOST_BLOB_ALIGNMENT;

        for (int round = 0; type->fields[number].kind == TREE_BLOB && round < 2; round++) {
            for (uint32_t i = 0; i < list->count; i++) {
                Rope *blob = list->tables[i]->fields[number].blob;

                if (blob && blob->size)
                    blob->alignment = least = MIN(least, blob->alignment);
            }
        }
    }
}

static void load_field(Loader *loader, FlatTable from, TreeTable *table, int number) {
    const TreeFieldType *type = &table->type->fields[number];
    TreeField *field = &table->fields[number];

    field->present = true;
    switch (type->kind) {
    case TREE_NUMBER:
        field->number = flat_uint(from, number, type->width);
        break;
    case TREE_NUMBERS:
    case TREE_STRING:
        load_bytes(loader, flat_vector(from, number, type->width), field);
        break;
    case TREE_BLOB:
        field->blob = load_blob(loader, from, number);
        break;
    case TREE_TABLE:
        field->table = load_table(loader, flat_table(from, number), type->type);
        break;
    case TREE_TABLES: {
        FlatVector items = flat_vector(from, number, FLAT_OFFSET);

        field->count = items.count;
        field->tables = allocate(loader->tree, sizeof(TreeTable *) * items.count);
        for (uint32_t i = 0; i < items.count; i++)
            field->tables[i] = load_table(loader, flat_table_item(items, i), type->type);
        share_alignment(field, type->type);
        break;
    }
    case TREE_UNION: {
        uint64_t member = tree_number(table, number - 1);

        field->present = member >= 1 && member <= (uint64_t)type->width;
        if (field->present)
            field->table = load_table(loader, flat_table(from, number), &type->type[member - 1]);
        else
            fail(&loader->unknown,
                 "a table %s holds a kind (number %d) that dimscope does not know",
                 table->type->name, (int)member);
    }
    }
}

static TreeTable *load_table(Loader *loader, FlatTable from, const TreeType *type) {
    TreeTable *table = tree_new_table(loader->tree, type);
    int count = flat_count_fields(from);

    flat_spend(loader->flat, (uint64_t)MAX(count - type->n_fields, 0));
    for (int number = 0; number < count && !loader->unknown; number++) {
        if (!flat_has(from, number))
            continue;
        if (number < type->n_fields)
            load_field(loader, from, table, number);
        else
            fail(&loader->unknown, "a table %s has a field (number %d) that dimscope does not know",
                 type->name, number);
    }
    return table;
}

TreeTable *tree_load(Tree *tree, Flat *flat, const TreeType *root, GError **error) {
    Loader loader = {tree, flat, NULL};
    TreeTable *table = load_table(&loader, flat_root(flat), root);
    g_autoptr(GError) unknown = loader.unknown;

    if (!flat_check(flat, error))
        return NULL;
    if (unknown)
        fail(error, "cannot save: %s, and would lose; it takes a newer dimscope", unknown->message);
    return unknown ? NULL : table;
}

/* Laying out. An offset points forwards, so each table comes before what it holds, and the blobs
 * come last. */

typedef struct {
    guint offset_at;
    const Rope *rope;
} Blob;

typedef struct {
    GByteArray *bytes;
    GHashTable *vtables; /* GBytes -> where it lies */
    GArray *blobs;
} Builder;

/* Zeros, placed so that the byte `lead` bytes into them is aligned. */
static guint reserve(Builder *builder, size_t size, size_t lead, size_t alignment) {
    guint old = builder->bytes->len, at = (guint)(rope_align(old + lead, alignment) - lead);

    g_byte_array_set_size(builder->bytes, at + (guint)size);
    memset(builder->bytes->data + old, 0, builder->bytes->len - old);
    return at;
}

static void put(Builder *builder, guint at, uint64_t number, int width) {
    tree_put_number(builder->bytes->data + at, number, width);
}

static void point(Builder *builder, guint from, uint64_t to) {
    put(builder, from, to - from, FLAT_OFFSET);
}

static int inline_width(const TreeTable *table, int number) {
    const TreeFieldType *type = &table->type->fields[number];

    return !table->fields[number].present ? 0
           : type->kind == TREE_NUMBER    ? type->width
                                          : FLAT_OFFSET;
}

static guint write_vtable(Builder *builder, const uint16_t *entries) {
    g_autoptr(GBytes) key = g_bytes_new(entries, entries[0]);
    guint at = GPOINTER_TO_UINT(g_hash_table_lookup(builder->vtables, key));

    if (!at) {
        at = reserve(builder, entries[0], 0, 2);
        for (guint i = 0; i < entries[0] / 2U; i++)
            put(builder, at + 2 * i, entries[i], 2);
        g_hash_table_insert(builder->vtables, g_steal_pointer(&key), GUINT_TO_POINTER(at));
    }
    return at;
}

static guint write_table(Builder *builder, const TreeTable *table);

static void write_field(Builder *builder, guint at, const TreeFieldType *type,
                        const TreeField *field) {
    if (type->kind == TREE_NUMBER) {
        put(builder, at, field->number, type->width);
    } else if (type->kind == TREE_BLOB) {
        g_array_append_val(builder->blobs, ((Blob){at, field->blob}));
    } else if (type->kind == TREE_TABLE || type->kind == TREE_UNION) {
        point(builder, at, write_table(builder, field->table));
    } else {
        size_t width = type->kind == TREE_TABLES ? FLAT_OFFSET : (size_t)type->width;
        size_t size = width * field->count;
        guint vector = reserve(builder, 4 + size + (type->kind == TREE_STRING), 4, MAX(width, 4));

        point(builder, at, vector);
        put(builder, vector, field->count, 4);
        if (type->kind != TREE_TABLES && size)
            memcpy(builder->bytes->data + vector + 4, field->bytes, size);
        for (guint i = 0; type->kind == TREE_TABLES && i < field->count; i++)
            point(builder, vector + 4 + FLAT_OFFSET * i, write_table(builder, field->tables[i]));
    }
}

static guint write_table(Builder *builder, const TreeTable *table) {
    /* The vtable's size, the table's, and where each field is. The widest fields go first. */
    uint16_t entries[2 + MOST_FIELDS] = {4, 4};
    int widest = 4;

    for (int width = 8; width > 0; width /= 2) {
        for (int number = 0; number < table->type->n_fields; number++) {
            if (inline_width(table, number) != width)
                continue;
            widest = MAX(widest, width);
            entries[0] = (uint16_t)MAX(entries[0], 6 + 2 * number);
            entries[2 + number] = entries[1];
            entries[1] = (uint16_t)(entries[1] + width);
        }
    }
    guint vtable = write_vtable(builder, entries);
    guint at = reserve(builder, entries[1], 4, (size_t)widest);

    put(builder, at, at - vtable, 4);
    for (int number = 0; number < table->type->n_fields; number++)
        if (table->fields[number].present)
            write_field(builder, at + entries[2 + number], &table->type->fields[number],
                        &table->fields[number]);
    return at;
}

Rope *tree_lay_out(Tree *tree, const TreeTable *root, const char *identifier, size_t header_size,
                   uint8_t **header, GError **error) {
    g_autoptr(GHashTable) vtables =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GArray) blobs = g_array_new(false, false, sizeof(Blob));
    Builder builder = {g_byte_array_new(), vtables, blobs};
    Rope *rope = tree_rope(tree, 16);

    reserve(&builder, 8 + header_size, 0, 1);
    memcpy(builder.bytes->data + 4, identifier, 4);
    point(&builder, 0, write_table(&builder, root));
    rope_add(rope, (Run){builder.bytes->data, .size = builder.bytes->len}, 1);
    for (guint i = 0; i < blobs->len; i++) {
        Blob blob = g_array_index(blobs, Blob, i);
        uint64_t lead = rope_align(rope->size + 4, MAX(blob.rope->alignment, 4)) - rope->size;
        uint8_t *length = allocate(tree, lead);

        tree_put_number(length + lead - 4, blob.rope->size, 4);
        rope_add(rope, (Run){length, .size = lead}, 1);
        point(&builder, blob.offset_at, rope_join(rope, blob.rope) - 4);
    }
    uint8_t *bytes = keep(tree, g_byte_array_free(builder.bytes, false));
    if (header)
        *header = bytes;
    if (rope->size > G_MAXINT32) {
        fail(error, "cannot save: it would pass the 2 GiB that a FlatBuffer can hold");
        return NULL;
    }
    return rope;
}
