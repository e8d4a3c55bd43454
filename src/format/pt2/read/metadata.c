/* Where a node came from: its module and its source line. */
#include "format/pt2/read/reader.h"

#define FRAME_START "File \""

static bool is_pytorchs_own(const char *path, size_t length) {
    static const char *const folders[] = {"torch/nn/", "torch/_", "torch/fx/", "torch/export/",
                                          "torch/utils/"};
    if (path[0] == '<')
        return true;
    for (const char *at = path; (at = memchr(at, 't', path + length - at)); at++)
        for (size_t i = 0; (at == path || at[-1] == '/') && i < G_N_ELEMENTS(folders); i++)
            if (g_str_has_prefix(at, folders[i]))
                return true;
    return false;
}

/* The path of the innermost frame of the user's code, or else of the innermost frame. */
static const char *choose_frame(const char *trace) {
    const char *innermost = NULL, *users = NULL;
    for (const char *at = trace; (at = strstr(at, FRAME_START));) {
        at += strlen(FRAME_START);
        innermost = at;
        if (!is_pytorchs_own(at, strcspn(at, "\"")))
            users = at;
    }
    return users ? users : innermost;
}

/* A frame reads `File "a/model.py", line 61, in forward`, with the line's text below. */
static const char *source_from_trace(Reader *reader, const char *trace) {
    const char *path = choose_frame(trace);
    const char *quote = path ? strchr(path, '"') : NULL;
    if (!quote || !g_str_has_prefix(quote, "\", line "))
        return NULL;
    const char *slash = memrchr(path, '/', quote - path);
    const char *file = slash ? slash + 1 : path;
    const char *line = quote + strlen("\", line ");
    GString *source = g_string_truncate(reader->text, 0);
    g_string_append_len(source, file, quote - file);
    g_string_append_c(source, ':');
    g_string_append_len(source, line, (gssize)strspn(line, "0123456789"));
    const char *code = strchrnul(line, '\n');
    code += strspn(code, "\n ");
    if (*code && !g_str_has_prefix(code, FRAME_START)) {
        g_string_append_c(source, '\n');
        g_string_append_len(source, code, strchrnul(code, '\n') - code);
    }
    return model_intern(reader->model, source->str);
}

/* Strict export once wrote paths as Python: getattr(L['self'].layers, '1') is layers.1. */
static void set_dotted_path(GString *out, const char *start, const char *end) {
    g_string_truncate(out, 0);
    if (!memchr(start, '[', end - start)) {
        g_string_append_len(out, start, end - start);
        return;
    }
    const char *root = g_strstr_len(start, end - start, "L['");
    const char *at = root ? memchr(root, ']', end - root) : start;
    while (at && at < end) {
        size_t length = MIN(strcspn(at, "[](),.' "), (size_t)(end - at));
        if (length && !g_str_has_prefix(at, "_modules")) {
            if (out->len)
                g_string_append_c(out, '.');
            g_string_append_len(out, at, (gssize)length);
        }
        at += MAX(length, 1);
    }
}

/* An entry reads `key,path,package.Class`. Leaves the path in `out`, empty for the root. */
static void read_entry_path(GString *out, const char *start, const char *end) {
    const char *first = memchr(start, ',', end - start), *last = memrchr(start, ',', end - start);
    if (first == last || g_str_has_prefix(start, "_empty_nn_module_stack"))
        g_string_truncate(out, 0);
    else
        set_dotted_path(out, first + 1, last);
}

static const Module *module_from_stack(Reader *reader, Key stack) {
    GString *path = reader->text;
    const char *stop = stack.text + stack.length;
    const char *last = memrchr(stack.text, ';', stack.length);
    read_entry_path(path, last ? last + 1 : stack.text, stop);
    const Module *module = path->len ? model_find_module(reader->model, path->str) : NULL;
    if (module)
        return module;
    for (const char *start = stack.text, *end; start < stop; start = end + 1) {
        end = strchrnul(start, ';');
        read_entry_path(path, start, end);
        if (!path->len || (module && module->depth >= MAX_NESTING))
            continue;
        const char *name = end;
        while (name[-1] != '.' && name[-1] != ',')
            name--;
        g_autofree char *class_name = g_strndup(name, end - name);
        module = model_module(reader->model, module, path->str, class_name);
    }
    return module;
}

void pt2_read_metadata(Reader *reader, Node *node) {
    Pull *pull = reader->pull;
    NodeRecord *record = node->origin;
    record->metadata.start = pull_start(pull);
    PULL_MEMBERS(key, pull) {
        bool is_trace = KEY_IS(key, "stack_trace"), is_stack = KEY_IS(key, "nn_module_stack");
        record->unknown_strides |= KEY_IS(key, UNKNOWN_STRIDES_KEY);
        if (KEY_IS(key, "debug_handle") && pull_peek(pull) == PULL_STRING)
            node->debug_handle = (guint)g_ascii_strtoull(pull_string(pull).text, NULL, 10);
        else if (!(is_trace || is_stack) || pull_peek(pull) != PULL_STRING)
            pull_skip(pull);
        else if (is_trace)
            node->source = source_from_trace(reader, pull_string(pull).text);
        else
            node->module = module_from_stack(reader, pull_string(pull));
    }
    record->metadata.end = pull_end(pull);
}
