/* The lines that were typed at the prompt, kept in the user's state folder between sessions. */
#pragma once

#include <glib.h>

/* Each starts with its prompt's sign, oldest first. The caller unrefs the array. */
GPtrArray *prompt_history_load(void);
/* Adds the lines from `first` on to those that are kept now, which another session may have added
 * to. A failure is ignored. */
void prompt_history_save(const GPtrArray *lines, guint first);
