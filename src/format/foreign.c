#include "format/foreign.h"

#include <glib.h>
#include <string.h>

#define EXPORT_IT "load it into its model, then use torch.export.export and torch.export.save"
#define MAGIC(offset, bytes) offset, sizeof(bytes) - 1, bytes

static const struct {
    size_t offset, length;
    const char *bytes;
    const char *explanation;
} kinds[] = {
    {MAGIC(0, "version https://git-lfs"),
     "it is a Git LFS pointer, not the model; fetch the model with git lfs pull"},
    {MAGIC(0, "GGUF"), "it is a GGUF file, which holds weights but no graph; export the original "
                       "model with torch.export"},
    {MAGIC(4, "FT01"), "it is a .ptd file, which holds the weights of an ExecuTorch program; open "
                       "the .pte that goes with it"},
    {MAGIC(8, "ED00"), "it is an ETDump, which holds timings but no graph; open the .pte that ran"},
    {MAGIC(4, "TFL3"), "it is a TensorFlow Lite model; convert it to ONNX"},
    {MAGIC(4, "ORTM"), "it is in ONNX Runtime's own .ort format; open the .onnx it was made from"},
    {MAGIC(4, "PTMF"), "it is a TorchScript mobile model; export the original model with "
                       "torch.export"},
    {MAGIC(5, "\0\0\0{\""),
     "it is a safetensors file, which holds weights but no graph; " EXPORT_IT},
    {MAGIC(0, "\x80\x02\x8a\x0a"),
     "it is a torch.save checkpoint, which holds weights but no graph; " EXPORT_IT},
    {MAGIC(0, "\x80\x04\x95"), "it is a Python pickle, which is never unpickled here; " EXPORT_IT},
    {MAGIC(0, "\x80\x05\x95"), "it is a Python pickle, which is never unpickled here; " EXPORT_IT},
    {MAGIC(0, "\x89HDF"), "it is an HDF5 file, as Keras writes; convert the model to ONNX"},
    {MAGIC(0, "\x93NUMPY"), "it is a NumPy array, not a model; open a .pt2, .pte or .onnx file"},
    {MAGIC(0, "\x1f\x8b"), "it is compressed with gzip; unpack it with gunzip"},
    {MAGIC(0, "\xfd\x37zXZ"), "it is compressed with xz; unpack it with unxz"},
    {MAGIC(0, "\x28\xb5\x2f\xfd"), "it is compressed with zstd; unpack it with unzstd"},
    {MAGIC(257, "ustar\0"), "it is a tar archive; unpack it with tar xf"},
    {MAGIC(257, "ustar  \0"), "it is a tar archive; unpack it with tar xf"},
    {MAGIC(0, "<!DOCTYPE"), "it is a web page, not the model; download the raw file"},
    {MAGIC(0, "<!doctype"), "it is a web page, not the model; download the raw file"},
    {MAGIC(0, "<html"), "it is a web page, not the model; download the raw file"},
};

const char *foreign_explain(const uint8_t *head, size_t length) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].offset + kinds[i].length <= length &&
            memcmp(head + kinds[i].offset, kinds[i].bytes, kinds[i].length) == 0)
            return kinds[i].explanation;
    return NULL;
}
