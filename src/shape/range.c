/* The table of ranges, and evaluation at points within them. */
#include "shape/range_internal.h"
#include "shape/sym_internal.h"

#include <inttypes.h>

/* Stand-ins for a missing example and a missing bound. */
enum { SIZE_ABOVE_ONE = 3, FAR = 100003, SAMPLE_POINTS = 24, MAX_GRID = 1 << 14 };

Ranges *ranges_new(void) {
    Ranges *ranges = g_new0(Ranges, 1);
    ranges->by_key = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    ranges->decided = g_hash_table_new(NULL, NULL);
    ranges->simplified = g_hash_table_new(NULL, NULL);
    ranges->same = g_hash_table_new(NULL, NULL);
    return ranges;
}

void ranges_free(Ranges *ranges) {
    g_hash_table_unref(ranges->by_key);
    g_hash_table_unref(ranges->decided);
    g_hash_table_unref(ranges->simplified);
    g_hash_table_unref(ranges->same);
    g_free(ranges);
}

const Range *ranges_find(const Ranges *ranges, Sym key) {
    return ranges ? g_hash_table_lookup(ranges->by_key, key) : NULL;
}

void ranges_set(Ranges *ranges, Sym key, const Range *range) {
    if (range && key)
        g_hash_table_insert(ranges->by_key, (gpointer)key, g_memdup2(range, sizeof *range));
    else
        g_hash_table_remove(ranges->by_key, key);
    g_hash_table_remove_all(ranges->decided);
    g_hash_table_remove_all(ranges->simplified);
    g_hash_table_remove_all(ranges->same);
}

static int compare_keys(gconstpointer a, gconstpointer b) {
    return sym_compare(*(const Sym *)a, *(const Sym *)b);
}

GPtrArray *ranges_keys(const Ranges *ranges) {
    GPtrArray *keys = g_ptr_array_new();
    if (!ranges)
        return keys;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ranges->by_key);
    for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);)
        g_ptr_array_add(keys, key);
    g_ptr_array_sort(keys, compare_keys);
    return keys;
}

void range_append(GString *out, Range range) {
    if (range.min != RANGE_NO_MIN)
        g_string_append_printf(out, "%" PRId64, range.min);
    g_string_append(out, "..");
    if (range.max != RANGE_NO_MAX)
        g_string_append_printf(out, "%" PRId64, range.max);
}

void range_describe(GString *out, Sym size, Range range) {
    sym_append(out, size);
    if (range.max != RANGE_NO_MAX && range.min != RANGE_NO_MIN)
        range_append(g_string_append(out, " in "), range);
    else if (range.max != RANGE_NO_MAX)
        g_string_append_printf(out, " <= %" PRId64, range.max);
    else if (range.min == RANGE_NO_MIN || range.min == 0)
        g_string_append(out, ", of any size");
    else
        g_string_append_printf(out, " >= %" PRId64, range.min);
}

static int64_t example_of(Sym symbol, const void *ranges) {
    const Range *range = ranges_find(ranges, symbol);
    if (!range)
        return SIZE_ABOVE_ONE;
    return range->has_example ? range->example : CLAMP(SIZE_ABOVE_ONE, range->min, range->max);
}

bool range_example(const Ranges *ranges, Sym a, int64_t *number) {
    Number value;
    if (!sym_evaluate(a, example_of, ranges, &value) || value.is_real)
        return false;
    *number = value.integer;
    return true;
}

typedef struct {
    const Ranges *ranges;
    guint index;
} Point;

/* The first points are the bounds; half of the rest are near the lower one. */
static int64_t sample_of(Sym symbol, const void *data) {
    const Point *point = data;
    Range range = range_of(point->ranges, symbol);
    int64_t low = MAX(range.min, MIN(-FAR, range.max));
    int64_t high = MIN(range.max, MAX(FAR, low));
    if (point->index < 2 || high <= low)
        return point->index == 0 ? low : high;
    uint64_t mixed =
        (g_str_hash(symbol->name) + UINT64_C(1)) * (point->index * UINT64_C(2654435761) + 1);
    mixed = ((mixed ^ mixed >> 29) * UINT64_C(0x9e3779b97f4a7c15)) >> 33;
    uint64_t span = MIN((uint64_t)high - (uint64_t)low, point->index % 2 ? 16 : 1024);
    return low + (int64_t)(mixed % (span + 1));
}

