/* The built-in rules, and what the runner offers them beyond check.h. */
#pragma once

#include "analysis/lowering/lowering.h"
#include "check/check.h"

extern const Rule kernel_dim_order_rule, silent_dim_order_rule, exporter_copy_rule,
    constant_dim_order_rule, invalid_strides_rule, size_one_dims_rule, grid_sampler_layout_rule,
    always_empty_rule, only_constant_empty_rule, unbounded_symbol_rule, frozen_dim_rule,
    stored_shape_rule, cancelling_permutes_rule, dead_code_rule, not_checked_rule,
    input_contract_rule;

/* The inputs and weights of a program's own graph; none for a body. */
#define FOR_EACH_PROGRAM_PLACEHOLDER(node, graph)                                                  \
    for (Node *node = (graph)->owner ? NULL : (graph)->first;                                      \
         (node) && (node)->kind == NODE_PLACEHOLDER; (node) = (node)->next)

/* Made once for all rules. NULL on Ctrl-C. */
const Lowering *check_lowering(CheckContext *context, GError **error);
/* As given to check_run_with_inputs; never NULL. */
char *const *check_inputs(const CheckContext *context);

/* Sets the fix. `pass` applies it, and may be NULL; `words` then say what it does: "repacks it". */
void finding_set_fix(Finding *finding, const char *pass, const char *words);

/* hazards.c: reports each hazard of the graph whose kind is in the mask. */
bool hazards_report(CheckContext *context, Graph *graph, unsigned kinds, GError **error);
/* Whether the value's order makes a kernel go wrong, as far as its own users tell. */
bool hazards_follow_from(const Lowering *lowering, const Value *value);
