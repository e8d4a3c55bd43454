#include "draw/sketch.h"

#include "draw/wrap.h"
#include <gvc.h>

enum {
    MIN_TEXT_WIDTH = 13,
    MAX_TEXT_WIDTH = 45,
    POINTS_PER_CELL = 9,
    DEADLINE_MS = 10000,
};

Berth *sketch_berth(const Sketch *sketch, guint index) {
    return &g_array_index(sketch->berths, Berth, index);
}

int sketch_badge_width(guint hidden) {
    char digits[16];
    return hidden ? 2 + g_snprintf(digits, sizeof digits, "%u", hidden) : 0;
}

static guint add_berth(Sketch *sketch, guint net, int rank) {
    Berth berth = {.net = net,
                   .rank = rank,
                   .width = 1,
                   .sources = g_array_new(FALSE, FALSE, sizeof(guint)),
                   .targets = g_array_new(FALSE, FALSE, sizeof(guint))};
    g_array_append_val(sketch->berths, berth);
    return sketch->berths->len - 1;
}

static void connect(Sketch *sketch, guint from, guint to) {
    g_array_append_val(sketch_berth(sketch, from)->targets, to);
    g_array_append_val(sketch_berth(sketch, to)->sources, from);
}

static Berth *target_of(const Sketch *sketch, const Berth *berth, guint index) {
    return sketch_berth(sketch, g_array_index(berth->targets, guint, index));
}

/* Each box goes below its sources, and then as far down as shortens its edges. For this, the berths
 * are joined as the scene's boxes are. */
static void rank_boxes(Sketch *sketch) {
    guint count = sketch->berths->len;
    g_autofree guint *waiting = g_new(guint, count + 1);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        if ((waiting[i] = sketch_berth(sketch, i)->sources->len) == 0)
            g_ptr_array_add(sorted, sketch_berth(sketch, i));
    for (guint i = 0; i < sorted->len; i++) {
        const Berth *berth = sorted->pdata[i];
        for (guint j = 0; j < berth->targets->len; j++) {
            Berth *target = target_of(sketch, berth, j);
            target->rank = MAX(target->rank, berth->rank + 1);
            if (--waiting[target->net] == 0)
                g_ptr_array_add(sorted, target);
        }
    }
    for (guint i = sorted->len; i-- > 0;) {
        Berth *berth = sorted->pdata[i];
        int lowest = G_MAXINT;
        for (guint j = 0; j < berth->targets->len; j++)
            lowest = MIN(lowest, target_of(sketch, berth, j)->rank - 1);
        if (berth->targets->len > 0 && berth->sources->len <= 1)
            berth->rank = lowest;
    }
}

/* The boxes to move down are those that add the fewest lanes by it. */
static int compare_readiness_to_sink(const void *a, const void *b) {
    const Berth *x = *(Berth *const *)a, *y = *(Berth *const *)b;
    return ((int)y->targets->len - (int)y->sources->len) -
           ((int)x->targets->len - (int)x->sources->len);
}

/* A rank that is a little too wide for the screen becomes two. Panning sideways loses more. */
static void split_wide_ranks(Sketch *sketch) {
    guint room = (guint)MAX(2, (sketch->style.width + 1) / (MIN_TEXT_WIDTH + 5));
    g_autoptr(GPtrArray) row = g_ptr_array_new();
    for (int rank = 0; rank == 0 || row->len > 0; rank++) {
        g_ptr_array_set_size(row, 0);
        for (guint i = 0; i < sketch->berths->len; i++)
            if (sketch_berth(sketch, i)->rank == rank)
                g_ptr_array_add(row, sketch_berth(sketch, i));
        if (row->len <= room || row->len > 2 * room)
            continue;
        for (guint i = 0; i < sketch->berths->len; i++)
            sketch_berth(sketch, i)->rank += sketch_berth(sketch, i)->rank > rank;
        g_ptr_array_sort(row, compare_readiness_to_sink);
        for (guint i = 0; i < row->len - room; i++)
            ((Berth *)row->pdata[i])->rank++;
    }
}

