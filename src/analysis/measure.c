#include "analysis/measure.h"

#include "ir/journal.h"
#include <math.h>
#include <string.h>

static const MeasureKind kinds[MEASURE_COUNT] = {
    [MEASURE_ERROR] = {"error", SCALE_LOG},
    [MEASURE_SQNR] = {"sqnr", SCALE_LINEAR, .less_is_worse = true},
    [MEASURE_PARTITION] = {"partition", SCALE_CLASS},
    [MEASURE_TIME] = {"ms", SCALE_LINEAR},
    [MEASURE_COST] = {"cost", SCALE_LINEAR},
    [MEASURE_PRECISION] = {"precision", SCALE_CLASS},
    [MEASURE_REASON] = {"reason", SCALE_TEXT},
};

struct Measures {
    Measure taken[MEASURE_COUNT];
    MeasureId shown[MEASURE_COUNT];
    int n_shown;
    guint revision;
};

const MeasureKind *measure_kind(MeasureId id) {
    return &kinds[id];
}

MeasureId measure_named(const char *name) {
    MeasureId id = 0;
    while (id < MEASURE_COUNT && g_ascii_strcasecmp(kinds[id].name, name) != 0)
        id++;
    return id;
}

static void reading_free(void *data) {
    Reading *reading = data;
    g_free((char *)reading->text);
    g_free((char *)reading->note);
    g_free(reading);
}

static void measure_clear(Measure *measure) {
    g_clear_pointer(&measure->readings, g_hash_table_unref);
    g_clear_pointer(&measure->caption, g_free);
    g_clear_pointer(&measure->report, g_free);
}

static void measures_free(void *data) {
    struct Measures *measures = data;
    for (MeasureId id = 0; id < MEASURE_COUNT; id++)
        measure_clear(&measures->taken[id]);
    g_free(measures);
}

static struct Measures *measures_to_change(Model *model) {
    if (!model->measures)
        model->measures = model_keep(model, g_new0(struct Measures, 1), measures_free);
    model->measures->revision++;
    return model->measures;
}

Measure *measure_start(Model *model, MeasureId id, const char *caption) {
    Measure *measure = &measures_to_change(model)->taken[id];
    measure_clear(measure);
    *measure = (Measure){id,
                         g_strdup(caption),
                         .serial = history_serial(model),
                         .least = INFINITY,
                         .most = -INFINITY,
                         .readings = g_hash_table_new_full(NULL, NULL, NULL, reading_free)};
    return measure;
}

void measure_set(Measure *measure, const Node *node, Reading reading) {
    reading.text = g_strdup(reading.text);
    reading.note = g_strdup(reading.note);
    g_hash_table_insert(measure->readings, (void *)node, g_memdup2(&reading, sizeof reading));
    measure->n_flagged += reading.flagged;
    measure->width = MAX(measure->width, (int)strlen(reading.text));
    if (!reading.is_fine && isfinite(reading.number) &&
        (kinds[measure->id].scale != SCALE_LOG || reading.number > 0)) {
        measure->least = MIN(measure->least, reading.number);
        measure->most = MAX(measure->most, reading.number);
    }
}

const Measure *measure_find(const Model *model, MeasureId id) {
    const Measure *measure = model->measures ? &model->measures->taken[id] : NULL;
    return measure && measure->readings ? measure : NULL;
}

const Reading *measure_reading(const Measure *measure, const Node *node) {
    return measure ? g_hash_table_lookup(measure->readings, node) : NULL;
}

bool measure_is_stale(const Model *model, const Measure *measure) {
    return measure->serial != history_serial(model);
}

void measures_show(Model *model, int count, const MeasureId *ids) {
    struct Measures *measures = measures_to_change(model);
    measures->n_shown = 0;
    for (int i = 0; i < MIN(count, MEASURE_COUNT); i++)
        if (measure_find(model, ids[i]))
            measures->shown[measures->n_shown++] = ids[i];
}

const Measure *measure_shown(const Model *model, int index) {
    const struct Measures *measures = model->measures;
    return measures && index < measures->n_shown ? &measures->taken[measures->shown[index]] : NULL;
}

guint measures_revision(const Model *model) {
    return model->measures ? model->measures->revision : 0;
}

double measure_shade_start(const Measure *measure, int shade) {
    const MeasureKind *kind = &kinds[measure->id];
    double share = (double)shade / MEASURE_SHADES;
    if (kind->less_is_worse)
        share = 1 - share;
    return kind->scale == SCALE_LOG ? pow(measure->least, 1 - share) * pow(measure->most, share)
                                    : (measure->least * (1 - share)) + (measure->most * share);
}

int measure_shade(const Measure *measure, const Reading *reading) {
    const MeasureKind *kind = &kinds[measure->id];
    if (!reading || reading->is_fine || kind->scale == SCALE_TEXT)
        return SHADE_NONE;
    double number = reading->number, sign = kind->less_is_worse ? -1 : 1;
    if (isnan(number))
        return SHADE_NONE;
    if (kind->scale == SCALE_CLASS)
        return (int)fmod(fabs(number), MEASURE_SHADES);
    if (isinf(number))
        return sign * number > 0 ? MEASURE_SHADES - 1 : SHADE_NONE;
    if (kind->scale == SCALE_LOG && number <= 0)
        return SHADE_NONE;
    int shade = MEASURE_SHADES - 1;
    while (shade > 0 && measure->least < measure->most &&
           sign * number < sign * measure_shade_start(measure, shade))
        shade--;
    return shade;
}

static double badness(const Measure *measure, const Reading *reading) {
    const MeasureKind *kind = &kinds[measure->id];
    if (isnan(reading->number))
        return reading->flagged ? INFINITY : -INFINITY;
    return kind->less_is_worse ? -reading->number : reading->number;
}

const Reading *measure_worse(const Measure *measure, const Reading *a, const Reading *b) {
    return !a || (b && badness(measure, b) > badness(measure, a)) ? b : a;
}

Node *measure_next_flagged(const Measure *measure, const Node *from, int direction) {
    Node *nearest = NULL;
    GHashTableIter readings;
    g_hash_table_iter_init(&readings, measure->readings);
    for (void *key, *value; g_hash_table_iter_next(&readings, &key, &value);) {
        Node *node = key;
        if (((Reading *)value)->flagged && node->live &&
            (!from || node_compare(node, from) * direction > 0) &&
            (!nearest || node_compare(node, nearest) * direction < 0))
            nearest = node;
    }
    return nearest;
}
