/* What the subcommands share. */
#pragma once

#include "command/session.h"

/* As with diff and grep. */
typedef enum { EXIT_FINE = 0, EXIT_FOUND = 1, EXIT_TROUBLE = 2 } ExitStatus;

typedef struct {
    const char *name;
    const char *operands;        /* "FILE", "A B" */
    int n_operands;              /* -1 for one that may be left out */
    const char *summary;         /* one line, with no full stop */
    const char *examples;        /* lines for --help */
    const GOptionEntry *options; /* its own; may be NULL */
    bool takes_json;
    bool takes_target; /* --target matters to it; any other takes it too, but has no help for it */
    bool uses_scripts; /* plugins are loaded for it, and it takes --plugin and --no-config */
    /* With EXIT_TROUBLE it sets `error`, which main prints. */
    ExitStatus (*run)(char **operands, bool json, GError **error);
} Subcommand;

/* Prints one line to standard output, made printable. */
void cli_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same to standard error, after "dimscope: ". */
void cli_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Opens a model, and passes the reader's notes on to standard error. */
Model *cli_open(const char *path, GError **error);
/* The same in a session whose commands speak to standard error. */
Session *cli_open_session(const char *path, GError **error);
/* Prints each line of `text` through cli_line or cli_warn. */
void cli_lines(const char *text, void (*print)(const char *format, ...));

/* One JSON object for each delegate call of the graph. */
void cli_json_partitions(const Graph *graph);

/* From now on long work draws a bar on standard error, if that is a terminal. */
void cli_show_progress(void);
void cli_clear_progress(void);

/* What went wrong in loading plugins and init.lua, one line each. */
GPtrArray *cli_script_problems(void);
