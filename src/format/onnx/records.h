/* Where each part of a model lies in its file, so that what is not edited can be copied back.
 * These are what the `origin` fields point to. */
#pragma once

#include "format/protobuf/wire.h"
#include "ir/model.h"

typedef struct DataFile DataFile;

typedef struct {
    Model *model;
    Wire *wire;
    int64_t ir_version;
    GHashTable *data_files; /* DataFile by location */
    guint n_open_data_files;
    GHashTable *raw_attributes; /* the Span of an attribute, by the text of its ARG_RAW */
} OnnxFile;

/* Of a Program: the domains that it imports. */
typedef struct {
    GHashTable *domains;
} ProgramRecord;

/* A value's type once the model was open. While it stands, so does what the file says of it. */
typedef struct {
    const Type *type;
    bool derived;
} Typing;

typedef struct {
    const char *name;
    Span info; /* none in a function */
    const Value *value;
    Typing typing;
} OutputRecord;

/* The value that a function's attribute has when a call leaves it out. */
typedef struct {
    Span attribute;
    const Storage *tensor; /* NULL if it is of another kind */
} Default;

typedef struct {
    Span span;
    bool is_function;
    guint n_outputs, n_defaults;
    OutputRecord *outputs;
    Default *defaults;
} GraphRecord;

typedef struct {
    Span span;
    int n_args;
    const NamedArg *args; /* as read */
    const char *op;
    bool is_placed; /* the file says which module it is in, be that the root */
} NodeRecord;

/* Only a value that the file says more of than its name has one. */
typedef struct {
    Span input, info;
    Span initializer;
    const Storage *fallback; /* of an input: what it holds when the caller leaves it out */
    Typing typing;
} ValueRecord;

/* Of a Storage. */
typedef struct {
    Span span;
    bool is_sparse;
    const Type *type;
    DataFile *data_file;             /* NULL unless it is external */
    const Storage *values, *indices; /* if it is sparse */
} TensorRecord;
