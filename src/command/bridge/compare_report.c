/* A Comparison in words, and as measures on the graph. */
#include "command/bridge/compare.h"

#include "analysis/measure.h"
#include "base/printable.h"
#include <math.h>

enum { MOST_FALLS = 3, NOTABLE_FALL_DB = 3 };

static const Gap *gap_at(const GArray *gaps, guint index) {
    return &g_array_index(gaps, Gap, index);
}

char *gap_describe(const Gap *gap) {
    GString *text = g_string_new(gap->fault);
    if (!isnan(gap->max_error))
        g_string_append_printf(text, "%slargest error %.3g", text->len ? ", " : "", gap->max_error);
    if (isfinite(gap->sqnr_db))
        g_string_append_printf(text, ", SQNR %.1f dB", gap->sqnr_db);
    if (gap->fall_db >= NOTABLE_FALL_DB)
        g_string_append_printf(text, " (down %.1f)", gap->fall_db);
    return g_string_free(text, FALSE);
}

static void append_outputs(GString *out, const Comparison *comparison) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    int width = 0;
    const Gap *worst = NULL;
    for (guint i = 0; i < comparison->outputs->len; i++) {
        const Gap *gap = gap_at(comparison->outputs, i);
        const Graph *first = gap_at(comparison->outputs, comparison->outputs->len - 1)->graph;
        bool several = gap->graph && (gap->graph != first || gap->graph->program->index > 0);
        g_ptr_array_add(names, several ? g_strdup_printf("%s: %s", gap->graph->name, gap->name)
                                       : g_strdup(gap->name));
        width = MAX(width, (int)strlen(names->pdata[i]));
        if (isfinite(gap->sqnr_db) && (!worst || gap->sqnr_db < worst->sqnr_db))
            worst = gap;
    }
    for (guint i = 0; i < names->len; i++) {
        const Gap *gap = gap_at(comparison->outputs, i);
        g_string_append_printf(out, "%-*s  ", width, (char *)names->pdata[i]);
        if (gap->fault)
            g_string_append_printf(out, "%s%s", gap->fault, isnan(gap->max_error) ? "" : ", ");
        if (!isnan(gap->max_error))
            g_string_append_printf(out, "largest error %.3g", gap->max_error);
        g_string_append(out, gap->same ? "  same\n" : "  DIFFERS\n");
    }
    if (worst)
        g_string_append_printf(out, "lowest SQNR of an output: %.1f dB, at %s\n", worst->sqnr_db,
                               worst->name);
}

static void append_place(GString *out, const char *lead, const Gap *gap) {
    g_autofree char *description = gap_describe(gap);
    g_string_append_printf(out, "%s %s (%s): %s\n", lead, gap->name,
                           node_short_op(gap->values[0]->producer), description);
}

static int by_falling_fall(const void *a, const void *b) {
    double x = (*(const Gap *const *)a)->fall_db, y = (*(const Gap *const *)b)->fall_db;
    return (x < y) - (x > y);
}

static void append_falls(GString *out, const GArray *layers) {
    g_autoptr(GPtrArray) falls = g_ptr_array_new();
    for (guint i = 0; i < layers->len; i++)
        if (gap_at(layers, i)->fall_db >= NOTABLE_FALL_DB)
            g_ptr_array_add(falls, (void *)gap_at(layers, i));
    g_ptr_array_sort(falls, by_falling_fall);
    for (guint i = 0; i < MIN(falls->len, MOST_FALLS); i++)
        append_place(out, i ? "and at" : "the SQNR falls most at", falls->pdata[i]);
}

static const char *holder_of(const Comparison *comparison, const Gap *gap) {
    return g_str_equal(gap->non_finite, "both") ? "both models"
                                                : comparison->labels[*gap->non_finite == 'b'];
}

char *comparison_report(const Comparison *comparison) {
    GString *out = g_string_new(NULL);
    append_outputs(out, comparison);
    for (guint i = 0; i < comparison->tried->len; i++)
        g_string_append_printf(out, "ran on %s\n", (char *)comparison->tried->pdata[i]);
    for (guint i = 0; i < comparison->notes->len; i++)
        g_string_append_printf(out, "%s\n", (char *)comparison->notes->pdata[i]);
    if (comparison->layers_on)
        g_string_append_printf(out, "compared %u layers on %s\n", comparison->layers->len,
                               comparison->layers_on);
    if (comparison->first_non_finite)
        g_string_append_printf(out, "the first NaN or infinity is in %s, of %s\n",
                               comparison->first_non_finite->name,
                               holder_of(comparison, comparison->first_non_finite));
    if (comparison->first && comparison->layers->len) {
        append_place(out, "first off:", comparison->first);
        append_falls(out, comparison->layers);
    }
    g_string_append_printf(out, "the models %s (%s)", comparison->same ? "agree" : "differ",
                           comparison->tolerance);
    return g_string_free(out, FALSE);
}

