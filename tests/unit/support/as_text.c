#include "as_text.h"

#include "base/progress.h"
#include "format/text/text.h"
#include <sys/mman.h>
#include <unistd.h>

Model *text_parse(const char *text, GError **error) {
    int descriptor = memfd_create("text", 0);
    if (write(descriptor, text, strlen(text)) != (ssize_t)strlen(text))
        g_error("cannot keep the text in memory");
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    g_autoptr(Model) model = model_new("text.dsg", "text");
    model->source = source_open(path, error);
    close(descriptor);
    if (!model->source || !text_read(model, error))
        return NULL;
    g_clear_pointer(&model->source, source_close);
    model->loading = false;
    return g_steal_pointer(&model);
}

char *text_print(const Model *model) {
    char *text = NULL;
    size_t length = 0;
    guint n_notes = model->notes->len;
    /* A test may be pressing Ctrl-C. */
    for (bool written = false; !written;) {
        free(text);
        progress_reset();
        FILE *out = open_memstream(&text, &length);
        written = text_write((Model *)model, out, NULL);
        if (fclose(out) != 0 || (!written && !progress_is_interrupted()))
            g_error("cannot print the model");
    }
    g_ptr_array_set_size(model->notes, (int)n_notes);
    return text;
}
