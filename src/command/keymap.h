/* Which command line each key runs, in each view.
 *
 * A key is one character ("j", "?"), or a name in angle brackets: <Enter> <Tab> <S-Tab> <Esc>
 * <Space> <Backspace> <Del> <Up> <Down> <Left> <Right> <Home> <End> <PageUp> <PageDown> <F1> <C-r>.
 * The view "any" holds what a view does not bind itself. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *view, *key, *command;
} Binding;

/* A NULL command removes the binding. Names of keys may be in any letter case. */
bool keymap_bind(const char *view, const char *key, const char *command, GError **error);
/* NULL if the key does nothing there. */
const char *keymap_lookup(const char *view, const char *key);
/* One view's own bindings, or all for NULL, in the order they were made. The caller unrefs the
 * array. */
GPtrArray *keymap_list(const char *view);
void keymap_clear(void);
