#include "analysis/diff/diff_values.h"

#include "base/progress.h"
#include "ir/weights/tensor.h"
#include <math.h>

enum { CHUNK_BYTES = 1 << 20 };

static void compare_elements(Dtype dtype, const uint8_t *a, const uint8_t *b, uint64_t count,
                             ValueDiff *result) {
    uint64_t bits = (uint64_t)dtype_bits(dtype), size = bits / 8;
    if (count == 0 || memcmp(a, b, (count * bits + 7) / 8) == 0)
        return;
    for (uint64_t i = 0; i < count; i++) {
        if (size > 0 && memcmp(a + i * size, b + i * size, size) == 0)
            continue;
        double x = NAN, y = NAN;
        bool real = dtype_decode(dtype, a, i, &x) && dtype_decode(dtype, b, i, &y);
        /* Large integers that differ may round to one double. */
        bool rounded = size == 8 && dtype_category(dtype) == CATEGORY_INT;
        if (real && !rounded && (x == y || (isnan(x) && isnan(y))))
            continue;
        result->n_different++;
        if (!isnan(result->largest) && !(fabs(x - y) <= result->largest))
            result->largest = fabs(x - y);
    }
}

/* Where the elements start, if they lie without gaps in the same order on both sides. */
static bool lie_alike(const Type *const *types, uint64_t *starts) {
    Geometry geometries[SIDE_COUNT];
    if (dtype_bits(types[0]->dtype) % 8 != 0)
        return false;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Type *type = types[side];
        int64_t offset = 0;
        sym_as_int(type->offset, &offset);
        starts[side] = (uint64_t)offset * (uint64_t)(dtype_bits(type->dtype) / 8);
        if (!type_has_strides(type))
            type = type_with_order(type, NULL, NULL);
        if (!type_geometry(type, NULL, &geometries[side]) || !layout_is_dense(&geometries[side]))
            return false;
    }
    for (int i = 0; i < geometries[0].rank; i++)
        if (geometries[0].sizes[i] > 1 && geometries[0].strides[i] != geometries[1].strides[i])
            return false;
    return true;
}

static bool compare_in_place(Dtype dtype, const Storage *const *storages, const uint64_t *starts,
                             ValueDiff *result, GError **error) {
    uint64_t size = (uint64_t)dtype_bits(dtype) / 8, total = result->count * size;
    g_autofree uint8_t *a = g_malloc(MIN(total, CHUNK_BYTES));
    g_autofree uint8_t *b = g_malloc(MIN(total, CHUNK_BYTES));
    for (uint64_t done = 0; done < total; done += CHUNK_BYTES) {
        uint64_t length = MIN(total - done, CHUNK_BYTES);
        if (!progress_report("Comparing weights", done, total, error) ||
            !storage_read(storages[0], starts[0] + done, length, a, error) ||
            !storage_read(storages[1], starts[1] + done, length, b, error))
            return false;
        compare_elements(dtype, a, b, length / size, result);
    }
    return true;
}

bool diff_values(const Type *const *types, const Storage *const *storages, ValueDiff *result,
                 GError **error) {
    *result = (ValueDiff){0};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_autoptr(GError) why = NULL;
        if (storages[side] && storages[side]->unreadable)
            return decline(error, "%s", storages[side]->unreadable);
        if (!tensor_check(types[side], storages[side], &result->count, &why))
            return decline(error, "%s", why->message);
    }
    if (dtype_bits(types[0]->dtype) == 0)
        return decline(error, "its elements have no fixed size");
    uint64_t starts[SIDE_COUNT];
    if (lie_alike(types, starts))
        return compare_in_place(types[0]->dtype, storages, starts, result, error);

    g_autoptr(GBytes) a = tensor_pack(types[0], storages[0], error);
    g_autoptr(GBytes) b = a ? tensor_pack(types[1], storages[1], error) : NULL;
    if (!b)
        return false;
    compare_elements(types[0]->dtype, g_bytes_get_data(a, NULL), g_bytes_get_data(b, NULL),
                     result->count, result);
    return true;
}

bool diff_bytes(const Storage *const *storages, bool *same, GError **error) {
    *same = storages[0]->size == storages[1]->size;
    ValueDiff result = {*same ? storages[0]->size : 0};
    bool read = compare_in_place(DTYPE_UINT8, storages, (uint64_t[]){0, 0}, &result, error);
    *same = *same && result.n_different == 0;
    return read;
}
