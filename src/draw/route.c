#include "draw/route.h"

/* How far a lane moves to run straight on. */
enum { MAX_LANE_SHIFT = 6 };

typedef struct {
    const Berth *source;
    Berth *target;
    int x;
} Entry;

/* Where a net runs sideways between two ranks. */
typedef struct {
    const Berth *source;
    int left, right, track;
} Span;

static Berth *berth_in(const Sketch *sketch, const GArray *indices, guint index) {
    return sketch_berth(sketch, g_array_index(indices, guint, index));
}

static int right_of(const Berth *berth) {
    return berth->x + berth->width;
}

static int rank_width(const GPtrArray *rank) {
    int width = -1;
    for (guint i = 0; i < rank->len; i++)
        width += ((const Berth *)rank->pdata[i])->width + 1;
    return width;
}

/* Graphviz spreads ranks out to keep edges straight. Drawing them together keeps what is in line in
 * line, and spares the user panning. */
static void squeeze(const Sketch *sketch) {
    int left = G_MAXINT, right = G_MININT, limit = sketch->style.width - 1;
    for (guint i = 0; i < sketch->berths->len; i++) {
        left = MIN(left, sketch_berth(sketch, i)->x);
        right = MAX(right, right_of(sketch_berth(sketch, i)));
    }
    for (guint i = 0; i < sketch->ranks->len; i++)
        limit = MAX(limit, rank_width(sketch->ranks->pdata[i]));
    for (guint i = 0; i < sketch->ranks->len; i++) {
        const GPtrArray *rank = sketch->ranks->pdata[i];
        int edge = limit;
        for (guint j = rank->len; j-- > 0;) {
            Berth *berth = rank->pdata[j];
            int middle = berth->x + berth->width / 2 - left;
            if (right - left > limit)
                middle = middle * limit / (right - left);
            berth->x = MIN(middle - berth->width / 2, edge - berth->width);
            edge = berth->x - 1;
        }
    }
}

/* Whether a net other than `own` leaves the rank above in this column. */
static bool is_taken(const GPtrArray *above, const Berth *own, int x) {
    for (guint i = 0; above && i < above->len; i++) {
        const Berth *berth = above->pdata[i];
        if (berth != own && berth->targets->len > 0 && berth->exit == x)
            return true;
    }
    return false;
}

static void place_rank(const Sketch *sketch, const GPtrArray *rank, const GPtrArray *above) {
    int free_from = 0;
    for (guint i = 0; i < rank->len; i++) {
        Berth *berth = rank->pdata[i];
        berth->x = MAX(berth->x, free_from);
        if (!berth->runs) {
            const Berth *source = berth_in(sketch, berth->sources, 0);
            int room = i + 1 < rank->len ? ((const Berth *)rank->pdata[i + 1])->x - 2 : G_MAXINT;
            if (source->exit >= free_from && source->exit <= MAX(room, berth->x) &&
                (!source->runs || ABS(source->exit - berth->x) <= MAX_LANE_SHIFT))
                berth->x = source->exit;
            while (is_taken(above, source, berth->x))
                berth->x++;
        }
        free_from = right_of(berth) + 1;
    }
}

/* The middle, or the nearest column from which an only edge runs straight down. */
static int choose_exit(const Sketch *sketch, const Berth *berth) {
    if (!berth->runs)
        return berth->x;
    int low = berth->x + 2;
    int high = right_of(berth) - 3 -
               sketch_badge_width(scene_box(sketch->scene, berth->net)->hidden_below);
    int middle = MIN(berth->x + berth->width / 2, high);
    if (berth->targets->len != 1)
        return middle;
    const Berth *target = berth_in(sketch, berth->targets, 0);
    int badge = sketch_badge_width(scene_box(sketch->scene, target->net)->hidden_above);
    int from = MAX(low, target->runs ? target->x + 2 : target->x);
    int to = MIN(high, target->runs ? right_of(target) - 3 - badge : target->x);
    return from <= to ? CLAMP(middle, from, to) : middle;
}

static int compare_exits(const void *a, const void *b, void *sketch) {
    return sketch_berth(sketch, *(const guint *)a)->exit -
           sketch_berth(sketch, *(const guint *)b)->exit;
}

