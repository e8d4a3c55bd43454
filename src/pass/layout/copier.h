/* Gives nodes contiguous copies of their operands, shared where no write can tell. */
#pragma once

#include "analysis/aliases.h"
#include "pass/pass.h"

/* For one graph, whose nodes have to come to it in order. */
typedef struct Copier Copier;
Copier *copier_new(PassContext *context, Aliases *aliases);
void copier_free(Copier *copier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Copier, copier_free)

/* One rewrite, after which the node reads a contiguous copy of `operand`; or a note on why not. */
bool copier_feed(Copier *copier, Node *node, Value *operand);
/* Tells it of a contiguous copy that the graph makes anyway. */
void copier_adopt(Copier *copier, const Value *original, Value *copy);
bool copier_has_copy(const Copier *copier, const Value *original);
