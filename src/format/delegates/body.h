/* What the readers of delegates share. Faults go to the buffer (flat_fault). */
#pragma once

#include "format/delegates/delegates.h"
#include "format/flatbuffers/flat.h"
#include "ir/edit.h"
#include "ops/dialect.h"

/* Tables that hold one union, and those that hold one field. */
enum { UNION_TYPE, UNION_TABLE };
enum { ONLY_FIELD };

typedef struct {
    const Payload *payload;
    Model *model;
    Flat *flat;
    Graph *graph;                   /* empty at first; NULL for a back end that has no dialect */
    uint64_t data_start, data_size; /* of the constants that follow the FlatBuffer */
    DelegateContents contents;
} Body;

bool xnnpack_read(Body *body, GError **error);
bool tosa_read(Body *body, GError **error);
bool vulkan_read(Body *body, GError **error);
bool vela_read(Body *body, GError **error);

/* The elements of a 4-bit weight, packed as everywhere else. */
Storage *xnnpack_nibbles(Model *model, Storage *stored, const Type *type);

/* A size that is negative, if `is_signed`, is not known. */
const Type *body_tensor_type(Dtype dtype, FlatVector dims, bool is_signed);
Arg body_integers(Model *model, FlatVector list, bool is_signed);
/* From a table of an offset, a size and a key, as XNNPACK and Vulkan have. */
Storage *body_constant(Body *body, FlatTable entry);
/* `t3`, and then `t3_1` for the next time that it is written. */
Value *body_add_numbered(Node *node, uint32_t id, int *versions, const Type *type);
/* A clash of names is a fault. */
void body_insert(Body *body, Node *node);
/* `outputs` holds Arg. */
void body_set_outputs(Graph *graph, const GArray *outputs);
