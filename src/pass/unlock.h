/* What a pass would also do if assumptions were granted. For the runner alone. */
#pragma once

#include "pass/context.h"

/* Whether any type of the model has something assumed behind it. */
bool unlock_is_possible(const Model *model);
/* "it is only assumed that ...", and how to grant that. The caller frees it. */
char *unlock_advice(Assumption assumption, const Ranges *ranges);
/* Notes, for the rewrites that a trial on the shown types made, which assumptions they rest on
 * and how to grant each. */
void unlock_note(PassContext *context, const GArray *rewrites);
