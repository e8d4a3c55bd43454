/* The error domain. A message is one line that names the cause and, if there is one, the way out.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DIMSCOPE_ERROR (dimscope_error_quark())
GQuark dimscope_error_quark(void);

typedef enum {
    ERROR_FAILED,
    ERROR_DECLINED,    /* one rewrite does not apply; the pass notes why and goes on */
    ERROR_INTERRUPTED, /* Ctrl-C */
    ERROR_FILE_CHANGED /* another program rewrote the open file */
} ErrorCode;

/* Both set `error` and return false, so that `return fail(error, ...)` ends a function.
 * An error that is already there stands. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool decline(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
