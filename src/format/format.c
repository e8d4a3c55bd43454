#include "format/format.h"

#include "base/file.h"
#include "format/onnx/onnx.h"
#include "format/output.h"
#include "format/pt2/pt2.h"
#include "format/pte/pte.h"
#include "format/text/text.h"
#include "ir/verify.h"
#include <string.h>

enum { HEAD_SIZE = 4096 };

typedef struct {
    const char *name, *ending;
    bool (*recognize)(const uint8_t *head, size_t length);
    bool (*read)(Model *model, GError **error);
    bool (*save)(Model *model, const char *path, GError **error); /* NULL if it is only read */
} Format;

static bool save_text(Model *model, const char *path, GError **error) {
    g_autoptr(Output) output = output_open(path, error);
    return output && text_write(model, output_stream(output), error) &&
           output_commit(&output, 1, error);
}

/* In the order in which they are tried. */
enum { PT2, PTE, PTD, TEXT, ONNX, N_FORMATS };
static const Format formats[N_FORMATS] = {
    [PT2] = {"pt2", ".pt2", pt2_recognize, pt2_read, pt2_save},
    [PTE] = {"pte", ".pte", pte_recognize, pte_read, pte_save},
    [PTD] = {"ptd", ".ptd", ptd_recognize, ptd_read, NULL},
    [TEXT] = {"text", ".dsg", text_recognize, text_read, save_text},
    [ONNX] = {"onnx", ".onnx", onnx_recognize, onnx_read, onnx_save},
};

#define EXPORT_IT "load it into its model, then use torch.export.export and torch.export.save"
#define MAGIC(offset, bytes) offset, sizeof(bytes) - 1, bytes

/* Files that people take for models, and what to do about each. */
static const struct {
    size_t offset, length;
    const char *bytes;
    const char *explanation;
} kinds[] = {
    {MAGIC(0, "version https://git-lfs"),
     "it is a Git LFS pointer, not the model; fetch the model with git lfs pull"},
    {MAGIC(0, "GGUF"), "it is a GGUF file, which holds weights but no graph; export the original "
                       "model with torch.export"},
    {MAGIC(8, "ED00"), "it is an ETDump, which holds timings but no graph; open the .pte that ran, "
                       "and give this to `cost --profile`"},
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

/* A sentence on a file that starts with these bytes; NULL if it is of no kind known here. */
static const char *foreign_explain(const uint8_t *head, size_t length) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].offset + kinds[i].length <= length &&
            memcmp(head + kinds[i].offset, kinds[i].bytes, kinds[i].length) == 0)
            return kinds[i].explanation;
    return NULL;
}

static const Format *format_by_content(Source *source, GError **error) {
    uint8_t head[HEAD_SIZE];
    size_t length = MIN(source_size(source), sizeof head);
    if (length == 0) {
        fail(error, "the file is empty; export or copy it again");
        return NULL;
    }
    if (!source_read(source, 0, length, head, error))
        return NULL;
    const char *foreign = foreign_explain(head, length);
    for (int i = 0; i < N_FORMATS; i++)
        if (formats[i].recognize(head, length) && !(i == ONNX && foreign))
            return &formats[i];
    fail(error, "%s",
         foreign ? foreign
                 : "it is not a model that dimscope reads; open a .pt2, .pte, ONNX or .dsg file");
    return NULL;
}

static const Format *format_by_ending(const char *path) {
    for (int i = 0; i < N_FORMATS; i++)
        if (file_has_ending(path, formats[i].ending))
            return &formats[i];
    return NULL;
}

static const Format *format_of(const Model *model) {
    for (int i = 0; i < N_FORMATS; i++)
        if (g_str_equal(model->format, formats[i].name))
            return &formats[i];
    return &formats[TEXT];
}

/* A message that starts with a line and column joins the path as a compiler's does. */
static void name_file(GError **error, const char *path) {
    if (!error || !*error)
        return;
    const char *message = (*error)->message;
    if (g_str_has_prefix(message, path) && message[strlen(path)] == ':')
        return;
    bool has_position = g_regex_match_simple("^\\d+:\\d+: ", message, G_REGEX_RAW, 0);
    g_prefix_error(error, has_position ? "%s:" : "%s: ", path);
}

static Model *open_model(const char *path, GError **error) {
    g_autoptr(Source) source = source_open(path, error);
    const Format *format = source ? format_by_content(source, error) : NULL;
    if (!format)
        return NULL;
    g_autoptr(Model) model = model_new(path, format->name);
    model->source = g_steal_pointer(&source);
    if (!format->read(model, error) || !verify_model(model, error))
        return NULL;
    model->loading = false;
    return g_steal_pointer(&model);
}

Model *format_open(const char *path, GError **error) {
    Model *model = open_model(path, error);
    if (!model)
        name_file(error, path);
    return model;
}

static bool save_model(Model *model, const char *path, GError **error) {
    const Format *own = format_of(model);
    const Format *asked = format_by_ending(path);
    /* A file with a misleading ending keeps its format when it is saved under such a name. */
    if (!asked || (model->path && asked == format_by_ending(model->path)))
        asked = own;
    if (asked == &formats[TEXT])
        return save_text(model, path, error);
    if (asked != own) {
        bool saves_as_own = own->save && own != &formats[TEXT];
        return fail(
            error,
            "dimscope does not convert between formats; save this model as %s%stext in a .dsg",
            saves_as_own ? own->ending : "", saves_as_own ? ", or as " : "");
    }
    if (model->read_only || !own->save)
        return fail(error, "cannot save: %s",
                    model->read_only ? model->read_only : "this format is only read");
    return own->save(model, path, error);
}

bool format_save(Model *model, const char *path, GError **error) {
    bool saved = save_model(model, path, error);
    if (!saved)
        name_file(error, path);
    return saved;
}
