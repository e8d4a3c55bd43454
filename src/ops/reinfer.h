/* Brings one node's types up to date after an edit, or repairs or refuses what reached it. */
#pragma once

#include "ir/model.h"

typedef struct {
    /* Use to Type: what an operand was before the edit, where that may differ from now. */
    GHashTable *former_types;
    bool edited; /* its operator or arguments changed */
    bool may_repair;
    bool keeps_meaning;
} Disturbance;

/* Gives each body its inputs' types. True if any changed, so that the body has to be inferred
 * before its owner. */
bool reinfer_body_inputs(Node *owner);
/* After a repair the node is edited again, and its types are still to be inferred. */
bool reinfer_node(Node *node, const Disturbance *disturbance, GError **error);
