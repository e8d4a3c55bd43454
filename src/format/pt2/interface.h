/* How edits have changed the way in which a program is called. */
#pragma once

#include "format/pt2/records.h"

guint pt2_count_user_outputs(const Program *program);

/* Whether the nesting in tuples, dicts and keywords that the file records still applies. */
bool pt2_inputs_keep_structure(const Program *program);
bool pt2_outputs_keep_structure(const Program *program);
bool pt2_samples_fit(const Program *program);

/* The guards to save, as strings. Fails if one can no longer hold. The caller unrefs the array. */
GPtrArray *pt2_current_guards(const Program *program, GError **error);
