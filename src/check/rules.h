/* What the runner offers the built-in rules beyond check.h. */
#pragma once

#include "check/check.h"
#include "target/executorch/lowering.h"

/* Its findings keep a summary from calling the model clean. */
extern const Rule not_checked_rule;

/* Made once for all rules. NULL on Ctrl-C. */
const Lowering *check_lowering(CheckContext *context, GError **error);
/* As given to check_run_with_inputs; never NULL. */
char *const *check_inputs(const CheckContext *context);

/* Sets the fix. `pass` applies it, and may be NULL; `words` then say what it does: "repacks it". */
void finding_set_fix(Finding *finding, const char *pass, const char *words);

/* support/hazards.c: reports each hazard of the graph whose kind is in the mask. */
bool hazards_report(CheckContext *context, Graph *graph, unsigned kinds, GError **error);
