/* The private folder that inputs are written to, and the fixtures that they start from. */
#include "parts.h"

#include <glib/gstdio.h>
#include <stdlib.h>

enum { LARGEST_SEED = 64 << 10 };

static char *scratch;

void scratch_clear(void) {
    g_autoptr(GDir) dir = g_dir_open(scratch, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = scratch_path(name);
        g_unlink(path);
    }
}

static void remove_scratch(void) {
    scratch_clear();
    g_rmdir(scratch);
}

/* GLib's own way to stop is SIGTRAP, at which libFuzzer would not keep the input. */
static void abort_at_warning(G_GNUC_UNUSED const char *domain, GLogLevelFlags level,
                             const char *message, G_GNUC_UNUSED void *data) {
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING)) {
        g_printerr("ERROR: %s\n", message);
        abort();
    }
}

void fuzz_start(void) {
    g_log_set_default_handler(abort_at_warning, NULL);
    scratch = g_dir_make_tmp("dimscope-fuzz-XXXXXX", NULL);
    REQUIRE(scratch, "cannot make a temporary folder");
    atexit(remove_scratch);
}

char *scratch_path(const char *name) {
    return g_build_filename(scratch, name, NULL);
}

char *scratch_write(const char *name, GBytes *bytes) {
    char *path = scratch_path(name);
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_unlink(path);
    REQUIRE(
        g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL),
        "cannot write %s", path);
    return path;
}

static char *in_fixtures(const char *name) {
    const char *root = g_getenv("DIMSCOPE_SOURCE");
    return g_build_filename(root ? root : ".", "tests", "fixtures", name, NULL);
}

GBytes *fixture_bytes(const char *name) {
    g_autofree char *path = in_fixtures(name);
    char *data;
    gsize size;
    if (!g_file_get_contents(path, &data, &size, NULL))
        g_error("cannot read %s", path);
    return g_bytes_new_take(data, size);
}

static int compare_names(gconstpointer a, gconstpointer b) {
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

GPtrArray *fixture_names(const char *folder, const char *ending) {
    g_autofree char *place = in_fixtures(folder);
    g_autoptr(GDir) dir = g_dir_open(place, 0, NULL);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(place, name, NULL);
        GStatBuf status;
        if (g_str_has_suffix(name, ending) && g_stat(path, &status) == 0 &&
            status.st_size <= LARGEST_SEED)
            g_ptr_array_add(names, g_build_filename(folder, name, NULL));
    }
    REQUIRE(names->len > 0, "there is no %s file in %s", ending, place);
    g_ptr_array_sort(names, compare_names);
    return names;
}

char *bytes_to_text(GBytes *bytes) {
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    return g_strndup(size ? data : "", size);
}

GBytes *text_to_bytes(const char *text) {
    return g_string_free_to_bytes(g_string_new(text));
}
