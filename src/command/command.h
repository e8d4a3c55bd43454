/* The one table of commands, which serves keys, the `:` prompt, -c, recipes and Lua. */
#pragma once

#include "command/session.h"

/* What Tab offers for an argument. */
typedef enum {
    COMPLETE_NOTHING,
    COMPLETE_PASS, /* a pass, then its options */
    COMPLETE_NAME, /* a tensor or node */
    COMPLETE_PATH,
    COMPLETE_ARGUMENT, /* of the node that the previous word names */
    COMPLETE_OPERATOR,
    COMPLETE_RULE,
    COMPLETE_COMMAND,
    COMPLETE_MODULE,
    COMPLETE_CONDITION, /* of a filter */
    COMPLETE_TARGET,
} Completion;

typedef struct Command Command;

typedef struct {
    const Command *command;
    Session *session;
    bool force;       /* the name ended in `!` */
    const char *text; /* all that follows the name, as typed */
    int argc;         /* the same split as a shell would, unless the command is `raw` */
    char **argv;
} Invocation;

struct Command {
    const char *name;
    const char *usage;   /* its arguments: "[FILE]" */
    const char *summary; /* one line, with no full stop */
    bool (*run)(const Invocation *call, GError **error);
    int min_args, max_args; /* -1 for no maximum; ignored if `raw` */
    bool raw;
    Completion complete[3]; /* by position; the last also serves all later ones */
    const char *alias;      /* "q" */
    void *data;
};

/* The commands must last until they are unregistered. A later one hides an earlier of its name. */
void command_register(const Command *commands, size_t count);
void command_unregister(const Command *command);
/* By name or alias, in any letter case. */
const Command *command_find(const char *name);
/* Sorted by name. The caller unrefs the array. */
GPtrArray *command_list(void);

/* Fails with its usage. */
bool command_misused(const Command *command, GError **error);

/* Runs one line, with or without its `:`. Afterwards the selection is live, and the frontend has
 * heard of a new step. */
bool command_run(Session *session, const char *line, GError **error);

/* Candidates for the last word of `line`, which starts at `*start`. Sorted, and cut off at a few
 * hundred. The caller unrefs the array. */
GPtrArray *command_complete(const Session *session, const char *line, size_t *start);
