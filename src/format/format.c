#include "format/format.h"

#include "base/file.h"
#include "format/foreign.h"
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
enum { PT2, PTE, TEXT, ONNX, N_FORMATS };
static const Format formats[N_FORMATS] = {
    [PT2] = {"pt2", ".pt2", pt2_recognize, pt2_read, pt2_save},
    [PTE] = {"pte", ".pte", pte_recognize, pte_read, NULL},
    [TEXT] = {"text", ".dsg", text_recognize, text_read, save_text},
    [ONNX] = {"onnx", ".onnx", onnx_recognize, onnx_read, onnx_save},
};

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