bool range_holds_at_samples(const Ranges *ranges, Sym condition) {
    int evaluated = 0;
    for (Point point = {ranges, 0}; point.index < SAMPLE_POINTS; point.index++) {
        Number value;
        if (!sym_evaluate(condition, sample_of, &point, &value))
            continue;
        if (value.integer == 0)
            return false;
        evaluated++;
    }
    return evaluated > SAMPLE_POINTS / 3;
}

bool range_alike(const Ranges *ranges, Sym a, Sym b) {
    if (!a || !b || a == b)
        return a && b;
    return (sym_is_dynamic(a) || sym_is_dynamic(b)) && range_holds_at_samples(ranges, sym_eq(a, b));
}

/* A step in `symbol` along which `a` is a polynomial, and its degree. The step is 0 if there is
 * none, as with a min or a symbolic divisor. */
typedef struct {
    int64_t step, degree;
} Period;

static Period period_of(Sym a, Sym symbol) {
    if (a == symbol || !sym_contains(a, symbol))
        return (Period){1, a == symbol};
    bool divides = (a->kind == SYM_FLOOR_DIV || a->kind == SYM_MOD) &&
                   sym_as_int(a->args[1], NULL) && a->args[1]->number > 0 &&
                   a->args[1]->number <= MAX_GRID;
    if (a->is_real || (!divides && a->kind != SYM_ADD && a->kind != SYM_MUL))
        return (Period){0};
    Period whole = {1, 0};
    for (int i = 0; i < a->n_args; i++) {
        Period part = period_of(a->args[i], symbol);
        if (part.step == 0 || whole.step > MAX_GRID)
            return (Period){0};
        int64_t both = whole.step;
        while (both % part.step != 0)
            both += whole.step;
        whole.step = both;
        whole.degree =
            a->kind == SYM_MUL ? whole.degree + part.degree : MAX(whole.degree, part.degree);
    }
    whole.step *= divides ? a->args[1]->number : 1;
    return whole.step <= MAX_GRID ? whole : (Period){0};
}

typedef struct {
    Sym symbol;
    int64_t first, count, at;
} GridAxis;

static int64_t grid_point_of(Sym symbol, const void *axes) {
    const GridAxis *axis = axes;
    while (axis->symbol != symbol)
        axis++;
    return axis->first + axis->at;
}

/* Nested divisions have no canonical form. But a polynomial of degree d that is 0 at d + 1 points
 * is 0 everywhere, so a finite grid settles it. So does one that covers the whole range. */
static bool is_zero_on_grid(const Ranges *ranges, Sym a) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(a, symbols);
    g_autofree GridAxis *axes = g_new0(GridAxis, symbols->len + 1);
    int64_t total = 1;
    for (guint i = 0; i < symbols->len; i++) {
        Range range = range_of(ranges, symbols->pdata[i]);
        Period period = period_of(a, symbols->pdata[i]);
        uint64_t span = MIN((uint64_t)range.max - (uint64_t)range.min, MAX_GRID) + 1;
        int64_t count =
            MIN((int64_t)span, period.step ? period.step * (period.degree + 1) : INT_MAX);
        axes[i] = (GridAxis){symbols->pdata[i], range.min, count};
        if ((total *= count) > MAX_GRID)
            return false;
    }
    for (int64_t index = 0; index < total; index++) {
        int64_t rest = index;
        for (guint i = 0; i < symbols->len; rest /= axes[i++].count)
            axes[i].at = rest % axes[i].count;
        Number value;
        if (!sym_evaluate(a, grid_point_of, axes, &value) || value.is_real || value.integer != 0)
            return false;
    }
    return true;
}

bool range_same(const Ranges *ranges, Sym a, Sym b) {
    if (!a || !b || a == b)
        return a && b;
    Sym equal = sym_eq(a, b);
    gpointer known;
    if (ranges && g_hash_table_lookup_extended(ranges->same, equal, NULL, &known))
        return known != NULL;
    bool same = range_alike(ranges, a, b) &&
                (range_always(ranges, equal) ||
                 is_zero_on_grid(ranges, range_simplify(ranges, sym_sub(a, b))));
    if (ranges)
        g_hash_table_insert(ranges->same, (gpointer)equal, GINT_TO_POINTER(same));
    return same;
}
