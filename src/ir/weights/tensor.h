/* A weight's values by logical (row-major) index, whatever its strides and offset.
 * A type without strides is contiguous. Each fails, saying why, if the storage is NULL or
 * unreadable, the shape is not static, or the strides reach outside the storage. */
#pragma once

#include "ir/weights/storage.h"

/* The most that one call holds in memory. */
#define TENSOR_MAX_BYTES (UINT64_C(16) << 30)

/* Checks just that, and gives the number of elements. */
bool tensor_check(const Type *type, const Storage *storage, uint64_t *count, GError **error);

/* All elements, packed in row-major order. Any dtype of a fixed size. */
GBytes *tensor_pack(const Type *type, const Storage *storage, GError **error);

/* A few elements of whole bytes, packed, without reading the rest. */
GBytes *tensor_pack_some(const Type *type, const Storage *storage, uint64_t first, uint64_t count,
                         GError **error);
bool tensor_read_doubles(const Type *type, const Storage *storage, uint64_t first, uint64_t count,
                         double *out, GError **error);
bool tensor_read_ints(const Type *type, const Storage *storage, uint64_t first, uint64_t count,
                      int64_t *out, GError **error);

/* Visits all elements in row-major order, packed, some megabytes at a time if they lie so. */
typedef void (*TensorVisitor)(const void *elements, uint64_t count, void *data);
bool tensor_scan(const Type *type, const Storage *storage, TensorVisitor visit, void *data,
                 GError **error);
