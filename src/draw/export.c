#include "draw/export.h"

#include "base/file.h"
#include "draw/contrast.h"
#include "draw/dot.h"
#include "draw/job.h"
#include "draw/label.h"
#include <errno.h>

/* After a missed deadline the next try has a quarter of the boxes. */
enum { MAX_BOXES = 600, MIN_BOXES = 20, DEADLINE_MS = 8000 };

typedef struct {
    Figure figure;
    const char *format;
} Picture;

/* Fills in the scenes, with at most about `max_boxes` (0 for no limit). */
typedef void (*Composer)(const void *subject, guint max_boxes, Figure *figure, char **note);

static const char *format_of(const char *path) {
    static const char *const endings[] = {".dot", ".svg", ".png", ".pdf"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (file_has_ending(path, endings[i]))
            return endings[i] + 1;
    return NULL;
}

bool draw_check_path(const Model *model, const char *path, GError **error) {
    if (file_is_same(path, model->path))
        return fail(error, "%s is the model itself: give the drawing another name", path);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, "%s is not a regular file: give the drawing another name", path);
    if (!format_of(path))
        return fail(error, "%s: a drawing's name ends in .dot, .svg, .png or .pdf", path);
    return true;
}

static bool render(const void *data, FILE *out) {
    const Picture *picture = data;
    return dot_render(&picture->figure, picture->format, out);
}

static GBytes *dot_text(const Figure *figure, GError **error) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    bool written = out && dot_write(figure, out);
    if (out && fclose(out) == 0 && written)
        return g_bytes_new_with_free_func(text, length, free, text);
    free(text);
    fail(error, "there is not enough memory for this drawing");
    return NULL;
}

static GBytes *make(Picture picture, Composer compose, const void *subject, guint max_boxes,
                    char **note, GError **error) {
    Figure *figure = &picture.figure;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    figure->notes = notes;
    g_clear_pointer(note, g_free);
    compose(subject, max_boxes, figure, note);
    if (*note)
        g_ptr_array_insert(notes, 0, g_strdup(*note));

    GBytes *bytes = NULL;
    if (max_boxes == 0) {
        bytes = dot_text(figure, error);
    } else {
        g_autoptr(Job) job = job_start(render, &picture, DEADLINE_MS, error);
        bytes = job ? job_finish(job, error) : NULL;
    }
    scene_free(figure->scenes[SIDE_BEFORE]);
    scene_free(figure->scenes[SIDE_AFTER]);
    return bytes;
}

static bool deliver(GBytes *bytes, const char *path, GError **error) {
    size_t length;
    const char *data = g_bytes_get_data(bytes, &length);
    if (!path)
        return (fwrite(data, 1, length, stdout) == length && fflush(stdout) == 0) ||
               fail(error, "cannot write to standard output: %s", g_strerror(errno));
    g_autoptr(GError) why = NULL;
    if (g_file_set_contents(path, data, (gssize)length, &why))
        return true;
    /* GLib's message names its temporary file, and ends in the cause. */
    const char *cause = g_strrstr(why->message, ": ");
    return fail(error, "cannot write %s: %s", path, cause ? cause + 2 : why->message);
}

typedef struct {
    Painter paint;
    const void *subject;
    const char *format;
} Painting;

static bool run_painter(const void *data, FILE *out) {
    const Painting *painting = data;
    return painting->paint(painting->subject, painting->format, out);
}

bool draw_painting_to_file(Painter paint, const void *subject, const char *path, GError **error) {
    g_autoptr(Job) job =
        job_start(run_painter, &(Painting){paint, subject, format_of(path)}, DEADLINE_MS, error);
    g_autoptr(GBytes) bytes = job ? job_finish(job, error) : NULL;
    return bytes && deliver(bytes, path, error);
}

static bool export_figure(Figure figure, Composer compose, const void *subject, const char *path,
                          char **note, GError **error) {
    Picture picture = {figure, path ? format_of(path) : "dot"};
    guint max_boxes = g_strcmp0(picture.format, "dot") == 0 ? 0 : MAX_BOXES;
    *note = NULL;
    for (;; max_boxes /= 4) {
        g_autoptr(GError) why = NULL;
        g_autoptr(GBytes) bytes = make(picture, compose, subject, max_boxes, note, &why);
        if (bytes)
            return deliver(bytes, path, error);
        if (why->code != ERROR_DECLINED || max_boxes / 4 < MIN_BOXES) {
            g_propagate_error(error, g_steal_pointer(&why));
            return false;
        }
    }
}

