/* Lua: plugins, the user's configuration, and the commands `lua` and `reload`. */
#pragma once

#include "command/session.h"

typedef struct {
    const char *data_dir;       /* holds lua/ and plugins/ */
    bool skip_config;           /* --no-config: neither init.lua nor the user's plugins */
    const char *const *plugins; /* --plugin: files or folders; ends with NULL; may be NULL */
} ScriptSetup;

/* Loads the default keys, the plugins and init.lua, and registers what they hold. A broken plugin
 * or init.lua adds a line to `problems`, as does whatever one prints, and the rest load. Fails
 * without its own library, and if one of `setup->plugins` does not load. */
bool script_start(const ScriptSetup *setup, GPtrArray *problems, GError **error);
/* Runs the command lines that init.lua asked for, once a model is open. */
bool script_run_queued(Session *session, GError **error);
void script_stop(void);
