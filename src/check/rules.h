/* What the runner offers the built-in rules beyond check.h. */
#pragma once

#include "check/check.h"
#include "target/executorch/lowering.h"

/* Its findings keep a summary from calling the model clean. */
extern const Rule not_checked_rule;

/* That of the graph which is being checked. */
const Target *check_target(const CheckContext *context);
/* Made once for all rules. NULL on Ctrl-C. */
const Lowering *check_lowering(CheckContext *context, GError **error);
/* As given to check_run_with_inputs; never NULL. */
char *const *check_inputs(const CheckContext *context);

/* Sets the fix. `pass` applies it, and may be NULL; `words` then say what it does: "repacks it". */
void finding_set_fix(Finding *finding, const char *pass, const char *words);
