/* TensorProto and SparseTensorProto. */
#pragma once

#include "format/onnx/external.h"

/* No values are read. The storage's origin is a TensorRecord, which has the type. */
Storage *onnx_read_tensor(OnnxFile *file, Span span);
Storage *onnx_read_sparse_tensor(OnnxFile *file, Span span);
const Type *onnx_stored_type(const Storage *storage);
bool onnx_is_sparse(const Storage *storage);
/* Valid as long as wire_text's answer. */
const char *onnx_tensor_name(Wire *wire, const Storage *storage);

/* With a NULL name it keeps the one it had, if any. Trouble fails the file's wire. */
Message *onnx_write_tensor(OnnxFile *file, DataWriter *data, const char *name, const Type *type,
                           const Storage *storage);
