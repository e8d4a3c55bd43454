/* The words in boxes and on edges. */
#pragma once

#include "draw/scene.h"

void label_add(Box *box, PartKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Sets the operator, the tone and the settings, and adds no part. */
void label_kind(Box *box);
/* `mark` may be NULL. */
void label_node(Box *box, const DiffEntry *mark, Side side);
/* `first` is NULL but for a run of operators. */
void label_fold(Box *box, const Node *first, guint n_operators, uint64_t weight_bytes);
/* Name an operand that has no edge; briefly, without the path of the box's module. */
void label_weight(Box *box, const Value *value, const DiffEntry *mark, bool is_brief);
/* One of the first measure that is shown. It shades the box, unless it is old. */
void label_reading(Box *box, const Reading *reading);
void label_stub(Box *box, const Value *value);
void label_result(Box *box, const Value *value);
void label_edge(Edge *edge, const Value *value);
/* With a dim order only if it is unusual, and `?` for a size that is a long expression. */
void label_edge_briefly(Edge *edge, const Value *value);
/* For clusters: "features.1 (CNBlock)", without the path of `outer`, which may be NULL. The caller
 * frees both. */
char *label_module(const Module *module, const Module *outer);
char *label_graph(const Graph *graph);

/* "+ ", "- ", "~ " or "". */
const char *label_sign(ChangeKind change);
