#include "ir/type_limits.h"

const char *type_why_impossible(const Type *type) {
    while (type->element)
        type = type->element;
    int64_t count = 1, size;
    for (int i = 0; i < type->rank; i++) {
        if (!sym_as_int(type->sizes[i], &size))
            continue;
        if (size < 0)
            return "a negative size";
        /* A size of 0 does not help: the strides would still overflow. */
        if (__builtin_mul_overflow(count, MAX(size, 1), &count))
            return "more elements than the limit of 2^63";
    }
    return NULL;
}
