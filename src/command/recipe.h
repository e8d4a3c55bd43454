/* Recipes: the applied steps as a file of commands that replays them. */
#pragma once

#include "command/session.h"

bool recipe_save(const Session *session, const char *path, GError **error);
/* Only the steps from this index on. */
bool recipe_save_from(const Session *session, guint first, const char *path, GError **error);
/* Of a saved recipe; 0 if it cannot be read. */
guint recipe_count_steps(const char *path);
/* The name of its pass or command. The caller frees it. */
char *recipe_step_name(const Step *step);
/* Stops at the first command that fails, naming its line; the steps before it stay. */
bool recipe_replay(Session *session, const char *path, GError **error);

/* A recovery recipe keeps unsaved steps in the user's state folder, across a dropped connection.
 * This writes it if there are any, and removes this session's own if there are none. */
bool recovery_update(Session *session, GError **error);
/* How many steps an earlier session left for this file; 0 if none. `:recover` replays them. */
guint recovery_waiting(const Session *session);
bool recovery_replay(Session *session, GError **error);
void recovery_discard(Session *session);
