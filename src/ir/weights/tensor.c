#include "ir/weights/tensor.h"

#include "base/progress.h"
#include "ir/internal.h"
#include <string.h>

enum { SCAN_BYTES = 4 << 20, MIN_SLAB = 64, FEW_ELEMENTS = 4096 };

/* Where a tensor's elements are in its storage. All but `bits` count elements. */
typedef struct {
    Geometry geometry;
    uint64_t bits, count, offset, span;
    bool contiguous;
} Extent;

static uint64_t bytes_for(const Extent *extent, uint64_t elements) {
    return (elements * extent->bits + 7) / 8;
}

static bool as_count(Sym a, int64_t *count) {
    return sym_as_int(a, count) && *count >= 0;
}

static bool measure(const Type *type, Extent *extent) {
    Geometry *geometry = &extent->geometry;
    int64_t offset = 0, count = 1, last = 0;
    geometry->rank = type->rank;
    for (int dim = type->rank - 1; dim >= 0; dim--) {
        int64_t reach;
        geometry->strides[dim] = count;
        if (!as_count(type->sizes[dim], &geometry->sizes[dim]) ||
            (type_has_strides(type) && !as_count(type->strides[dim], &geometry->strides[dim])) ||
            __builtin_mul_overflow(count, geometry->sizes[dim], &count) ||
            __builtin_mul_overflow(geometry->sizes[dim] - 1, geometry->strides[dim], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return false;
    }
    if (type->offset && !as_count(type->offset, &offset))
        return false;
    extent->count = (uint64_t)count;
    extent->offset = count ? (uint64_t)offset : 0;
    extent->span = count ? (uint64_t)last + 1 : 0;
    extent->contiguous = layout_is_contiguous(geometry);
    /* Small enough that counting their bits cannot overflow. */
    return (extent->count | extent->offset | extent->span) >> 55 == 0;
}

static bool locate(const Type *type, const Storage *storage, Extent *extent, GError **error) {
    *extent = (Extent){.bits = (uint64_t)dtype_bits(type->dtype)};
    if (!storage)
        return fail(error, "it has no stored values");
    if (type->is_default)
        return fail(error, "its values are only a default, which callers may replace; the pass "
                           "freeze-defaults makes them constant");
    if (storage->unreadable)
        return fail(error, "its values cannot be read: %s", storage->unreadable);
    if (!type_is_static(type) || extent->bits == 0)
        return fail(error,
                    "its values cannot be read: its shape or its elements have no fixed size");
    if (!measure(type, extent) || bytes_for(extent, extent->offset + extent->span) > storage->size)
        return fail(error,
                    "its shape and strides reach outside its %" G_GUINT64_FORMAT " stored bytes",
                    storage->size);
    if (extent->bits < 8 && (!extent->contiguous || extent->offset != 0))
        return fail(error, "its elements are smaller than a byte, and not contiguous");
    return true;
}

bool tensor_check(const Type *type, const Storage *storage, uint64_t *count, GError **error) {
    Extent extent;
    if (!locate(type, storage, &extent, error))
        return false;
    if (count)
        *count = extent.count;
    return true;
}

static char *allocate(uint64_t size, GError **error) {
    char *bytes = size <= TENSOR_MAX_BYTES ? g_try_malloc(size + 1) : NULL;
    if (!bytes)
        fail(error, "its %" G_GUINT64_FORMAT " bytes do not fit in memory", size);
    return bytes ? prefer_huge_pages(bytes, size) : NULL;
}

/* Elements smaller than a byte start at bit `first * bits % 8` of the result. */
static char *read_run(const Extent *extent, const Storage *storage, uint64_t first, uint64_t count,
                      GError **error) {
    uint64_t start = (extent->offset + first) * extent->bits / 8;
    uint64_t size = bytes_for(extent, extent->offset + first + count) - start;
    g_autofree char *bytes = allocate(size, error);
    return bytes && storage_read(storage, start, size, bytes, error) ? g_steal_pointer(&bytes)
                                                                     : NULL;
}

/* The dim that is outermost in the storage. The tensor is not contiguous, so there is one. */
static int outermost_dim(const Geometry *geometry) {
    int outermost = -1;
    for (int dim = 0; dim < geometry->rank; dim++)
        if (geometry->sizes[dim] > 1 &&
            (outermost < 0 || geometry->strides[dim] > geometry->strides[outermost]))
            outermost = dim;
    return MAX(outermost, 0);
}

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

/* Copies strided elements into row-major order. `part` is a block of a tensor with the sizes
 * `whole`, and `to` is where its first element goes in that tensor. No size is 0, and `from` holds
 * every element that the strides reach. */
static void gather(const Geometry *part, const int64_t *whole, size_t element_size,
                   const void *from, void *to) {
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

/* Reads a slab of that dim at a time, so that the source is never in memory beside its copy. */
static char *repack(const Extent *extent, const Storage *storage, GError **error) {
    const int64_t *sizes = extent->geometry.sizes;
    int dim = outermost_dim(&extent->geometry);
    uint64_t width = extent->bits / 8, size = (uint64_t)sizes[dim],
             stride = (uint64_t)extent->geometry.strides[dim];
    uint64_t slice_span = extent->span - (size - 1) * stride, step = width;
    uint64_t slab = MIN(MAX(SCAN_BYTES / MAX(stride * width, 1), MIN_SLAB), size);
    for (int inner = dim + 1; inner < extent->geometry.rank; inner++)
        step *= (uint64_t)sizes[inner];
    g_autofree char *packed = allocate(bytes_for(extent, extent->count), error);
    g_autofree char *stored =
        packed ? allocate(((slab - 1) * stride + slice_span) * width, error) : NULL;
    Geometry part = extent->geometry;
    for (uint64_t first = 0; stored && first < size; first += slab) {
        uint64_t count = MIN(slab, size - first);
        part.sizes[dim] = (int64_t)count;
        if (!progress_report("Repacking", first, size, error) ||
            !storage_read(storage, (extent->offset + first * stride) * width,
                          ((count - 1) * stride + slice_span) * width, stored, error))
            return NULL;
        gather(&part, sizes, width, stored, packed + first * step);
    }
    return stored ? g_steal_pointer(&packed) : NULL;
}

static char *pack(const Extent *extent, const Storage *storage, GError **error) {
    return extent->contiguous ? read_run(extent, storage, 0, extent->span, error)
                              : repack(extent, storage, error);
}

GBytes *tensor_pack(const Type *type, const Storage *storage, GError **error) {
    Extent extent;
    char *packed = locate(type, storage, &extent, error) ? pack(&extent, storage, error) : NULL;
    return packed ? g_bytes_new_take(packed, bytes_for(&extent, extent.count)) : NULL;
}

static char *pick(const Extent *extent, const Storage *storage, uint64_t first, uint64_t count,
                  GError **error) {
    uint64_t width = extent->bits / 8;
    g_autofree char *picked = g_malloc(count * width + 1);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t place = extent->offset, rest = first + i;
        for (int dim = extent->geometry.rank - 1; dim >= 0; dim--) {
            place += rest % (uint64_t)extent->geometry.sizes[dim] *
                     (uint64_t)extent->geometry.strides[dim];
            rest /= (uint64_t)extent->geometry.sizes[dim];
        }
        if (!storage_read(storage, place * width, width, picked + i * width, error))
            return NULL;
    }
    return g_steal_pointer(&picked);
}

/* Packed elements, of which those asked for start at index `*skip`. */
static char *read_elements(const Type *type, const Storage *storage, uint64_t first, uint64_t count,
                           uint64_t *skip, GError **error) {
    Extent extent;
    if (!locate(type, storage, &extent, error))
        return NULL;
    if (first > extent.count || count > extent.count - first) {
        fail(error, "it has only %" G_GUINT64_FORMAT " elements", extent.count);
        return NULL;
    }
    *skip = extent.bits < 8 ? first % (8 / extent.bits) : 0;
    if (extent.contiguous)
        return read_run(&extent, storage, first, count, error);
    if (count <= FEW_ELEMENTS)
        return pick(&extent, storage, first, count, error);
    *skip = first;
    return pack(&extent, storage, error);
}

GBytes *tensor_pack_some(const Type *type, const Storage *storage, uint64_t first, uint64_t count,
                         GError **error) {
    uint64_t skip = 0, width = (uint64_t)dtype_bits(type->dtype) / 8;
    g_autofree char *bytes = read_elements(type, storage, first, count, &skip, error);
    return bytes ? g_bytes_new(bytes + skip * width, count * width) : NULL;
}

bool tensor_read_doubles(const Type *type, const Storage *storage, uint64_t first, uint64_t count,
                         double *out, GError **error) {
    uint64_t skip = 0;
    g_autofree char *bytes = read_elements(type, storage, first, count, &skip, error);
    for (uint64_t i = 0; bytes && i < count; i++)
        if (!dtype_decode(type->dtype, bytes, skip + i, &out[i]))
            return fail(error, "its %s elements are not real numbers", dtype_name(type->dtype));
    return bytes != NULL;
}

bool tensor_read_ints(const Type *type, const Storage *storage, uint64_t first, uint64_t count,
                      int64_t *out, GError **error) {
    uint64_t skip = 0;
    g_autofree char *bytes = read_elements(type, storage, first, count, &skip, error);
    for (uint64_t i = 0; bytes && i < count; i++)
        if (!dtype_decode_int(type->dtype, bytes, skip + i, &out[i]))
            return fail(error, "its %s elements are not integers", dtype_name(type->dtype));
    return bytes != NULL;
}

bool tensor_scan(const Type *type, const Storage *storage, TensorVisitor visit, void *data,
                 GError **error) {
    Extent extent;
    if (!locate(type, storage, &extent, error))
        return false;
    uint64_t run = extent.contiguous ? SCAN_BYTES * UINT64_C(8) / extent.bits : extent.count;
    for (uint64_t first = 0; first < extent.count; first += run) {
        uint64_t count = MIN(run, extent.count - first);
        if (!progress_report("Reading values", first, extent.count, error))
            return false;
        g_autofree char *bytes = extent.contiguous ? read_run(&extent, storage, first, count, error)
                                                   : pack(&extent, storage, error);
        if (!bytes)
            return false;
        visit(bytes, count, data);
    }
    return true;
}
