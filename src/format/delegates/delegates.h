/* What lies inside a delegate's data, for the back ends whose formats are known. */
#pragma once

#include "ir/model.h"

typedef struct {
    Graph *parent;        /* of the call */
    guint *n_bodies;      /* that it has so far, by which they are named */
    uint64_t start, size; /* in the model's source */
    uint64_t *budget;     /* see flat_open */
    /* Bytes that the program keeps under a key. Never NULL: the storage may be unreadable. */
    Storage *(*named_data)(void *reader, const char *key);
    void *reader;
} Payload;

enum { MAX_DELEGATE_ARGS = 5 };

typedef struct {
    Graph *body; /* or NULL */
    /* For the call: its body, or what else was learned. */
    int n_args;
    NamedArg args[MAX_DELEGATE_ARGS];
} DelegateContents;

/* Data that cannot be read has no contents, and leaves a note. */
DelegateContents delegate_open(const char *backend, const Payload *payload);

/* A body stores its sizes at their upper bounds, and does not say so. This marks as dynamic the
 * tensors that follow from the call's dynamic operands. */
void delegate_mark_dynamic(Node *call);
