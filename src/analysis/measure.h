/* What was measured about a model's nodes: an error, a partition, a time. The listing's extra
 * columns, the detail pane, filters, Lua and the shading of drawings all read it from here.
 *
 * Measures are no part of the graph: they are not saved or undone, and go when the model does. */
#pragma once

#include "ir/model.h"

typedef enum {
    MEASURE_ERROR,
    MEASURE_SQNR,
    MEASURE_PARTITION,
    MEASURE_REASON,
    MEASURE_TIME,
    MEASURE_COST,
    MEASURE_PRECISION,
    MEASURE_COUNT
} MeasureId;

typedef enum {
    SCALE_LINEAR,
    SCALE_LOG,
    SCALE_CLASS, /* its numbers only tell groups apart; a reading without one is in no group */
    SCALE_TEXT,  /* sentences, which shade nothing */
} MeasureScale;

typedef struct {
    const char *name; /* as a field of filters and of Lua's nodes; in capitals, a heading */
    MeasureScale scale;
    bool less_is_worse;
} MeasureKind;

const MeasureKind *measure_kind(MeasureId id);
/* MEASURE_COUNT if no kind has this name. */
MeasureId measure_named(const char *name);

typedef struct {
    double number;    /* NAN for none */
    const char *text; /* as a column shows it, unit included: "20.1 dB" */
    const char *note; /* more, for the detail pane; may be NULL */
    bool flagged;     /* worth a visit: where an error begins, outside the delegates */
    bool is_fine;     /* too slight to shade: within the tolerance */
} Reading;

typedef struct {
    MeasureId id;
    char *caption;      /* where it comes from: "against model.pte" */
    char *report;       /* NULL, or the whole account of it, for :report; the measure owns it */
    guint serial;       /* of the state of the model that was measured */
    double least, most; /* of the finite numbers that shade */
    int width;          /* of its longest text */
    guint n_flagged;
    GHashTable *readings;
} Measure;

/* An empty measure of the model as it is now, in place of any earlier one of this kind. */
Measure *measure_start(Model *model, MeasureId id, const char *caption);
/* Copies the texts, which need not be printable. */
void measure_set(Measure *measure, const Node *node, Reading reading);
/* NULL if it was not taken. */
const Measure *measure_find(const Model *model, MeasureId id);
/* NULL if the node has none, or `measure` is NULL. */
const Reading *measure_reading(const Measure *measure, const Node *node);
/* The model was edited since. Readings stay, as a guide to further edits, and are shown as old. */
bool measure_is_stale(const Model *model, const Measure *measure);

/* Chooses the listing's extra columns, among those taken. The first also shades drawings. */
void measures_show(Model *model, int count, const MeasureId *ids);
/* NULL past the last. */
const Measure *measure_shown(const Model *model, int index);
/* Rises whenever a measure is started or shown: for caches. */
guint measures_revision(const Model *model);

/* From 0, the mildest of this measure, to the worst; for classes, neighbours differ. */
enum { MEASURE_SHADES = 4, SHADE_NONE = -1 };
int measure_shade(const Measure *measure, const Reading *reading);
/* Either may be NULL. One that is flagged and has no number is the worst of all. */
const Reading *measure_worse(const Measure *measure, const Reading *a, const Reading *b);
/* For a legend: the number at which a shade begins. Not for classes. */
double measure_shade_start(const Measure *measure, int shade);

/* The live flagged node that follows `from` (direction 1) or precedes it (-1) in execution order;
 * for a NULL `from`, the first or the last. NULL if there is none. */
Node *measure_next_flagged(const Measure *measure, const Node *from, int direction);
