#include "cli/cli.h"

#include "base/printable.h"
#include "base/progress.h"
#include "format/format.h"
#include "target/target.h"
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

static bool bar_is_shown;

static void draw_bar(const char *label, uint64_t done, uint64_t total, G_GNUC_UNUSED void *data) {
    static const char full[BAR_WIDTH + 1] = "##############################";
    g_autofree char *text = printable(label);
    fprintf(stderr, "\r\033[K%.30s", text);
    if (total > 0) {
        double part = (double)MIN(done, total) / (double)total;
        fprintf(stderr, " [%-*.*s] %3.0f%%", BAR_WIDTH, (int)(part * BAR_WIDTH), full, part * 100);
    }
    bar_is_shown = true;
}

void cli_show_progress(void) {
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        progress_watch(draw_bar, NULL);
}

void cli_clear_progress(void) {
    if (bar_is_shown)
        fputs("\r\033[K", stderr);
    bar_is_shown = false;
}

static void G_GNUC_PRINTF(3, 0)
    print_line(FILE *stream, const char *prefix, const char *format, va_list args) {
    g_autofree char *raw = g_strdup_vprintf(format, args);
    g_autofree char *text = printable(raw);
    cli_clear_progress();
    fprintf(stream, "%s%s\n", prefix, text);
}

void cli_line(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_line(stdout, "", format, args);
    va_end(args);
}

void cli_warn(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fflush(stdout);
    print_line(stderr, "dimscope: ", format, args);
    va_end(args);
}

void cli_lines(const char *text, void (*print)(const char *format, ...)) {
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    for (char **line = lines; *line; line++)
        print("%s", *line);
}

Model *cli_open(const char *path, GError **error) {
    Model *model = format_open(path, error);
    cli_clear_progress();
    if (model && !target_fits(model, error))
        g_clear_pointer(&model, model_free);
    for (guint i = 0; model && i < model->notes->len; i++)
        cli_warn("%s: %s", path, (char *)model->notes->pdata[i]);
    return model;
}

static void say_aside(G_GNUC_UNUSED Session *session, const char *text) {
    cli_lines(text, cli_warn);
}

Session *cli_open_session(const char *path, GError **error) {
    Model *model = cli_open(path, error);
    if (!model)
        return NULL;
    Session *session = session_new(model);
    session->frontend.say = say_aside;
    return session;
}

GPtrArray *cli_script_problems(void) {
    static GPtrArray *problems;
    return problems ? problems : (problems = g_ptr_array_new_with_free_func(g_free));
}
