/* What lowering.c and its predictions share. */
#pragma once

#include "target/executorch/kernel_call.h"
#include "target/executorch/lowering.h"

/* Both types are NULL for a contiguous tensor, as nearly all are. */
typedef struct {
    const Type *recorded; /* the order in the .pte */
    const Type *traced;   /* what the exporter infers later orders from; differs for a parameter */
    Value *origin;
} Lowered;

struct Lowering {
    Target target;       /* of the node that is being visited */
    GArray *values;      /* Lowered, by id */
    GHashTable *hazards; /* by node */
    GArray *operands;    /* of the call that is being judged */
};

/* The tables that judge the node. */
Release *release_of(const Node *node);
Lowered lowering_get(const Lowering *lowering, const Value *value);
/* Takes any type, and keeps it only if it has an order that is not contiguous. */
void lowering_set(Lowering *lowering, Value *value, const Type *recorded, const Type *traced);
/* The value is `source` under another name. */
void lowering_share(Lowering *lowering, const Value *value, const Value *source);
bool lowering_reads_reordered(const Lowering *lowering, const Node *node);

KernelCall lowering_begin_call(Lowering *lowering, const Node *node, const Kernel *kernel);
void lowering_add_operand(const Lowering *lowering, KernelCall *call, const KernelParam *param,
                          Value *value, bool is_result);
/* Adds the node's tensor arguments, by name. */
void lowering_add_arguments(const Lowering *lowering, KernelCall *call);
void lowering_add_results(const Lowering *lowering, KernelCall *call);
/* Records a hazard if the call has one. `subject` starts its sentence. */
void lowering_judge(Lowering *lowering, const KernelCall *call, const char *subject);
/* The cause is the format's text, followed by the tensor with its order. */
void lowering_report(Lowering *lowering, const Node *node, HazardKind kind, Value *tensor,
                     const char *format, ...) G_GNUC_PRINTF(5, 6);

/* prediction.c: a node of a program that is still to be lowered. */
void prediction_visit(Lowering *lowering, Node *node);
