#include "shape/layout.h"

#include <inttypes.h>
#include <string.h>

const char *layout_name(Layout layout) {
    static const char *const names[] = {NULL,        "contiguous", "channels_last",
                                        "broadcast", "permuted",   "strided"};
    return names[layout];
}

void order_contiguous(int rank, int *order) {
    for (int i = 0; i < rank; i++)
        order[i] = i;
}

bool order_channels_last(int rank, int *order) {
    if (rank != 4 && rank != 5)
        return false;
    for (int i = 0; i < rank; i++)
        order[i] = i == 0 ? 0 : i == rank - 1 ? 1 : i + 1;
    return true;
}

bool order_is_contiguous(int rank, const int *order) {
    for (int i = 0; i < rank; i++)
        if (order[i] != i)
            return false;
    return true;
}

bool order_is_channels_last(int rank, const int *order) {
    int wanted[MAX_RANK];
    return order_channels_last(rank, wanted) && memcmp(order, wanted, sizeof(int) * rank) == 0;
}

bool order_is_permutation(int rank, const int *order) {
    bool seen[MAX_RANK] = {false};
    for (int i = 0; i < rank; i++) {
        if (rank > MAX_RANK || order[i] < 0 || order[i] >= rank || seen[order[i]])
            return false;
        seen[order[i]] = true;
    }
    return true;
}

void order_append(GString *out, int rank, const int *order) {
    for (int i = 0; i < rank; i++)
        g_string_append_printf(out, i ? ",%d" : "%d", order[i]);
}

/* Stable, so that ties stay in index order. */
static void sort_by_stride(const Geometry *geometry, int *order) {
    for (int dim = 0; dim < geometry->rank; dim++) {
        int place = dim;
        for (; place > 0 && geometry->strides[order[place - 1]] < geometry->strides[dim]; place--)
            order[place] = order[place - 1];
        order[place] = dim;
    }
}

static bool is_dense_in(const Geometry *geometry, const int *order) {
    int64_t expected = 1;
    for (int i = geometry->rank - 1; i >= 0; i--) {
        int64_t size = geometry->sizes[order[i]];
        if (size != 1 && (geometry->strides[order[i]] != expected ||
                          __builtin_mul_overflow(expected, size, &expected)))
            return false;
    }
    return true;
}

bool layout_is_contiguous(const Geometry *geometry) {
    int order[MAX_RANK];
    for (int dim = 0; dim < geometry->rank; dim++)
        if (geometry->sizes[dim] == 0)
            return true;
    order_contiguous(geometry->rank, order);
    return is_dense_in(geometry, order);
}

bool layout_is_channels_last(const Geometry *geometry) {
    int order[MAX_RANK];
    return order_channels_last(geometry->rank, order) && is_dense_in(geometry, order);
}

bool layout_is_dense(const Geometry *geometry) {
    int order[MAX_RANK];
    sort_by_stride(geometry, order);
    return layout_is_contiguous(geometry) || is_dense_in(geometry, order);
}

Layout layout_classify(const Geometry *geometry) {
    if (layout_is_contiguous(geometry))
        return LAYOUT_CONTIGUOUS;
    if (layout_is_channels_last(geometry))
        return LAYOUT_CHANNELS_LAST;
    for (int dim = 0; dim < geometry->rank; dim++)
        if (geometry->strides[dim] == 0 && geometry->sizes[dim] > 1)
            return LAYOUT_BROADCAST;
    return layout_is_dense(geometry) ? LAYOUT_PERMUTED : LAYOUT_STRIDED;
}

static int find_zero_stride(const Geometry *geometry) {
    for (int dim = 0; dim < geometry->rank; dim++)
        if (geometry->strides[dim] == 0)
            return dim;
    return -1;
}

bool layout_dim_order(const Geometry *geometry, int *order) {
    sort_by_stride(geometry, order);
    return find_zero_stride(geometry) < 0;
}

bool layout_recorded_order(const Geometry *geometry, Ties ties, int *order) {
    int last[MAX_RANK];
    int64_t strides[MAX_RANK];
    if (!layout_dim_order(geometry, order))
        return false;
    if (ties == TIES_TO_CHANNELS_LAST && !order_is_contiguous(geometry->rank, order) &&
        order_channels_last(geometry->rank, last) &&
        layout_regenerate(geometry->rank, geometry->sizes, last, strides) &&
        memcmp(strides, geometry->strides, sizeof *strides * (size_t)geometry->rank) == 0)
        order_channels_last(geometry->rank, order);
    return true;
}

bool layout_regenerate(int rank, const int64_t *sizes, const int *order, int64_t *strides) {
    int64_t stride = 1;
    for (int i = rank - 1; i >= 0; i--) {
        strides[order[i]] = stride;
        if (i > 0 && __builtin_mul_overflow(stride, MAX(sizes[order[i]], 1), &stride))
            return false;
    }
    return true;
}

char *layout_why_invalid(const Geometry *geometry) {
    int order[MAX_RANK];
    int64_t regenerated[MAX_RANK];
    if (!layout_dim_order(geometry, order))
        return g_strdup_printf("dim %d has stride 0, which leaves no dim order",
                               find_zero_stride(geometry));
    if (!layout_regenerate(geometry->rank, geometry->sizes, order, regenerated))
        return g_strdup("its strides do not fit in 64 bits");
    for (int dim = 0; dim < geometry->rank; dim++)
        if (geometry->strides[dim] != regenerated[dim] && geometry->sizes[dim] != 1)
            return g_strdup_printf("dim %d has stride %" PRId64 ", but its dim order gives %" PRId64
                                   ", and its size is %" PRId64 ", not 1",
                                   dim, geometry->strides[dim], regenerated[dim],
                                   geometry->sizes[dim]);
    return NULL;
}

int layout_parse_dims(const char *text, int64_t *dims) {
    static const char prefix[] = "torch.Size";
    g_autofree char *list =
        g_strdup(g_str_has_prefix(text, prefix) ? text + sizeof prefix - 1 : text);
    g_strstrip(g_strdelimit(list, "()[]\t\r\n", ' '));
    g_auto(GStrv) items = g_strsplit_set(list, strpbrk(list, ",xX") ? ",xX" : " ", -1);
    int count = 0;
    for (char **item = items; *item; item++) {
        /* Python ends a tuple of one with a comma. */
        if (!*g_strstrip(*item) && !item[1] && count > 0)
            break;
        if (count == MAX_RANK ||
            !g_ascii_string_to_signed(*item, 10, 0, INT64_MAX, &dims[count++], NULL))
            return -1;
    }
    return count;
}

void layout_append_dims(GString *out, int count, const int64_t *dims) {
    for (int i = 0; i < count; i++)
        g_string_append_printf(out, "%s%" G_GINT64_FORMAT, i ? "," : "", dims[i]);
}
