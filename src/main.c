#include "base/progress.h"
#include "cli/dispatch.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void on_stop_signal(G_GNUC_UNUSED int signal_number) {
    progress_interrupt();
}

/* The first signal lets a save clear away its temporary file; a second ends the program at once. */
static void catch_signals(void) {
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESETHAND | SA_RESTART},
                     old;
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(stopping); i++)
        if (sigaction(stopping[i], NULL, &old) == 0 &&
            (old.sa_handler != SIG_IGN || stopping[i] != SIGHUP))
            sigaction(stopping[i], &action, NULL);
    /* So that a limit on file size is an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

/* Beside the program in its build folder, or in the prefix that it was moved or installed to. */
static char *find_data_dir(const char *called_as) {
    static const char *const places[] = {".", "../share/dimscope"};
    g_autofree char *found = g_find_program_in_path(called_as);
    g_autofree char *program = found ? realpath(found, NULL) : NULL;
    for (size_t i = 0; program && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_path_get_dirname(program);
        g_autofree char *place = g_canonicalize_filename(places[i], folder);
        g_autofree char *sign = g_build_filename(place, "lua", "keys.lua", NULL);
        if (g_file_test(sign, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&place);
    }
    return g_strdup(PKGDATADIR);
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    catch_signals();
    g_autofree char *data_dir = find_data_dir(argv[0]);
    g_autoptr(GError) error = NULL;
    ExitStatus status = cli_dispatch(argv, data_dir, PACKAGE_VERSION, &error);
    cli_clear_progress();
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        fail(&error, "cannot write to standard output: %s", g_strerror(errno));
    if (error)
        cli_warn("%s", error->message);
    return error ? EXIT_TROUBLE : (int)status;
}
