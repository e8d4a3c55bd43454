/* A weight's statistics, and its values by logical index, read as they come into view. */
#include "analysis/statistics.h"
#include "base/printable.h"
#include "command/words.h"
#include "ir/weights/tensor.h"
#include "ui/parts/list.h"
#include "ui/parts/shell.h"
#include "ui/views/listing/listing.h"
#include "ui/views/views.h"
#include <inttypes.h>

enum { CELL = 12, MOST_ACROSS = 16, BAR = 36 };

typedef struct {
    const Value *value;
    const Type *type; /* these two as they were read */
    const Storage *storage;
    uint64_t count;
    uint64_t run; /* the size of the last dim: no row crosses from one run into the next */
    int across, index_width, cell;
    GPtrArray *summary;
} Values;

static uint64_t rows_per_run(const Values *values) {
    return (values->run + (uint64_t)values->across - 1) / (uint64_t)values->across;
}

static gint64 count(View *view) {
    const Values *values = view->state;
    uint64_t runs = values->count ? values->count / values->run : 0;
    return (gint64)MIN(runs * rows_per_run(values), G_MAXINT64 / 2) + values->summary->len;
}

static void add_index(Line *line, const Type *type, uint64_t flat) {
    uint64_t index[MAX_RANK];
    for (int dim = type->rank - 1; dim >= 0; dim--) {
        index[dim] = flat % (uint64_t)type->sizes[dim]->number;
        flat /= (uint64_t)type->sizes[dim]->number;
    }
    line_add(line, STYLE_FAINT, "[");
    for (int dim = 0; dim < type->rank; dim++)
        line_addf(line, STYLE_FAINT, "%s%" PRIu64, dim ? ", " : "", index[dim]);
    line_add(line, STYLE_FAINT, "]");
}

static bool add_numbers(Line *line, const Values *values, uint64_t first, uint64_t n,
                        GError **error) {
    double reals[MOST_ACROSS];
    int64_t integers[MOST_ACROSS];
    bool whole = dtype_category(values->type->dtype) == CATEGORY_INT &&
                 tensor_read_ints(values->type, values->storage, first, n, integers, NULL);
    if (!whole && !tensor_read_doubles(values->type, values->storage, first, n, reals, error))
        return false;
    for (uint64_t i = 0; i < n; i++)
        if (whole)
            line_addf(line, STYLE_PLAIN, " %*" PRId64, values->cell, integers[i]);
        else
            line_addf(line, STYLE_PLAIN, " %*.6g", values->cell, reals[i]);
    return true;
}

static void render(View *view, Row row, Line *line) {
    const Values *values = view->state;
    if (row.index < values->summary->len) {
        line_append(line, values->summary->pdata[row.index]);
        return;
    }
    uint64_t number = (uint64_t)row.index - values->summary->len;
    uint64_t within = number % rows_per_run(values) * (uint64_t)values->across;
    uint64_t first = (number / rows_per_run(values) * values->run) + within;
    g_autoptr(GError) error = NULL;
    add_index(line, values->type, first);
    line_pad(line, values->index_width);
    if (!add_numbers(line, values, first, MIN((uint64_t)values->across, values->run - within),
                     &error))
        line_addf(line, STYLE_ERROR, " %s", error->message);
}

static void draw(View *view, Surface surface) {
    Values *values = view->state;
    int room = (surface.width - 2 - values->index_width) / (values->cell + 1);
    values->across = CLAMP(room, 1, MOST_ACROSS);
    list_draw(view->list, surface);
}

static void add_histogram(GPtrArray *lines, const Statistics *statistics) {
    uint64_t tallest = 0;
    for (int i = 0; i < HISTOGRAM_BINS; i++)
        tallest = MAX(tallest, statistics->bins[i]);
    for (int i = 0; i < HISTOGRAM_BINS; i++) {
        double share = (double)i / HISTOGRAM_BINS;
        Line *line = lines_add(lines);
        line_addf(line, STYLE_FAINT, "from %11.4g ",
                  (statistics->min * (1 - share)) + (statistics->max * share));
        line_addf(line, STYLE_PLAIN, "%9" PRIu64 " ", statistics->bins[i]);
        line_add_bar(line, (double)statistics->bins[i], (double)tallest, BAR);
    }
}

