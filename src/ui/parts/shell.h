/* The views' commands: adding them to the table, and running one from another. */
#pragma once

#include "ui/parts/view.h"

typedef struct {
    bool (*run)(Ui *ui, const Invocation *call, GError **error);
    Command command; /* without `run` and `data` */
} UiCommand;

/* The frontend's `say`, by which a session is known to have a screen. */
void shell_say(Session *session, const char *text);
/* The interface that a command was typed into; an error if there is no screen. */
Ui *ui_of(const Invocation *call, GError **error);

/* The table ends with a NULL `run`. */
void shell_register(UiCommand *commands);
/* Whether it came from such a table. */
bool shell_owns(const Command *command);
/* Runs a command line for another command, with the views brought up to date afterwards. */
bool shell_run(Ui *ui, const char *line, GError **error);
/* The command that a line starts with, or NULL. */
const Command *shell_command(const char *line);
/* A step's own command, without the lines that restore the selection for it. */
const char *shell_step_line(const Step *step);
/* Which of `words`, which end with NULL, the first argument is; else -1 and an error. */
int shell_choose(const Invocation *call, const char *const *words, GError **error);

/* The node that the first argument names, or the selected one. */
Node *shell_node_argument(const Invocation *call, GError **error);
