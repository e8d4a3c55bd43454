#include "ui/parts/readings.h"

#include <string.h>

static Style style_of(const Model *model, const Measure *measure, const Reading *reading) {
    int shade = measure_shade(measure, reading);
    if (measure_is_stale(model, measure))
        return STYLE_FAINT;
    if (shade == SHADE_NONE)
        return reading->flagged ? STYLE_ERROR : STYLE_FAINT;
    return (measure_kind(measure->id)->scale == SCALE_CLASS ? STYLE_GROUP : STYLE_SHADE) + shade;
}

static bool is_column(const Measure *measure) {
    return measure_kind(measure->id)->scale != SCALE_TEXT;
}

static int width_of(const Measure *measure) {
    return MAX(measure->width, (int)strlen(measure_kind(measure->id)->name));
}

void readings_add_headings(Line *line, const Model *model) {
    const Measure *measure;
    for (int i = 0; (measure = measure_shown(model, i)); i++) {
        g_autofree char *heading = g_ascii_strup(measure_kind(measure->id)->name, -1);
        if (is_column(measure))
            line_addf(line, STYLE_HEADING, "%*s ", width_of(measure), heading);
    }
}

void readings_add_cells(Line *line, const Model *model, const Node *first, const Node *last) {
    const Measure *measure;
    bool flagged = false;
    int start = line->width;
    for (int i = 0; (measure = measure_shown(model, i)); i++) {
        if (!is_column(measure))
            continue;
        const Reading *worst = NULL;
        for (const Node *node = first; node; node = node == last ? NULL : node->next) {
            const Reading *reading = measure_reading(measure, node);
            worst = measure_worse(measure, worst, reading);
            flagged = flagged || (reading && reading->flagged);
        }
        line_addf(line, worst ? style_of(model, measure, worst) : STYLE_PLAIN, "%s%*s",
                  line->width > start ? " " : "", width_of(measure), worst ? worst->text : "");
    }
    if (line->width > start)
        line_add(line, STYLE_HEADING, flagged ? "*" : " ");
}

void readings_add_sentences(Line *line, const Node *node, int width) {
    enum { SHORTEST = 20 };
    const Model *model = node->graph->model;
    const Measure *measure;
    for (int i = 0; (measure = measure_shown(model, i)); i++) {
        const Reading *reading = measure_reading(measure, node);
        if (reading && !is_column(measure) && line->width + SHORTEST <= width)
            line_addf(line, style_of(model, measure, reading), "  %s", reading->text);
    }
}

void readings_add_caption(Line *line, const Model *model) {
    const Measure *measure = measure_shown(model, 0);
    if (measure)
        line_addf(line, STYLE_PLAIN, "  %s%s %s", measure_is_stale(model, measure) ? "old " : "",
                  measure_kind(measure->id)->name, measure->caption);
}

void readings_add_lines(GPtrArray *lines, const Node *node, int indent, int width) {
    const Model *model = node->graph->model;
    for (MeasureId id = 0; id < MEASURE_COUNT; id++) {
        const Measure *measure = measure_find(model, id);
        const Reading *reading = measure_reading(measure, node);
        if (!reading)
            continue;
        g_autoptr(Line) line = line_new();
        line_addf(line, STYLE_FAINT, "%-*s ", indent - 1, measure_kind(id)->name);
        Style style = style_of(model, measure, reading);
        line_add(line, style == STYLE_FAINT ? STYLE_PLAIN : style, reading->text);
        if (reading->note)
            line_addf(line, STYLE_PLAIN, "  %s", reading->note);
        if (measure_is_stale(model, measure))
            line_add(line, STYLE_FAINT, "  (the model has changed since)");
        lines_add_wrapped(lines, line, width, indent);
    }
}
