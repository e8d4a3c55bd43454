/* Hashes of what a node is, from which match.c finds its partner. */
#pragma once

#include "ir/model.h"

typedef enum {
    KEY_HISTORY,  /* its own, and that of everything it depends on */
    KEY_LOCAL,    /* its operator, literal arguments, and the first values of its weights */
    KEY_OPERATOR, /* its operator alone */
    KEY_COUNT
} KeyKind;

typedef struct {
    uint64_t of[KEY_COUNT];
} Keys;

/* A table by node id, which the caller frees. NULL if interrupted. */
Keys *match_keys(const Model *model, GError **error);
