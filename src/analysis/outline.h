/* A graph as nested runs: stretches of two or more consecutive nodes within one module. */
#pragma once

#include "ir/model.h"

/* Deeper modules count as the one around them at this depth. */
enum { OUTLINE_MAX_DEPTH = 24 };

/* It stands for the weights' placeholders. */
extern const Module outline_weights;

/* An operator's module, or NULL. Quantizers and lowering give their nodes none: such a node goes
 * with the operator whose result it rounds, or whose weight it prepares. */
const Module *outline_module_of(const Node *node);
/* The module at `depth` that holds the node; NULL if the node lies less deep. */
const Module *outline_module(const Node *node, int depth);
/* The depth of the innermost module that holds both; 0 if there is none, or either is NULL. */
int outline_shared_depth(const Node *a, const Node *b);

typedef struct {
    Node *first, *last;
    guint n_nodes;
    uint64_t weight_bytes; /* each weight that it holds or uses, once */
} ModuleRun;

typedef struct Outline Outline;

/* Takes linear time, and does not follow later edits. */
Outline *outline_new(const Graph *graph);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* The run at `depth` that begins or ends with this node, or NULL. */
const ModuleRun *outline_run(const Outline *outline, const Node *end, int depth);
