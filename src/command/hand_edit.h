/* What the commands that edit by hand share. Each names a node first, and is one verified step. */
#pragma once

#include "command/command.h"
#include "ops/schema.h"

typedef struct {
    const Invocation *call;
    PassContext *context;
    Node *node;
    Value *value;     /* the result that was named, or the first; may be NULL */
    const char *rest; /* what follows on the line */
    Node *show;       /* where the selection goes afterwards; may be NULL */
} HandEdit;

typedef bool (*HandEditor)(HandEdit *edit, GError **error);
/* The handler of each such command, whose `data` points to its HandEditor. */
bool hand_edit_run(const Invocation *call, GError **error);

/* These read on in `rest`. */
bool hand_edit_end(const HandEdit *edit, GError **error);
/* An operator's full name, or a short one such as `permute`. With `!`, any name. Interned. */
const char *hand_edit_operator(HandEdit *edit, GError **error);
/* Reads `NAME=VALUE` or `VALUE` to the end of the line, and sets each in `args` (NamedArg).
 * One without a name goes to the first parameter that has none. `schema` may be NULL. */
bool hand_edit_arguments(HandEdit *edit, const Schema *schema, GArray *args, GError **error);
/* Fails unless the node has a result. */
bool hand_edit_needs_value(const HandEdit *edit, GError **error);
/* Fails unless the node is an operator. */
bool hand_edit_needs_operator(const HandEdit *edit, GError **error);
