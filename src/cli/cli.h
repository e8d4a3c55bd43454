/* What the subcommands share. */
#pragma once

#include "command/session.h"

/* As with diff and grep. */
typedef enum { EXIT_FINE = 0, EXIT_FOUND = 1, EXIT_TROUBLE = 2 } ExitStatus;

typedef struct {
    const char *name;
    const char *operands; /* "FILE", "A B" */
    int n_operands;
    const char *summary;         /* one line, with no full stop */
    const char *examples;        /* lines for --help */
    const GOptionEntry *options; /* its own; may be NULL */
    bool takes_json;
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
