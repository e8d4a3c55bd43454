/* Lua: plugins, the user's configuration, and the commands `lua` and `reload`. */
#pragma once

#include "command/session.h"

typedef struct {
    const char *data_dir;       /* holds lua/ and plugins/ */
    bool skip_config;           /* --no-config */
    const char *const *plugins; /* --plugin: files or folders; ends with NULL; may be NULL */
} ScriptSetup;

/* Loads the default keys, the plugins and init.lua, and registers what they hold. A broken plugin
 * or init.lua adds a line to `problems`, and the rest load. Fails only without its own library. */
bool script_start(const ScriptSetup *setup, GPtrArray *problems, GError **error);
void script_stop(void);
