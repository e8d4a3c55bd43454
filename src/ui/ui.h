/* The terminal interface. */
#pragma once

#include "command/session.h"

/* Adds the views' commands to the table. */
void ui_register_commands(void);

/* Opens `path` with progress on the screen, shows `problems` (strings), runs `commands` (it ends
 * with NULL, and may be NULL), and returns when the user quits. The terminal is restored by then.
 */
bool ui_run(const char *path, const char *const *commands, const GPtrArray *problems,
            GError **error);
