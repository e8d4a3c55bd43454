#include "pass/dims/fit_range.h"

enum { LARGEST_BOUND = 1 << 20 };

typedef struct {
    FreedDim freed;
    bool keep, worked;
} Trial;

/* Failing with no error has the runner take the trial back in silence. */
static bool try_out(PassContext *context, Node *site, void *data, G_GNUC_UNUSED GError **error) {
    Trial *trial = data;
    trial->worked = free_dims(context, site->graph, &trial->freed, 1, NULL);
    return trial->keep && trial->worked;
}

static bool works(PassContext *context, const FreedDim *freed, int64_t min, int64_t max) {
    Trial trial = {{freed->input, freed->dim, freed->symbol, min, max}};
    pass_rewrite(context, freed->input->producer, try_out, &trial);
    return trial.worked;
}

/* The last end that works on the way from `good` to `bad`, with the other end at `fixed`. */
static int64_t bisect(PassContext *context, const FreedDim *freed, int64_t fixed, int64_t good,
                      int64_t bad) {
    for (int64_t step = 1; ABS(bad - good) > 1; step = MIN(2 * step, ABS(bad - good) / 2)) {
        int64_t end = bad > good ? good + step : good - step;
        *(works(context, freed, MIN(fixed, end), MAX(fixed, end)) ? &good : &bad) = end;
    }
    return good;
}

static void narrow(PassContext *context, FreedDim *freed, bool min_is_open, bool max_is_open) {
    int64_t size = freed->input->type->sizes[freed->dim]->number;
    int64_t min = min_is_open ? size : freed->min, max = freed->max;
    if (max_is_open && !works(context, freed, min, max))
        max = bisect(context, freed, min, size, MAX(size, LARGEST_BOUND));
    if (min_is_open)
        min = bisect(context, freed, max, size, 0);
    if (min >= max || !works(context, freed, min, max))
        return;
    freed->min = min;
    freed->max = max;
    g_autoptr(GString) range = g_string_new(NULL);
    range_append(range, (Range){min, max});
    pass_note(context, "%s lies in %s, as the graph does not work beyond that", freed->symbol->name,
              range->str);
}

bool fit_range(PassContext *context, FreedDim freed, bool min_is_open, bool max_is_open,
               GError **error) {
    if (min_is_open || max_is_open) {
        if (pass_rewrite(context, freed.input->producer, try_out, &(Trial){freed, .keep = true}))
            return true;
        narrow(context, &freed, min_is_open, max_is_open);
    }
    return free_dims(context, freed.input->producer->graph, &freed, 1, error);
}
