#include "base/progress.h"

#include <signal.h>

enum { REPORT_INTERVAL = G_USEC_PER_SEC / 10 };

static ProgressWatcher current_watcher;
static void *watcher_data;
static gint64 last_report;
static volatile sig_atomic_t interrupted;

void progress_watch(ProgressWatcher watcher, void *data) {
    current_watcher = watcher;
    watcher_data = data;
    last_report = g_get_monotonic_time();
}

bool progress_report(const char *label, uint64_t done, uint64_t total, GError **error) {
    if (current_watcher && g_get_monotonic_time() - last_report >= REPORT_INTERVAL) {
        last_report = g_get_monotonic_time();
        current_watcher(label, done, total, watcher_data);
    }
    if (!interrupted)
        return true;
    if (error && !*error)
        g_set_error_literal(error, DIMSCOPE_ERROR, ERROR_INTERRUPTED, "interrupted");
    return false;
}

void progress_interrupt(void) {
    interrupted = 1;
}

bool progress_is_interrupted(void) {
    return interrupted;
}

void progress_reset(void) {
    interrupted = 0;
    last_report = g_get_monotonic_time();
}
