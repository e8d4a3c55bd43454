/* What the reader leaves for the writer, in the `origin` of each part of a model. The writer loads
 * the program's tables again, and these say which of them a part came from. */
#pragma once

#include "ir/model.h"

/* A .ptd file beside the model. */
typedef struct {
    const char *name, *path;
    Source *source;
    bool is_own; /* it is named like the model */
    bool is_used;
    GPtrArray *entries; /* NamedData */
} DataFile;

/* Of a Storage that is found by its key. */
typedef struct {
    const char *key;
    Storage *storage;
    const Type *type;              /* NULL for a blob */
    DataFile *file;                /* NULL if the program itself holds it */
    bool is_tensors, is_delegates; /* who asked for it */
} NamedData;

/* Of the model. */
typedef struct {
    uint64_t start, size; /* of the program, which a bundle holds beside its test cases */
    uint64_t segment_base;
    GPtrArray *data_files;
} PteFile;

/* Of a value: its entry in the method's table of values, as it was read. */
typedef struct {
    uint32_t index;
    const Type *type;
    const Storage *storage;
} SlotRecord;

/* Of a program. */
typedef struct {
    uint32_t index;
    SlotRecord *slots;
    const char *mystery; /* NULL, or what the graph does not show, so that it cannot be edited */
} MethodRecord;

/* Of a node. */
typedef struct {
    uint32_t index; /* in its chain */
} InstructionRecord;
