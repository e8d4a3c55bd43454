/* Which part of a model a scene shows. */
#pragma once

#include "draw/scene.h"

enum { DEFAULT_RADIUS = 2 };

/* The first of `around`, `module` and `graph` that is set counts; with none, the whole model. */
typedef struct {
    Model *model;
    Node *around;
    int radius; /* in edges; a closed module is one step */
    const Module *module;
    Graph *graph; /* also narrows `module` */
    Folding folding;
    unsigned abridgements; /* see overview.h; of a whole graph */
} Scope;

/* With more than `max_boxes` (0 for no limit), a neighbourhood is cut short and anything else is
 * folded further; then `*note`, which the caller frees, says so. A neighbourhood costs its own
 * size, and not the model's. */
Scene *scope_scene(const Scope *scope, guint max_boxes, char **note);
/* "around conv2d_1", "features.1 (CNBlock)", a graph's name or the file's. The caller frees it. */
char *scope_title(const Scope *scope);

/* A set of nodes that keeps its order. */
typedef struct {
    GPtrArray *nodes;
    GHashTable *members;
} NodeSet;

/* Not node_set_new and so on: newer cgraph has those names, and would call these. */
NodeSet *nodeset_new(void);
void nodeset_free(NodeSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeSet, nodeset_free)
/* False if it was there already. */
bool nodeset_add(NodeSet *set, Node *node);
/* Sorts it as scene_new wants. */
const GPtrArray *nodeset_sorted(NodeSet *set);

/* Appends the producers and users of a node within its graph, at most `limit` of each. Weights and
 * widely shared values lead nowhere, but for the first operand and the results of the `focus`. */
void scope_neighbours(const Node *node, bool focus, guint limit, GPtrArray *neighbours);
/* The producers alone. */
void scope_producers(const Node *node, bool focus, guint limit, GPtrArray *neighbours);
