/* ONNX models. */
#pragma once

#include "ir/model.h"

/* Protobuf has no magic number, so this is asked after every other format. */
bool onnx_recognize(const uint8_t *head, size_t length);
/* Fills a new model from its `source`. */
bool onnx_read(Model *model, GError **error);
/* Writes the model and its external data, through format/output.h. */
bool onnx_save(Model *model, const char *path, GError **error);
