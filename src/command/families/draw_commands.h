/* What the commands dot and diff share with their subcommands and with the screen. */
#pragma once

#include "command/command.h"
#include "draw/overview.h"
#include "draw/scope.h"

enum { NOT_SAID = -1 };

/* What to draw, as the user said it. A name that was not said is NULL. */
typedef struct {
    char *around, *module, *graph;
    int radius, depth;
    unsigned abridgements;
} ScopeWords;

/* Names are looked for in `near` first, which may be NULL. */
bool scope_from_words(Model *model, const Graph *near, const ScopeWords *words, Scope *scope,
                      GError **error);

/* How the commands reach the views, when there are any. */
typedef struct {
    /* Sets `*drawn` to false if the view in front is no drawing. */
    bool (*export_view)(const Invocation *call, const char *path, bool *drawn, char **note,
                        GError **error);
    /* Takes over the diff and the other model, unless it returns false for want of a screen. */
    bool (*show_diff)(const Invocation *call, Diff *diff, Model *other);
} DrawingScreen;

void draw_commands_use_screen(const DrawingScreen *screen);
