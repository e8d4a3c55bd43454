#include "analysis/uniform.h"

#include "ir/weights/tensor.h"
#include <string.h>

/* Exporters fold only small broadcasts, and weights should stay on disk. */
enum { MAX_ELEMENTS = 1 << 20 };

bool uniform_along(const Value *constant, int axis) {
    const Type *type = constant->type;
    uint64_t count;
    if (!tensor_check(type, constant->storage, &count, NULL) || count == 0 ||
        count > MAX_ELEMENTS || dtype_bits(type->dtype) < 8)
        return false;
    size_t copies = (size_t)type->sizes[axis]->number;
    if (copies == 1)
        return true;
    g_autoptr(GBytes) packed = tensor_pack(type, constant->storage, NULL);
    if (!packed)
        return false;
    size_t size, run = (size_t)sym_product(type->rank - axis - 1, type->sizes + axis + 1)->number *
                       (size_t)dtype_bits(type->dtype) / 8;
    const char *bytes = g_bytes_get_data(packed, &size);
    /* A block equals itself moved on by one slice exactly if all its slices are alike. */
    for (size_t block = 0; block < size; block += run * copies)
        if (memcmp(bytes + block, bytes + block + run, run * (copies - 1)) != 0)
            return false;
    return true;
}
