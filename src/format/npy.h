/* One tensor as NumPy's .npy file. An error starts with the path. */
#pragma once

#include "ir/model.h"

/* In row-major order. A dtype that NumPy lacks is widened: `*saved_as` is the file's. */
bool npy_save(const Type *type, const Storage *storage, const char *path, Dtype *saved_as,
              GError **error);

/* The file's elements as `type` lays them out, converted to its dtype. That type is static and
 * dense, and the file has to have its shape. The caller unrefs the bytes. */
GBytes *npy_load(Model *model, const char *path, const Type *type, GError **error);
