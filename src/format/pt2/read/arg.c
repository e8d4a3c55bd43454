/* The schema's Argument, a union of some thirty kinds. */
#include "format/pt2/codes.h"
#include "format/pt2/read/reader.h"
#include "format/pt2/write/emit.h"

typedef Arg (*ArgReader)(Reader *reader, Graph *graph);

static Arg raw_arg(Reader *reader, char *json) {
    return arg_text(ARG_RAW, pt2_keep(reader, json));
}

static Arg named_value(Reader *reader, Graph *graph, const char *name) {
    Value *value = graph_find_value(graph, name);
    if (!value)
        pull_fail(reader->pull, "'%s' is used in %s before it is defined", name, graph->name);
    return arg_value(value);
}

const char *pt2_read_reference(Reader *reader, const char **class_name) {
    const char *name = "";
    PULL_MEMBERS(key, reader->pull) {
        if (KEY_IS(key, "name") || KEY_IS(key, "as_name"))
            name = pt2_read_string(reader);
        else if (class_name && KEY_IS(key, "class_fqn"))
            *class_name = pt2_read_string(reader);
        else
            pull_skip(reader->pull);
    }
    return name;
}

const char *pt2_read_raw_union(Reader *reader, Key key) {
    GString *json = g_string_new("{");
    emit_key(json, key.text);
    pull_copy(reader->pull, json);
    g_string_append_c(json, '}');
    return pt2_keep(reader, g_string_free(json, FALSE));
}

static Arg read_tensor(Reader *reader, Graph *graph) {
    return named_value(reader, graph, pt2_read_reference(reader, NULL));
}

static Arg read_value_name(Reader *reader, Graph *graph) {
    return named_value(reader, graph, pull_string(reader->pull).text);
}

static Arg read_none(Reader *reader, G_GNUC_UNUSED Graph *graph) {
    pull_skip(reader->pull);
    return arg_none();
}

static Arg read_int(Reader *reader, G_GNUC_UNUSED Graph *graph) {
    /* PyTorch 2.5 writes a Python bool as an int. */
    if (pull_peek(reader->pull) == PULL_BOOL)
        return arg_bool(pull_bool(reader->pull));
    if (pull_is_wide(reader->pull))
        return arg_text(ARG_RAW, pt2_read_raw_union(reader, (Key){"as_int", strlen("as_int")}));
    return arg_int(pull_int(reader->pull));
}

static Arg read_float(Reader *reader, G_GNUC_UNUSED Graph *graph) {
    return arg_float(pull_double(reader->pull));
}

static Arg read_bool(Reader *reader, G_GNUC_UNUSED Graph *graph) {
    return arg_bool(pull_bool(reader->pull));
}

static Arg read_string(Reader *reader, G_GNUC_UNUSED Graph *graph) {
    Key string = pull_string(reader->pull);
    if (strlen(string.text) == string.length)
        return arg_text(ARG_STRING, pt2_keep(reader, g_strdup(string.text)));
    GString *json = g_string_new("{\"as_string\": ");
    emit_bytes(json, string.text, string.length);
    return raw_arg(reader, g_string_free(g_string_append_c(json, '}'), FALSE));
}

static Arg unknown_code(Reader *reader, const char *key, int64_t code) {
    return raw_arg(reader, g_strdup_printf("{\"%s\": %" G_GINT64_FORMAT "}", key, code));
}

static Arg read_dtype(Reader *reader, G_GNUC_UNUSED Graph *graph) {
    int64_t code = pull_int(reader->pull);
    Dtype dtype = codes_to_dtype(code);
    return dtype != DTYPE_UNKNOWN ? arg_dtype(dtype) : unknown_code(reader, "as_scalar_type", code);
}

static Arg read_word(Reader *reader, ArgKind kind, const char *key) {
    int64_t code = pull_int(reader->pull);
    const char *word = codes_to_word(kind, code);
    return word ? arg_text(kind, word) : unknown_code(reader, key, code);
}

static Arg read_memory_format(Reader *reader, G_GNUC_UNUSED Graph *graph) {
    return read_word(reader, ARG_MEMORY_FORMAT, "as_memory_format");
}

static Arg read_layout(Reader *reader, G_GNUC_UNUSED Graph *graph) {
    return read_word(reader, ARG_LAYOUT, "as_layout");
}

static Arg read_device_arg(Reader *reader, G_GNUC_UNUSED Graph *graph) {
    return arg_text(ARG_DEVICE, pt2_read_device(reader));
}

/* Older releases name a script object that is no input, but an entry of the constants. */
static Arg read_object(Reader *reader, Graph *graph) {
    const char *class_name = "";
    const char *name = pt2_read_reference(reader, &class_name);
    Value *value = graph_find_value(graph, name);
    if (value)
        return arg_value(value);
    GString *json = g_string_new(NULL);
    emit_between(json, "{\"as_custom_obj\": {\"name\": ", name, "");
    emit_between(json, ", \"class_fqn\": ", class_name, "}}");
    return raw_arg(reader, g_string_free(json, FALSE));
}

