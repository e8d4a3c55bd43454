/* Progress and Ctrl-C for long work, without that work knowing who watches. */
#pragma once

#include "base/error.h"
#include <stdint.h>

/* `total` is 0 when it is not known. */
typedef void (*ProgressWatcher)(const char *label, uint64_t done, uint64_t total, void *data);
void progress_watch(ProgressWatcher watcher, void *data);

/* Call this from long loops; the watcher hears of it ten times a second at most.
 * Returns false, with ERROR_INTERRUPTED, once the user has asked to stop. */
bool progress_report(const char *label, uint64_t done, uint64_t total, GError **error);

/* Safe in a signal handler. The request stands until progress_reset. */
void progress_interrupt(void);
bool progress_is_interrupted(void);
void progress_reset(void);