static void compose_scope(const void *subject, guint max_boxes, Figure *figure, char **note) {
    const Measure *measure = measure_shown(((const Scope *)subject)->model, 0);
    figure->measure = measure;
    figure->scenes[0] = scope_scene(subject, max_boxes, note);
    if (measure)
        g_ptr_array_add(
            figure->notes,
            g_strdup_printf("colour: %s %s", measure_kind(measure->id)->name, measure->caption));
}

bool draw_scope_to_file(const Scope *scope, const char *path, char **note, GError **error) {
    g_autofree char *title = scope_title(scope);
    return (!path || draw_check_path(scope->model, path, error)) &&
           export_figure((Figure){.title = title}, compose_scope, scope, path, note, error);
}

typedef struct {
    const Diff *diff;
    int radius;
} DiffPart;

/* On each side, in the last box of the change. */
static void mark_count(Scene *const *scenes, const GPtrArray *entries, guint count) {
    for (Side side = 0; side < SIDE_COUNT && count > 1; side++) {
        int last = -1;
        for (guint i = 0; i < entries->len; i++) {
            const DiffEntry *entry = entries->pdata[i];
            int box = entry->nodes[side] ? scene_find(scenes[side], entry->nodes[side]) : -1;
            last = MAX(last, box);
        }
        if (last >= 0)
            label_add(scene_box(scenes[side], (guint)last), PART_CHANGED, "x %u places", count);
    }
}

static void compose_diff(const void *subject, guint max_boxes, Figure *figure, char **note) {
    const DiffPart *part = subject;
    const Diff *diff = part->diff;
    g_autoptr(GPtrArray) changes = contrast_changes(diff);
    guint n_kinds, n_drawn = 0, end = 0;
    g_autofree Likeness *likes = contrast_likenesses(diff, changes, &n_kinds);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    /* Each entry is drawn twice, with its neighbours. */
    for (; end < changes->len && (!max_boxes || entries->len < max_boxes / 4); end++)
        if (likes[end].is_first) {
            g_ptr_array_extend(entries, changes->pdata[end], NULL, NULL);
            n_drawn++;
        }
    if (n_drawn < n_kinds)
        *note = g_strdup_printf("too large to lay out in full: the first %u of %u different "
                                "changes are drawn",
                                n_drawn, n_kinds);
    contrast_scenes(diff, entries, part->radius, figure->scenes);
    for (guint i = 0; i < end; i++)
        if (likes[i].is_first)
            mark_count(figure->scenes, changes->pdata[i], likes[i].count);
    if (n_kinds < changes->len)
        g_ptr_array_add(
            figure->notes,
            g_strdup("a change made in several places is drawn once, with their count"));
    for (guint i = 0; i < diff->general->len; i++) {
        GString *line = g_string_new(NULL);
        difference_append(line, diff->general->pdata[i]);
        g_ptr_array_add(figure->notes, g_string_free(line, FALSE));
    }
    for (guint i = 0; i < diff->unverified->len; i++)
        g_ptr_array_add(figure->notes, g_strdup(diff->unverified->pdata[i]));
}

bool draw_diff_to_file(const Diff *diff, int radius, const char *path, char **note,
                       GError **error) {
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (!draw_check_path(diff->models[side], path, error))
            return false;
    g_autofree char *before = contrast_heading(diff, SIDE_BEFORE);
    g_autofree char *after = contrast_heading(diff, SIDE_AFTER);
    g_autofree char *file = g_path_get_basename(diff->models[SIDE_AFTER]->path);
    g_autofree char *counts = contrast_counts(diff);
    g_autofree char *title = g_strdup_printf("%s%s%s   %s", file, diff->step ? ", " : "",
                                             diff->step ? diff->step->command : "",
                                             diff_is_empty(diff) ? "no change" : counts);
    Figure figure = {.title = title, .headings = {before, after}};
    return export_figure(figure, compose_diff, &(DiffPart){diff, radius}, path, note, error);
}

bool draw_step_to_file(Model *model, const Step *step, const char *path, GError **error) {
    g_autoptr(Diff) diff = diff_step(model, step, NULL);
    g_autofree char *note = NULL;
    return draw_diff_to_file(diff, 1, path, &note, error);
}
