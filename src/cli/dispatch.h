/* Reads the command line, and runs the subcommand that it names. */
#pragma once

#include "cli/cli.h"

/* `data_dir` holds lua/, plugins/, python/ and demo/. */
ExitStatus cli_dispatch(char **arguments, const char *data_dir, const char *version,
                        GError **error);
