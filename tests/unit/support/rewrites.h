/* Holds a pass against the graph that it should leave. */
#pragma once

#include "support.h"

/* The first program's operators without their types: `y = relu(x); output(y)`. */
char *outline(const Model *model);

/* Runs the pass, and checks the outline, that a note holds `note` (unless that is NULL), that a
 * second run changes nothing, and that undo restores the model. */
void expect_on_model(Model *model, const char *spec, const char *wanted, const char *note);
void expect_rewrite(const char *spec, const char *text, const char *wanted, const char *note);
/* The pass changes nothing, and says why if `note` is given. */
void expect_left(const char *spec, const char *text, const char *note);
/* The pass fails with this in its message. */
void expect_refusal(const char *spec, const char *text, const char *message);
