/* The module call graph, of which only the root's nesting of inputs and outputs is understood. */
#include "format/pt2/read/reader.h"

static void append_tree(Pull *pull, GString *out) {
    g_autoptr(GString) children = g_string_new(NULL);
    g_autofree char *type = NULL, *keys = NULL;
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "children_spec")) {
            PULL_ITEMS(pull)
                append_tree(pull, g_string_append(children, children->len > 0 ? ", " : ""));
            continue;
        }
        char **text = KEY_IS(key, "type") ? &type : KEY_IS(key, "context") ? &keys : NULL;
        if (text && !*text && pull_peek(pull) == PULL_STRING)
            *text = g_strdup(pull_string(pull).text);
        else
            pull_skip(pull);
    }
    if (!type) {
        g_string_append_c(out, '*');
        return;
    }
    const char *dot = strrchr(type, '.');
    bool has_keys = keys && !g_str_equal(keys, "null") && !g_str_equal(keys, "[]");
    g_string_append_printf(out, "%s%s(%s)", dot ? dot + 1 : type, has_keys ? keys : "",
                           children->str);
}

/* A spec is JSON within a string: the number of its protocol, and a tree. NULL for any other. */
static const char *read_nesting(Reader *reader) {
    Key spec = pull_string(reader->pull);
    g_autoptr(Pull) pull = pull_from_text(spec.text, (Span){0, (uint32_t)spec.length});
    g_autoptr(GString) nesting = g_string_new(NULL);
    PULL_ITEMS(pull) {
        if (pull_peek(pull) == PULL_OBJECT)
            append_tree(pull, nesting);
        else
            pull_skip(pull);
    }
    return pull_failed(pull) ? NULL : model_copy_text(reader->model, nesting->str);
}

static void read_root_signature(Reader *reader) {
    PULL_MEMBERS(key, reader->pull) {
        const char **nesting = KEY_IS(key, "in_spec")    ? &reader->program->input_nesting
                               : KEY_IS(key, "out_spec") ? &reader->program->output_nesting
                                                         : NULL;
        if (nesting && pull_peek(reader->pull) == PULL_STRING)
            *nesting = read_nesting(reader);
        else
            pull_skip(reader->pull);
    }
}

static void read_root(Reader *reader) {
    PULL_MEMBERS(key, reader->pull) {
        if (KEY_IS(key, "signature") && pull_peek(reader->pull) == PULL_OBJECT)
            read_root_signature(reader);
        else
            pull_skip(reader->pull);
    }
}

void pt2_read_call_graph(Reader *reader) {
    Pull *pull = reader->pull;
    bool is_root = true;
    reader->record->call_graph.start = pull_start(pull);
    PULL_ITEMS(pull) {
        if (is_root && pull_peek(pull) == PULL_OBJECT)
            read_root(reader);
        else
            pull_skip(pull);
        is_root = false;
    }
    reader->record->call_graph.end = pull_end(pull);
}
