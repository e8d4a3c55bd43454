/* The table of ranges, and evaluation at points within them. */
#include "shape/range_internal.h"
#include "shape/sym_internal.h"

#include <inttypes.h>

/* Stand-ins for a missing example and a missing bound. */
enum { SIZE_ABOVE_ONE = 3, FAR = 100003, SAMPLE_POINTS = 24 };

Ranges *ranges_new(void) {
    Ranges *ranges = g_new0(Ranges, 1);
    ranges->by_key = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    ranges->decided = g_hash_table_new(NULL, NULL);
    ranges->simplified = g_hash_table_new(NULL, NULL);
    return ranges;
}

void ranges_free(Ranges *ranges) {
    g_hash_table_unref(ranges->by_key);
    g_hash_table_unref(ranges->decided);
    g_hash_table_unref(ranges->simplified);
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

bool range_same(const Ranges *ranges, Sym a, Sym b) {
    if (!a || !b || a == b)
        return a && b;
    return (sym_is_dynamic(a) || sym_is_dynamic(b)) && range_holds_at_samples(ranges, sym_eq(a, b));
}
