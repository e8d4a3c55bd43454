#include "format/pte/reader.h"
#include "ir/type_limits.h"

Dtype pte_dtype(int64_t code) {
    static const Dtype dtypes[] = {
        [0] = DTYPE_UINT8,
        [1] = DTYPE_INT8,
        [2] = DTYPE_INT16,
        [3] = DTYPE_INT32,
        [4] = DTYPE_INT64,
        [5] = DTYPE_FLOAT16,
        [6] = DTYPE_FLOAT32,
        [7] = DTYPE_FLOAT64,
        [8] = DTYPE_COMPLEX32,
        [9] = DTYPE_COMPLEX64,
        [10] = DTYPE_COMPLEX128,
        [11] = DTYPE_BOOL,
        [12] = DTYPE_QINT8,
        [13] = DTYPE_QUINT8,
        [14] = DTYPE_QINT32,
        [15] = DTYPE_BFLOAT16,
        [16] = DTYPE_QUINT4X2,
        [17] = DTYPE_QUINT2X4,
        [22] = DTYPE_BITS16,
        [23] = DTYPE_FLOAT8_E5M2,
        [24] = DTYPE_FLOAT8_E4M3FN,
        [25] = DTYPE_FLOAT8_E5M2FNUZ,
        [26] = DTYPE_FLOAT8_E4M3FNUZ,
        [27] = DTYPE_UINT16,
        [28] = DTYPE_UINT32,
        [29] = DTYPE_UINT64,
    };

    return code >= 0 && code < (int64_t)G_N_ELEMENTS(dtypes) ? dtypes[code] : DTYPE_UNKNOWN;
}

int64_t pte_dtype_code(Dtype dtype) {
    for (int64_t code = 0; dtype != DTYPE_UNKNOWN && code <= G_MAXINT8; code++)
        if (pte_dtype(code) == dtype)
            return code;
    return -1;
}

const char *pte_memory_format(int64_t code) {
    static const char *const formats[] = {"contiguous_format", "preserve_format", "channels_last",
                                          "channels_last_3d"};

    return (uint64_t)code < G_N_ELEMENTS(formats) ? formats[code] : NULL;
}

const Type *pte_tensor_type(int64_t dtype, FlatVector sizes, FlatVector order) {
    Type draft = {.kind = TYPE_TENSOR, .dtype = pte_dtype(dtype), .rank = (int)sizes.count};
    int64_t numbers[MAX_RANK], strides[MAX_RANK];

    if (sizes.count > MAX_RANK) {
        flat_fault(sizes.flat, "a tensor has %u dims, and ExecuTorch allows %d", sizes.count,
                   MAX_RANK);
        return type_unknown();
    }
    for (int i = 0; i < draft.rank; i++) {
        numbers[i] = flat_int_item(sizes, (uint64_t)i);
        draft.sizes[i] = sym_int(numbers[i]);
        draft.order[i] = (int)flat_uint_item(order, (uint64_t)i);
    }
    if (type_why_impossible(&draft))
        flat_fault(sizes.flat, "a tensor has %s", type_why_impossible(&draft));
    if (!flat_check(sizes.flat, NULL))
        return type_unknown();
    if (order.count != sizes.count || !order_is_permutation(draft.rank, draft.order) ||
        !layout_regenerate(draft.rank, numbers, draft.order, strides)) {
        flat_fault(sizes.flat, "a tensor's dim order does not fit its sizes");
        return type_unknown();
    }
    for (int i = 0; i < draft.rank; i++)
        draft.strides[i] = sym_int(strides[i]);
    draft.offset = sym_int(0);
    draft.has_order = true;
    return type_intern(&draft);
}