static Arg read_body(Reader *reader, Graph *graph) {
    Pull *pull = reader->pull;
    if (graph->depth + 1 >= MAX_NESTING) {
        pull_fail(pull, "graphs nest deeper than the limit of %d", MAX_NESTING);
        return arg_none();
    }
    Graph *body = graph_new_body(graph, "body");
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "name"))
            body->name = model_copy_text(reader->model, pull_string(pull).text);
        else if (KEY_IS(key, "graph") && !body->origin)
            pt2_read_graph(reader, body);
        else
            pull_skip(pull);
    }
    return arg_graph(body);
}

static Arg finish_list(Reader *reader, GArray *items, ArgKind item_kind) {
    int count = (int)items->len;
    Arg list = arg_list(count, pt2_keep(reader, g_array_free(items, FALSE)));
    list.list.item_kind = item_kind;
    return list;
}

static Arg read_dict(Reader *reader, Graph *graph) {
    GArray *items = g_array_new(FALSE, FALSE, sizeof(Arg));
    Arg mark = arg_text(ARG_RAW, DICT_MARK);
    g_array_append_val(items, mark);
    PULL_MEMBERS(key, reader->pull) {
        Arg pair[2] = {arg_text(ARG_STRING, pt2_keep(reader, g_strdup(key.text)))};
        pair[1] = pt2_read_arg(reader, graph);
        g_array_append_vals(items, pair, 2);
    }
    return finish_list(reader, items, ARG_NONE);
}

typedef struct {
    const char *key;
    size_t length;
    ArgReader read;
    int depth; /* of the lists around the items */
    ArgKind item_kind;
} Kind;

#define KIND(key, ...)                                                                             \
    { key, sizeof(key) - 1, __VA_ARGS__ }

/* The frequent ones come first. A SymInt argument is a union within the union. */
static const Kind kinds[] = {
    KIND("as_tensor", read_tensor),
    KIND("as_int", read_int),
    KIND("as_name", read_value_name),
    KIND("as_none", read_none),
    KIND("as_ints", read_int, 1, ARG_INT),
    KIND("as_sym_ints", pt2_read_arg, 1, ARG_INT),
    KIND("as_sym_int", pt2_read_arg),
    KIND("as_float", read_float),
    KIND("as_bool", read_bool),
    KIND("as_scalar_type", read_dtype),
    KIND("as_device", read_device_arg),
    KIND("as_layout", read_layout),
    KIND("as_memory_format", read_memory_format),
    KIND("as_tensors", read_tensor, 1, ARG_VALUE),
    KIND("as_string", read_string),
    KIND("as_floats", read_float, 1, ARG_FLOAT),
    KIND("as_bools", read_bool, 1, ARG_BOOL),
    KIND("as_strings", read_string, 1, ARG_STRING),
    KIND("as_sym_bool", pt2_read_arg),
    KIND("as_sym_bools", pt2_read_arg, 1, ARG_BOOL),
    KIND("as_sym_float", pt2_read_arg),
    KIND("as_sym_floats", pt2_read_arg, 1, ARG_FLOAT),
    KIND("as_optional_tensor", pt2_read_arg),
    KIND("as_optional_tensors", pt2_read_arg, 1, ARG_VALUE),
    KIND("as_graph", read_body),
    KIND("as_custom_obj", read_object),
    KIND("as_nested_tensors", read_tensor, 2, ARG_VALUE),
    KIND("as_int_lists", read_int, 2, ARG_INT),
    KIND("as_float_lists", read_float, 2, ARG_FLOAT),
    KIND("as_string_to_argument", read_dict),
};

static Arg read_kind(Reader *reader, Graph *graph, const Kind *kind, int depth) {
    if (depth == 0)
        return kind->read(reader, graph);
    GArray *items = g_array_sized_new(FALSE, FALSE, sizeof(Arg), 4);
    PULL_ITEMS(reader->pull) {
        Arg item = read_kind(reader, graph, kind, depth - 1);
        g_array_append_val(items, item);
    }
    return finish_list(reader, items, depth > 1 ? ARG_LIST : kind->item_kind);
}

static const Kind *find_kind(Key key) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].length == key.length && memcmp(kinds[i].key, key.text, key.length) == 0)
            return &kinds[i];
    return NULL;
}

/* Complex numbers, operators and the kinds of later releases are carried along as raw JSON. */
Arg pt2_read_arg(Reader *reader, Graph *graph) {
    Key key = pull_open_union(reader->pull);
    const Kind *kind = find_kind(key);
    Arg arg = kind ? read_kind(reader, graph, kind, kind->depth)
                   : arg_text(ARG_RAW, pt2_read_raw_union(reader, key));
    pull_close_union(reader->pull);
    return arg;
}
