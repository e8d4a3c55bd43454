/* Weights in data files beside the model: finding them, and bringing them along on saving. */
#pragma once

#include "format/onnx/message.h"
#include "format/onnx/records.h"

/* The bytes that a TensorProto's external_data names; unreadable ones if the file is missing.
 * `size` is for one that gives no length. A location outside the model's folder fails the wire. */
Storage *external_storage(OnnxFile *file, TensorRecord *record, uint64_t size);

bool external_is_data_file(OnnxFile *file, const char *path);

/* The data file of one save. It takes the place only of one that the replaced model uses, and
 * neither the open model nor any other in the folder. */
typedef struct DataWriter DataWriter;
DataWriter *data_writer_new(OnnxFile *file, const char *model_path);
void data_writer_free(DataWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataWriter, data_writer_free)

/* Whether these bytes go to the new data file, rather than stay as they are or go inline. */
bool data_writer_takes(const DataWriter *writer, const Storage *storage);
/* Gives them a place there, and appends the tensor's external_data entries. */
void data_writer_place(DataWriter *writer, const Storage *storage, Message *tensor);
/* Writes what was placed. `*output` stays NULL if that is nothing; the caller commits it. */
bool data_writer_write(DataWriter *writer, Output **output, GError **error);
