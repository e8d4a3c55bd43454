/* What the parts of the .pte reader share. Faults go to the buffer (flat_fault), and are asked for
 * once an instruction. */
#pragma once

#include "format/flatbuffers/flat.h"
#include "format/pte/records.h"
#include "format/pte/schema.h"
#include "ir/edit.h"

/* Where a FlatBuffer's segments lie in its file. */
typedef struct {
    Source *source;
    FlatVector list;
    uint64_t base;
} Segments;

typedef struct {
    Model *model;
    PteFile *file;
    Flat *flat;
    FlatTable root;
    uint64_t budget;
    Segments segments;
    FlatVector constant_buffers, constant_offsets, delegate_data, mutable_segments;
    GHashTable *storages; /* by where they lie, so that tensors which share bytes share one */
    GHashTable *named;    /* key -> NamedData: the program's own, then that of .ptd files */
    bool searched;        /* for .ptd files */
    GPtrArray *missing;   /* keys that were asked for in vain */
} Reader;

/* One entry of a method's table of values. */
typedef struct Slot Slot;
struct Slot {
    EValueKind kind;
    FlatTable table;
    const Type *type;
    const Placement *placement;
    Storage *storage;
    Value *current; /* its latest version; NULL until it is defined */
    int versions;
    bool is_input;
    bool variable; /* a scalar that an instruction writes, so its stored number is only a start */
    Slot *twin;    /* the nearest earlier tensor with the same bytes */
    Slot *base;    /* what it turned out to be a view of */
    uint64_t last_mention; /* the position of the last instruction that names it */
};

typedef struct {
    Reader *reader;
    Flat *flat;
    Graph *graph;
    MethodRecord *record;
    uint32_t n_slots;
    Slot *slots;
    uint64_t position;  /* of the current instruction, counted from 1 over all chains */
    int64_t last_input; /* the highest index among the inputs, or -1 */
    FlatVector operators, delegates;
    guint n_bodies, n_scratches;
    GPtrArray *lists; /* the items of arguments, until their node has its copy */
} Method;

/* data.c: bytes in segments and in .ptd files */

bool segments_locate(const Segments *segments, uint64_t index, uint64_t *start, uint64_t *size);
/* model.ptd for model.pte. The caller frees it. */
char *data_file_name(const char *path);
void data_begin(Reader *reader);
/* Notes what was missing. */
void data_end(Reader *reader);
/* The bytes of a constant or the first contents of a buffer; NULL if the tensor has none. */
Storage *data_of_tensor(Reader *reader, FlatTable tensor, const Type *type);
/* `type` may be NULL. The storage is unreadable if no file has the key. */
Storage *data_by_name(Reader *reader, const char *key, const Type *type);

/* types.c */

Dtype pte_dtype(int64_t code);
/* -1 if ExecuTorch has none. */
int64_t pte_dtype_code(Dtype dtype);
/* "contiguous_format"...; NULL for a code that is none. */
const char *pte_memory_format(int64_t code);
/* A tensor from its fields, wherever they are stored. */
const Type *pte_tensor_type(int64_t dtype, FlatVector sizes, FlatVector order);

/* values.c: the table of values, in single-assignment form */

void values_load(Method *method, FlatVector values);
void values_add_placeholders(Method *method, FlatVector inputs);
/* Gives a row to each tensor that nothing mentions. */
void values_add_leftovers(Method *method);
/* A bad index is a fault, and gives NULL. */
Slot *values_slot(Method *method, int64_t index);
/* The indices in a list of tensors or of integers; empty for any other value. */
FlatVector values_items(const Slot *slot);
/* The value as an argument of the next node, for which it may insert a view or a placeholder. */
Arg values_read(Method *method, int64_t index);
/* Before an instruction that fills the tensor without reading it: one that has no contents yet is
 * then no view of what had its bytes before. */
void values_prepare_target(Method *method, int64_t index);
/* Makes the value's next version a result of `node`. */
void values_write(Method *method, Node *node, int64_t index);
/* Whether the slot is a tensor that has no contents yet, and is no view of one that has. */
bool values_awaits_write(const Method *method, const Slot *slot);
/* The tensor that had the slot's bytes before, and of which it could be a view; or NULL. */
Value *values_predecessor(const Method *method, const Slot *slot);
/* NULL if the table is absent. */
const Placement *values_placement(Method *method, FlatTable allocation, uint64_t size);
/* Notes why the method cannot be edited: `what` completes "it ...". The first reason stands. */
void values_give_up(Method *method, const char *what);
/* Appends a node to a graph; a clash of names is a fault. */
void values_insert(Flat *flat, Node *node);

/* instructions.c */

bool instructions_read(Method *method, FlatVector chains, GError **error);

/* delegate.c */

/* A node that is ready to be inserted. */
Node *delegate_read(Method *method, FlatTable call);

/* container.c */

/* Once the methods are read. The program is these bytes of the file. */
void container_add_regions(Reader *reader, uint64_t start, uint64_t size);
void container_add_segments(Model *model, const Segments *segments, ByteKind kind);
void container_read_cases(Model *model, FlatTable bundle);