static GPtrArray *summarize(const Value *value, const Statistics *statistics) {
    GPtrArray *lines = lines_new();
    Line *line = lines_add(lines);
    line_add(line, STYLE_PLAIN, dtype_short_name(value->type->dtype));
    row_add_shape(line, value->type);
    line_add(line, STYLE_PLAIN, "  ");
    row_add_layout(line, value);
    line_addf(line, STYLE_PLAIN, "  %" PRIu64 " value%s", statistics->count,
              plural(statistics->count));
    line = lines_add(lines);
    if (statistics->finite)
        line_addf(line, STYLE_HEADING, "min %.6g  max %.6g  mean %.6g  ", statistics->min,
                  statistics->max, statistics->mean);
    line_addf(line, statistics->nans ? STYLE_ERROR : STYLE_PLAIN, "NaN %" PRIu64, statistics->nans);
    line_addf(line, STYLE_PLAIN, "  inf %" PRIu64 "  zero %" PRIu64, statistics->infinities,
              statistics->zeros);
    if (statistics->finite && statistics->min < statistics->max)
        add_histogram(lines, statistics);
    lines_add(lines);
    return lines;
}

static void title(View *view, Line *line) {
    const Values *values = view->state;
    line_addf(line, STYLE_PLAIN, "values of %s", values->value->name);
}

static bool read_values(Values *values, const Value *value, GError **error) {
    Statistics statistics;
    if (!statistics_of_weight(value, &statistics, error)) {
        g_prefix_error(error, "%s: ", value->name);
        return false;
    }
    const Type *type = type_shown(value->type);
    g_autoptr(Line) last_index = line_new();
    if (statistics.count)
        add_index(last_index, type, statistics.count - 1);
    uint64_t run = type->rank > 0 ? (uint64_t)type->sizes[type->rank - 1]->number : 1;
    int cell =
        dtype_bits(type->dtype) <= 8 && dtype_category(type->dtype) != CATEGORY_FLOAT ? 4 : CELL;
    g_clear_pointer(&values->summary, g_ptr_array_unref);
    *values = (Values){value,
                       type,
                       value->storage,
                       statistics.count,
                       run,
                       MAX(values->across, 1),
                       last_index->width,
                       cell,
                       summarize(value, &statistics)};
    return true;
}

/* New values in the same shape keep the view. */
static bool refresh(View *view) {
    Values *values = view->state;
    const Value *value = values->value;
    if (!value->producer->live || type_shown(value->type) != values->type)
        return false;
    if (value->storage == values->storage)
        return true;
    list_rewind(view->list);
    return read_values(values, value, NULL);
}

static void close_values(View *view) {
    Values *values = view->state;
    g_ptr_array_unref(values->summary);
    g_free(values);
}

static const Hint hints[] = {{"scroll", {"move down", "move up"}},
                             {"page", {"move page-down", "move page-up"}},
                             {"export", {"prompt save-values ."}},
                             {"replace", {"prompt load-values ."}},
                             {"close", {"close"}},
                             {NULL}};
static const ViewType values_view = {
    "values", hints, .draw = draw, .title = title, .refresh = refresh, .close = close_values};
static const ListType values_list = {render, count, .no_cursor = true};

static bool run_values(Ui *ui, const Invocation *call, GError **error) {
    Value *named = NULL;
    Node *node = words_find_node(call->session, call->argc ? call->argv[0] : ".", &named, error);
    const Value *value = node ? words_weight(node, named, error) : NULL;
    g_autofree Values *values = g_new0(Values, 1);
    if (!value || !read_values(values, value, error))
        return false;
    /* The view's keys name it as the selection. */
    call->session->selected = node;
    views_close_named(ui, values_view.name);
    list_attach(view_push(ui, &values_view, g_steal_pointer(&values)), &values_list);
    return true;
}

void values_commands_register(void) {
    static UiCommand commands[] = {
        {run_values,
         {"values", "[NAME]", "Show a weight's values, with statistics and a histogram",
          .max_args = 1, .complete = {COMPLETE_NAME}}},
        {NULL},
    };
    shell_register(commands);
}