/* Exits are two columns apart at least, so of two columns side by side one is free. */
static void choose_entries(Sketch *sketch, Berth *berth, const GPtrArray *above, GArray *entries) {
    g_array_sort_with_data(berth->sources, compare_exits, sketch);
    int low = berth->x + 2;
    int high = right_of(berth) - 3 -
               sketch_badge_width(scene_box(sketch->scene, berth->net)->hidden_above);
    for (guint i = 0; i < berth->sources->len; i++) {
        const Berth *source = berth_in(sketch, berth->sources, i);
        int last = high - 3 * (int)(berth->sources->len - 1 - i);
        int x = berth->x;
        if (berth->runs && berth->sources->len == 1 && (source->exit < low || source->exit > last))
            x = MIN(berth->x + berth->width / 2, last - 1);
        else if (berth->runs)
            x = MAX(low, source->exit <= last ? source->exit : last - 1);
        while (berth->runs && is_taken(above, source, x))
            x++;
        Entry entry = {source, berth, x};
        g_array_append_val(entries, entry);
        low = x + 2;
    }
}

/* Nets that head the same way nest without crossing if the foremost turns first. */
static int compare_spans(const void *a, const void *b) {
    const Span *x = a, *y = b;
    bool x_right = x->right - x->source->exit > x->source->exit - x->left;
    bool y_right = y->right - y->source->exit > y->source->exit - y->left;
    if (x_right != y_right)
        return x_right - y_right;
    return x_right ? y->source->exit - x->source->exit : x->source->exit - y->source->exit;
}

static GArray *assign_tracks(const GPtrArray *above, const GArray *entries, int *n_tracks) {
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(Span));
    for (guint i = 0; i < above->len; i++) {
        const Berth *source = above->pdata[i];
        Span span = {source, source->exit, source->exit, 0};
        for (guint j = 0; j < entries->len; j++) {
            const Entry *entry = &g_array_index(entries, Entry, j);
            if (entry->source == source) {
                span.left = MIN(span.left, entry->x);
                span.right = MAX(span.right, entry->x);
            }
        }
        if (source->targets->len > 0)
            g_array_append_val(spans, span);
    }
    g_array_sort(spans, compare_spans);
    *n_tracks = 0;
    for (guint i = 0; i < spans->len; i++) {
        Span *span = &g_array_index(spans, Span, i);
        if (span->left == span->right)
            continue;
        for (guint j = 0; j < i; j++) {
            const Span *other = &g_array_index(spans, Span, j);
            if (other->left < other->right && other->left <= span->right + 1 &&
                span->left <= other->right + 1)
                span->track = MAX(span->track, other->track + 1);
        }
        *n_tracks = MAX(*n_tracks, span->track + 1);
    }
    return spans;
}

static void add_wire(GArray *wires, Wire wire) {
    g_array_append_val(wires, wire);
}

static void add_wires(GArray *wires, const Span *span, const GArray *entries, int first_track,
                      int below) {
    const Berth *source = span->source;
    int start = source->runs ? source->y + source->height - 1 : source->y;
    int turn = span->left == span->right ? start : first_track + span->track;
    if (span->left < span->right) {
        add_wire(wires, (Wire){source->net, source->exit, start, turn - start + 1, true});
        add_wire(wires, (Wire){source->net, span->left, turn, span->right - span->left + 1});
    }
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->source == source)
            add_wire(wires, (Wire){source->net, entry->x, turn, below - turn + 1, true,
                                   entry->target->runs != NULL});
    }
}

/* Routes the edges into a rank from row `y` on. Returns the row where the rank starts. */
static int route_channel(Sketch *sketch, const GPtrArray *rank, const GPtrArray *above, int y,
                         GArray *wires) {
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (guint i = 0; i < rank->len; i++)
        choose_entries(sketch, rank->pdata[i], above, entries);
    int n_tracks;
    g_autoptr(GArray) spans = assign_tracks(above, entries, &n_tracks);
    int below = y + MAX(n_tracks, sketch->style.compact ? 0 : 1);
    for (guint i = 0; i < spans->len; i++)
        add_wires(wires, &g_array_index(spans, Span, i), entries, y, below);
    return below;
}

GArray *route_sketch(Sketch *sketch, int *width, int *height) {
    GArray *wires = g_array_new(FALSE, FALSE, sizeof(Wire));
    squeeze(sketch);
    *width = *height = 0;
    for (guint i = 0; i < sketch->ranks->len; i++) {
        const GPtrArray *rank = sketch->ranks->pdata[i];
        const GPtrArray *above = i ? sketch->ranks->pdata[i - 1] : NULL;
        place_rank(sketch, rank, above);
        int top = above ? route_channel(sketch, rank, above, *height, wires) : 0;
        for (guint j = 0; j < rank->len; j++) {
            Berth *berth = rank->pdata[j];
            berth->y = top;
            berth->exit = choose_exit(sketch, berth);
            *width = MAX(*width, right_of(berth));
            *height = MAX(*height, top + MAX(berth->height, 1));
        }
    }
    return wires;
}