static void join_through_lanes(Sketch *sketch) {
    guint n_boxes = sketch->berths->len;
    for (guint i = 0; i < n_boxes; i++)
        g_array_set_size(sketch_berth(sketch, i)->sources, 0);
    for (guint box = 0; box < n_boxes; box++) {
        g_autoptr(GArray) targets = sketch_berth(sketch, box)->targets;
        sketch_berth(sketch, box)->targets = g_array_new(FALSE, FALSE, sizeof(guint));
        g_autoptr(GArray) trunk = g_array_new(FALSE, FALSE, sizeof(guint));
        g_array_append_val(trunk, box);
        int top = sketch_berth(sketch, box)->rank;
        for (guint i = 0; i < targets->len; i++) {
            guint target = g_array_index(targets, guint, i);
            guint length = (guint)(sketch_berth(sketch, target)->rank - top);
            while (trunk->len < length) {
                guint lane = add_berth(sketch, box, top + (int)trunk->len);
                connect(sketch, g_array_index(trunk, guint, trunk->len - 1), lane);
                g_array_append_val(trunk, lane);
            }
            connect(sketch, g_array_index(trunk, guint, length - 1), target);
        }
    }
}

static void size_box(const Sketch *sketch, Berth *berth, int limit) {
    const Box *box = scene_box(sketch->scene, berth->net);
    g_clear_pointer(&berth->runs, g_array_unref);

    /* route.c needs three columns for each edge that comes in. */
    int entries = 3 * (int)berth->sources->len - 1 + sketch_badge_width(box->hidden_above);
    berth->runs = wrap_box(box, sketch->style, MAX(limit, entries), &berth->width, &berth->height);
    berth->width = MAX(MAX(berth->width, entries), 1 + sketch_badge_width(box->hidden_below)) + 4;
    berth->height += 2;
}

/* Narrows the boxes of a rank until they fit side by side. */
static void size_rank(const Sketch *sketch, const GPtrArray *rank) {
    for (int limit = MAX_TEXT_WIDTH; limit >= MIN_TEXT_WIDTH; limit -= 2) {
        int total = -1;
        for (guint i = 0; i < rank->len; i++) {
            Berth *berth = rank->pdata[i];
            if (berth == sketch_berth(sketch, berth->net))
                size_box(sketch, berth, limit);
            total += berth->runs ? berth->width + 1 : 3;
        }
        if (total <= sketch->style.width)
            return;
    }
}

