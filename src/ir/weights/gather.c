#include "ir/weights/gather.h"

#include <string.h>

/* A tile of a transpose stays in the first-level cache. */
enum { TILE = 32 };

/* A dim, with its steps in bytes. */
typedef struct {
    size_t size, from, to;
} Axis;

/* Inlined once for each common element size, which turns the memcpy into one move. */
static inline __attribute__((always_inline)) void copy_tiles(Axis rows, Axis columns, size_t width,
                                                             const char *from, char *to) {
    for (size_t row_start = 0; row_start < rows.size; row_start += TILE) {
        size_t row_end = MIN(row_start + TILE, rows.size);
        for (size_t start = 0; start < columns.size; start += TILE) {
            size_t end = MIN(start + TILE, columns.size);
            for (size_t row = row_start; row < row_end; row++)
                for (size_t column = start; column < end; column++)
                    memcpy(to + row * rows.to + column * width,
                           from + row * rows.from + column * columns.from, width);
        }
    }
}

static void copy_plane(Axis rows, Axis columns, const char *from, char *to) {
    size_t width = columns.to;
    if (columns.from == width)
        for (size_t row = 0; row < rows.size; row++)
            memcpy(to + row * rows.to, from + row * rows.from, columns.size * width);
    else if (width == 4)
        copy_tiles(rows, columns, 4, from, to);
    else if (width == 2)
        copy_tiles(rows, columns, 2, from, to);
    else if (width == 1)
        copy_tiles(rows, columns, 1, from, to);
    else
        copy_tiles(rows, columns, width, from, to);
}

/* Innermost first. */
static void copy_axes(const Axis *axes, int count, const char *from, char *to) {
    if (count == 2) {
        copy_plane(axes[1], axes[0], from, to);
        return;
    }
    const Axis *outer = &axes[count - 1];
    for (size_t i = 0; i < outer->size; i++)
        copy_axes(axes, count - 1, from + i * outer->from, to + i * outer->to);
}

void gather(const Geometry *part, const int64_t *whole, size_t element_size, const void *from,
            void *to) {
    Axis axes[MAX_RANK] = {{1, 0, element_size}, {1}};
    int count = 0;
    size_t step = element_size;
    for (int dim = part->rank - 1; dim >= 0; dim--) {
        size_t size = (size_t)part->sizes[dim];
        if (whole[dim] > 1)
            axes[count++] = (Axis){size, (size_t)part->strides[dim] * element_size, step};
        step *= (size_t)whole[dim];
    }
    /* The plane pairs the innermost dim of the result with the innermost other dim of the source.
     */
    for (int i = 2; i < count; i++) {
        if (axes[i].from < axes[1].from) {
            Axis inner = axes[i];
            axes[i] = axes[1];
            axes[1] = inner;
        }
    }
    copy_axes(axes, MAX(count, 2), from, to);
}
