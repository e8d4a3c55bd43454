/* Works out which baked-in sizes have to follow a program's newly dynamic inputs. */
#pragma once

#include "ir/edit.h"

typedef enum {
    RESIZE_NODE,       /* through sizing_set */
    RESIZE_BODY_INPUT, /* its type, so that sizes can be read from it */
    RESIZE_CONSTANT,   /* a broadcast that the exporter folded into a constant */
} ResizeKind;

typedef struct {
    ResizeKind kind;
    Node *node;
    int rank;
    Sym wanted[MAX_RANK], had[MAX_RANK];
} Resize;

/* The inputs' types hold `symbols` already, and all other types are as they were. The model is
 * left as it is. Returns Resizes in execution order, or fails at a node that cannot follow.
 * `suspects` gets the fills whose first size equals a symbol's example and stays a number. */
GArray *size_plan(Program *program, const GPtrArray *symbols, GPtrArray *suspects, GError **error);
