#include "format/profile/profile.h"

#include "format/profile/samples.h"
#include <string.h>

typedef struct {
    Timing timing; /* its `ms` is the sum within the current run */
    char *event;
    GArray *times; /* of earlier runs */
    bool is_running;
} Series;

struct Samples {
    GPtrArray *series;
    GHashTable *by_key;
    GPtrArray *running; /* those that the current run has had */
    GArray *totals;
};

static void series_free(void *data) {
    Series *series = data;
    g_array_unref(series->times);
    g_free(series->event);
    g_free(series);
}

Samples *samples_new(void) {
    Samples *samples = g_new(Samples, 1);
    *samples = (Samples){g_ptr_array_new_with_free_func(series_free),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(double))};
    return samples;
}

void samples_free(Samples *samples) {
    g_ptr_array_unref(samples->series);
    g_hash_table_unref(samples->by_key);
    g_ptr_array_unref(samples->running);
    g_array_unref(samples->totals);
    g_free(samples);
}

void samples_add(Samples *samples, const char *key, Timing timing) {
    Series *series = g_hash_table_lookup(samples->by_key, key);
    if (!series) {
        series = g_new(Series, 1);
        *series =
            (Series){timing, g_strdup(timing.event), g_array_new(FALSE, FALSE, sizeof(double))};
        g_ptr_array_add(samples->series, series);
        g_hash_table_insert(samples->by_key, g_strdup(key), series);
    }
    if (!series->is_running)
        g_ptr_array_add(samples->running, series);
    series->timing.ms = timing.ms + (series->is_running ? series->timing.ms : 0);
    series->is_running = true;
}

void samples_end_run(Samples *samples, double ms) {
    double sum = 0;
    for (guint i = 0; i < samples->running->len; i++) {
        Series *series = samples->running->pdata[i];
        g_array_append_val(series->times, series->timing.ms);
        series->is_running = false;
        sum += series->timing.within ? 0 : series->timing.ms;
    }
    if (samples->running->len)
        g_array_append_vals(samples->totals, ms < 0 ? &sum : &ms, 1);
    g_ptr_array_set_size(samples->running, 0);
}

static int compare_times(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(GArray *times) {
    g_array_sort(times, compare_times);
    return (g_array_index(times, double, times->len / 2) +
            g_array_index(times, double, (times->len - 1) / 2)) /
           2;
}

bool samples_finish(Samples *samples, Program *program, const char *path) {
    Model *model = program->model;
    samples_end_run(samples, -1);
    if (samples->totals->len == 0)
        return false;
    Profile *profile = MODEL_NEW(model, Profile, 1);
    *profile = (Profile){model_copy_text(model, path), program, samples->totals->len,
                         median(samples->totals),
                         model_keep(model, g_array_new(FALSE, FALSE, sizeof(Timing)),
                                    (GDestroyNotify)g_array_unref)};
    for (guint i = 0; i < samples->series->len; i++) {
        Series *series = samples->series->pdata[i];
        Timing timing = {series->timing.node, series->timing.within,
                         model_intern(model, series->event), median(series->times)};
        g_array_append_val(profile->timings, timing);
    }
    model->profile = profile;
    return true;
}

static bool read_any(Model *model, const char *path, GError **error) {
    g_autoptr(Source) source = source_open(path, error);
    char head[64 + 1] = "";
    if (!source || !source_read(source, 0, MIN(source_size(source), sizeof head - 1), head, error))
        return false;
    bool is_etdump = memcmp(head + 4, "ED00", 4) == 0 || memcmp(head + 8, "ED00", 4) == 0;
    bool is_etrecord = !is_etdump && g_str_has_prefix(head, "PK");
    if (!is_etdump && !is_etrecord && head[strspn(head, " \t\r\n")] != '[')
        return fail(error, "it is no ETDump, no ETRecord and no profile of ONNX Runtime");
    if (!g_str_equal(model->format, is_etdump || is_etrecord ? "pte" : "onnx"))
        return fail(error, "it is about %s; open the one that it was made with",
                    is_etdump || is_etrecord ? "a .pte" : "an ONNX model");
    return is_etrecord ? etrecord_read(model, path, error)
           : is_etdump ? etdump_read(model, source, error)
                       : onnxruntime_profile_read(model, source, error);
}

bool profile_attach(Model *model, const char *path, GError **error) {
    if (read_any(model, path, error))
        return true;
    if (error && !g_str_has_prefix((*error)->message, path))
        g_prefix_error(error, "%s: ", path);
    return false;
}
