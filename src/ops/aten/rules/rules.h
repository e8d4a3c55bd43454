/* The inference rules, which operators.tsv declares. */
#pragma once

#include "ops/aten/meta.h"
#include "ops/aten/promote.h"
#include "ops/shapes.h"

#define RULE(name) void name(Op *op);
#include "ops/aten/operators.inc"
#undef RULE

/* As infer_body_inputs. */
void control_body_inputs(const Node *owner, const Graph *body, GPtrArray *types);
/* Whether the graph runs with autocast on. */
bool control_in_autocast(const Graph *graph);
