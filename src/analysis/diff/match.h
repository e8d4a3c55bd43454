/* Pairs the nodes of two models by structure, never by the names of results.
 *
 * A pairing is only a proposal: the diff then compares each pair in full, so a poor one makes a
 * longer diff and never hides a difference. */
#pragma once

#include "analysis/diff/difference.h"

typedef struct Match Match;

Match *match_models(Model *before, Model *after, GError **error);
void match_free(Match *match);

/* NULL if this node of `side` has none. A graph's partner is that of its output node. */
Node *match_partner(const Match *match, const Node *node, Side side);

/* The argument of the other node that corresponds to argument `index` of `node`: as given, else its
 * default, else NULL. */
const Arg *match_other_arg(const Node *node, int index, const Node *other);
/* Whether two arguments without operands, bodies or tensors say the same. NULL is none, 1 is 1.0,
 * and where `lone_fills` a number stands for a list of it. */
bool match_same_literal(const Arg *a, const Arg *b, bool lone_fills);
/* Whether this argument of the node is such a list, as `int[2]` is. */
bool match_lone_fills(const Node *node, const char *name);