Sketch *sketch_new(const Scene *scene, GridStyle style) {
    Sketch *sketch = g_new(Sketch, 1);
    *sketch = (Sketch){scene, style, g_array_new(FALSE, FALSE, sizeof(Berth)),
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    for (guint i = 0; i < scene->boxes->len; i++)
        add_berth(sketch, i, 0);
    for (guint i = 0; i < scene->edges->len; i++)
        connect(sketch, scene_edge(scene, i)->from, scene_edge(scene, i)->to);
    rank_boxes(sketch);
    split_wide_ranks(sketch);
    join_through_lanes(sketch);
    for (guint i = 0; i < sketch->berths->len; i++) {
        Berth *berth = sketch_berth(sketch, i);
        while (sketch->ranks->len <= (guint)berth->rank)
            g_ptr_array_add(sketch->ranks, g_ptr_array_new());
        g_ptr_array_add(sketch->ranks->pdata[berth->rank], berth);
    }
    for (guint i = 0; i < sketch->ranks->len; i++)
        size_rank(sketch, sketch->ranks->pdata[i]);
    return sketch;
}

void sketch_free(Sketch *sketch) {
    if (!sketch)
        return;
    for (guint i = 0; i < sketch->berths->len; i++) {
        Berth *berth = sketch_berth(sketch, i);
        g_clear_pointer(&berth->runs, g_array_unref);
        g_array_unref(berth->sources);
        g_array_unref(berth->targets);
    }
    g_array_unref(sketch->berths);
    g_ptr_array_unref(sketch->ranks);
    g_free(sketch);
}

CellSize sketch_size(const Sketch *sketch) {
    CellSize size = {0, 0};
    for (guint i = 0; i < sketch->ranks->len; i++) {
        const GPtrArray *rank = sketch->ranks->pdata[i];
        int width = -1, height = 0;
        for (guint j = 0; j < rank->len; j++) {
            const Berth *berth = rank->pdata[j];
            width += berth->width + 1;
            height = MAX(height, berth->height);
        }
        size.columns = MAX(size.columns, width);
        size.rows += height + (i > 0 && (rank->len > 1 || !sketch->style.compact));
    }
    return size;
}

static Agraph_t *graph_of_sizes(const Sketch *sketch, Agnode_t **nodes) {
    Agraph_t *graph = agopen("sizes", Agdirected, NULL);
    agattr(graph, AGRAPH, "splines", "none");
    agattr(graph, AGRAPH, "nodesep", "0.25");
    agattr(graph, AGNODE, "shape", "box");
    agattr(graph, AGNODE, "fixedsize", "true");
    agattr(graph, AGNODE, "label", "");
    Agsym_t *width = agattr(graph, AGNODE, "width", "1");
    Agsym_t *weight = agattr(graph, AGEDGE, "weight", "2");
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (guint i = 0; i < sketch->berths->len; i++) {
        g_snprintf(text, sizeof text, "n%u", i);
        nodes[i] = agnode(graph, text, 1);
        double inches = sketch_berth(sketch, i)->width * POINTS_PER_CELL / 72.0;
        agxset(nodes[i], width, g_ascii_dtostr(text, sizeof text, inches));
    }
    for (guint i = 0; i < sketch->berths->len; i++) {
        const Berth *berth = sketch_berth(sketch, i);
        for (guint j = 0; j < berth->targets->len; j++) {
            guint target = g_array_index(berth->targets, guint, j);
            int n_lanes = !berth->runs + !sketch_berth(sketch, target)->runs;
            Agedge_t *edge = agedge(graph, nodes[i], nodes[target], NULL, 1);
            /* Lanes run straight, and pull less on boxes than boxes do. */
            if (n_lanes)
                agxset(edge, weight, n_lanes == 2 ? "16" : "1");
        }
    }
    return graph;
}

/* Writes the column of each berth's middle. The process ends next, which frees the graph. */
static bool lay_out(const void *data, FILE *out) {
    const Sketch *sketch = data;
    GVC_t *context = gvContext();
    g_autofree Agnode_t **nodes = g_new(Agnode_t *, sketch->berths->len + 1);
    if (gvLayout(context, graph_of_sizes(sketch, nodes), "dot") != 0)
        return false;
    for (guint i = 0; i < sketch->berths->len; i++) {
        int middle = (int)(ND_coord(nodes[i]).x / POINTS_PER_CELL);
        if (fwrite(&middle, sizeof middle, 1, out) != 1)
            return false;
    }
    return true;
}

Job *sketch_start_layout(const Sketch *sketch, GError **error) {
    return job_start(lay_out, sketch, DEADLINE_MS, error);
}

static int compare_columns(const void *a, const void *b) {
    return (*(Berth *const *)a)->x - (*(Berth *const *)b)->x;
}

bool sketch_finish_layout(Sketch *sketch, Job *job, GError **error) {
    g_autoptr(GBytes) result = job_finish(job, error);
    if (!result)
        return false;
    if (g_bytes_get_size(result) != sizeof(int) * sketch->berths->len)
        return fail(error, "Graphviz left this drawing unfinished: draw a smaller part");
    const int *middles = g_bytes_get_data(result, NULL);
    for (guint i = 0; i < sketch->berths->len; i++)
        sketch_berth(sketch, i)->x = middles[i] - sketch_berth(sketch, i)->width / 2;
    for (guint i = 0; i < sketch->ranks->len; i++)
        g_ptr_array_sort(sketch->ranks->pdata[i], compare_columns);
    return true;
}

static const char *title_of(const Sketch *sketch, guint box) {
    return g_array_index(scene_box(sketch->scene, box)->parts, Part, 0).text;
}

/* Above 0 if more of the boxes that both have stand in the same order than the other way round. */
static int agreement(const Sketch *sketch, const Sketch *other) {
    g_autoptr(GHashTable) twins = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < other->scene->boxes->len; i++)
        g_hash_table_insert(twins, (void *)title_of(other, i), sketch_berth(other, i));
    int sum = 0;
    for (guint i = 0; i < sketch->scene->boxes->len; i++)
        for (guint j = 0; j < i; j++) {
            const Berth *a = sketch_berth(sketch, i), *b = sketch_berth(sketch, j);
            const Berth *twin_a = g_hash_table_lookup(twins, title_of(sketch, i));
            const Berth *twin_b = g_hash_table_lookup(twins, title_of(sketch, j));
            if (twin_a && twin_b && twin_a != twin_b && a->rank == b->rank &&
                twin_a->rank == twin_b->rank)
                sum += (a->x < b->x) == (twin_a->x < twin_b->x) ? 1 : -1;
        }
    return sum;
}

void sketch_align(Sketch *sketch, const Sketch *other) {
    if (agreement(sketch, other) >= 0)
        return;
    for (guint i = 0; i < sketch->berths->len; i++)
        sketch_berth(sketch, i)->x = -sketch_berth(sketch, i)->x - sketch_berth(sketch, i)->width;
    for (guint i = 0; i < sketch->ranks->len; i++)
        g_ptr_array_sort(sketch->ranks->pdata[i], compare_columns);
}