char *comparison_summary(const Comparison *comparison) {
    GString *out = g_string_new(NULL);
    guint trials = comparison->tried->len, layers = comparison->layers->len;
    g_string_printf(out, "the models %s, in %u trial%s and %u layer%s; :report has more\n",
                    comparison->same ? "agree" : "differ", trials, plural(trials), layers,
                    plural(layers));
    for (guint i = 0; i < comparison->outputs->len; i++) {
        const Gap *gap = gap_at(comparison->outputs, i);
        g_autofree char *description = gap_describe(gap);
        if (!gap->same || (comparison->same && i == 0)) {
            g_string_append_printf(out, "%s: %s\n", gap->name, description);
            break;
        }
    }
    if (comparison->first)
        append_place(out, "first off:", comparison->first);
    return g_strchomp(g_string_free(out, FALSE));
}

static char *note_on(const Comparison *comparison, const Gap *gap, Side side) {
    GString *note = g_string_new(gap == comparison->first ? "the first that is off"
                                 : gap->same              ? "within the tolerance"
                                                          : "beyond the tolerance");
    const Value *own = gap->values[side], *other = gap->values[!side];
    if (gap->fault)
        g_string_append_printf(note, "; %s", gap->fault);
    if (gap->non_finite)
        g_string_append_printf(note, "; NaN or infinity in %s", holder_of(comparison, gap));
    if (own->producer->n_results > 1)
        g_string_append_printf(note, "; of %s", own->name);
    if (other && !g_str_equal(other->name, own->name))
        g_string_append_printf(note, "; against %s", other->name);
    if (gap->arranged)
        g_string_append_printf(note, "; %s", gap->arranged);
    return g_string_free(note, FALSE);
}

static void set_readings(const Comparison *comparison, const Gap *gap, Side side, const Node *node,
                         Measure *errors, Measure *ratios) {
    bool flagged = gap->begins || gap == comparison->first;
    g_autofree char *note = note_on(comparison, gap, side);
    g_autofree char *error = isnan(gap->max_error) ? g_strdup("unlike")
                             : gap->max_error == 0 ? g_strdup("0")
                                                   : g_strdup_printf("%.1e", gap->max_error);
    g_autofree char *ratio = gap->max_error == 0      ? g_strdup("exact")
                             : isfinite(gap->sqnr_db) ? g_strdup_printf("%.1f dB", gap->sqnr_db)
                                                      : g_strdup("none");
    g_autofree char *fall = gap->fall_db >= NOTABLE_FALL_DB
                                ? g_strdup_printf("%.1f dB below what it is made of", gap->fall_db)
                                : NULL;
    measure_set(errors, node,
                (Reading){isnan(gap->max_error) ? INFINITY : gap->max_error, error, note, flagged,
                          gap->same});
    measure_set(
        ratios, node,
        (Reading){isnan(gap->sqnr_db) ? -INFINITY : gap->sqnr_db, ratio, fall, flagged, gap->same});
}

/* The comparison may be of a saved copy. */
static Node *node_in(const Model *model, const Value *value) {
    const Program *program = value ? value->producer->graph->program : NULL;
    const Value *own =
        program && (guint)program->index < model->programs->len
            ? graph_find_value(model_program(model, program->index)->graph, value->name)
            : NULL;
    return own ? own->producer : NULL;
}

void comparison_measure(const Comparison *comparison, Model *model, Side side) {
    g_autofree char *other = g_path_get_basename(comparison->labels[!side]);
    g_autofree char *caption = g_strconcat("against ", other, NULL);
    Measure *errors = measure_start(model, MEASURE_ERROR, caption);
    Measure *ratios = measure_start(model, MEASURE_SQNR, caption);
    const GArray *lists[] = {comparison->layers, comparison->outputs};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint j = 0; j < lists[i]->len; j++) {
            const Gap *gap = gap_at(lists[i], j);
            const Node *node = node_in(model, gap->values[side]);
            const Reading *known = measure_reading(errors, node);
            /* A node shows the first of its results that is off. */
            if (node && (!known || (known->is_fine && !gap->same)))
                set_readings(comparison, gap, side, node, errors, ratios);
        }
    errors->report = comparison_report(comparison);
    ratios->report = g_strdup(errors->report);
    static const MeasureId ids[] = {MEASURE_ERROR, MEASURE_SQNR, MEASURE_ERROR};
    measures_show(model, 2, ids + comparison->one_is_quantized);
}
