/* Whether PyTorch, in the release that wrote the file, could load a program as it now stands.
 * What is as it was read always passes. */
#pragma once

#include "ir/journal.h"

bool pt2_check_program(const Program *program, GError **error);
/* Model.can_save. */
bool pt2_check_edits(Model *model, guint mark, GError **error);

Program *pt2_program_of_edit(const Edit *edit);
