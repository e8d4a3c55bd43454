#include "format/text/read.h"
#include "format/text/text.h"

static bool is_made_around(const Value *value, const Graph *scope) {
    for (; scope; scope = scope->parent)
        if (scope->owner == value->producer)
            return true;
    return false;
}

static bool fail_undefined(Scanner *scanner, const char *mark, const char *name) {
    return scan_fail(scanner, mark, "no value named '%s' is defined before this", name);
}

Value *read_value_name(Scanner *scanner) {
    const char *mark = scan_mark(scanner);
    const Graph *graph = scanner->scope;
    while (graph && scan_accept(scanner, "^"))
        graph = graph->parent;
    g_autofree char *name = scan_name(scanner, "the name of a value");
    if (!name)
        return NULL;
    Value *value = graph ? graph_resolve(graph, name) : NULL;
    if (value && !is_made_around(value, scanner->scope))
        return value;
    fail_undefined(scanner, mark, name);
    return NULL;
}

static bool read_list_item(Scanner *scanner, void *data) {
    Arg item;
    if (!read_arg(scanner, &item))
        return false;
    g_array_append_val(data, item);
    return true;
}

static bool read_list(Scanner *scanner, Arg *arg) {
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Arg));
    if (!scan_items(scanner, "]", read_list_item, items))
        return false;
    Arg *copy = MODEL_NEW(scanner->scope->model, Arg, items->len);
    for (guint i = 0; i < items->len; i++)
        copy[i] = g_array_index(items, Arg, i);
    *arg = arg_list((int)items->len, copy);
    return true;
}

static bool read_text(Scanner *scanner, ArgKind kind, Arg *arg) {
    const char *mark = scan_mark(scanner);
    const char *text = scan_label(scanner);
    if (!text)
        return false;
    *arg = kind == ARG_DTYPE ? arg_dtype(dtype_parse(text)) : arg_text(kind, text);
    if (kind == ARG_DTYPE && arg->dtype == DTYPE_UNKNOWN && !g_str_equal(text, "?"))
        return scan_fail(scanner, mark, "'%s' is not a dtype", text);
    return true;
}

static bool read_body(Scanner *scanner, Arg *arg) {
    if (scanner->scope->depth + 1 >= MAX_NESTING)
        return fail(scanner->error, "graphs nest deeper than %d", MAX_NESTING);
    const char *name = scan_label(scanner);
    if (name)
        *arg = arg_graph(graph_new_body(scanner->scope, name));
    return name != NULL;
}

static bool read_literal(Scanner *scanner, Arg *arg) {
    const Type *type = read_type(scanner);
    Storage *storage = type && scan_expect(scanner, ",") ? read_values(scanner, &type) : NULL;
    if (storage)
        *arg = arg_tensor(type, storage);
    return storage != NULL;
}

static bool read_bytes(Scanner *scanner, Arg *arg) {
    const char *text = scan_label(scanner);
    size_t count = text ? strlen(text) : 0;
    Arg *items = MODEL_NEW(scanner->scope->model, Arg, count);
    for (size_t i = 0; i < count; i++)
        items[i] = arg_int((unsigned char)text[i]);
    *arg = arg_list((int)count, items);
    return text != NULL;
}

/* What stands between the parentheses of `word(...)`. */
static bool read_call(Scanner *scanner, const char *word, const char *mark, Arg *arg) {
    if (g_str_equal(word, "graph"))
        return read_body(scanner, arg);
    if (g_str_equal(word, "bytes"))
        return read_bytes(scanner, arg);
    if (g_str_equal(word, "tensor"))
        return read_literal(scanner, arg);
    for (ArgKind kind = ARG_NONE; kind <= ARG_RAW; kind++)
        if (g_strcmp0(word, syntax_arg_kind_name(kind)) == 0)
            return read_text(scanner, kind, arg);
    return scan_fail(scanner, mark, "calls do not nest: give '%s' a line of its own", word);
}

static bool read_word(Scanner *scanner, Arg *arg) {
    const char *mark = scanner->at;
    g_autofree char *word = scan_name(scanner, "an argument");
    if (!word)
        return false;
    if (scan_accept(scanner, "("))
        return read_call(scanner, word, mark, arg) && scan_expect(scanner, ")");
    Value *value = graph_resolve(scanner->scope, word);
    *arg =
        value && !is_made_around(value, scanner->scope) ? arg_value(value) : syntax_word_arg(word);
    return arg->kind != ARG_NONE || fail_undefined(scanner, mark, word);
}

bool read_arg(Scanner *scanner, Arg *arg) {
    *arg = arg_none();
    if (scan_accept_word(scanner, "none"))
        return true;
    if (scan_accept(scanner, "["))
        return read_list(scanner, arg);
    if (scan_is_at_number(scanner))
        return scan_number(scanner, arg);
    if (*scanner->at == '"')
        return read_text(scanner, ARG_STRING, arg);
    if (*scanner->at != '`' && *scanner->at != '^')
        return read_word(scanner, arg);
    *arg = arg_value(read_value_name(scanner));
    return arg->kind != ARG_NONE;
}

bool text_parse_arg(Graph *scope, const char **cursor, Arg *arg, GError **error) {
    Scanner scanner = {.at = *cursor, .scope = scope, .error = error};
    bool ok = read_arg(&scanner, arg);
    *cursor = scanner.at;
    return ok;
}
