/* Reads a text graph line by line: programs, their symbols, and the nesting of bodies. */
#include "format/text/read.h"

#include "base/file.h"
#include "base/progress.h"
#include "format/text/text.h"
#include "ir/edit.h"
#include "ir/verify.h"
#include "ops/dialect.h"
#include "ops/propagate.h"

#define MAX_TEXT_BYTES (UINT64_C(1) << 30)

/* A graph that is being read. */
typedef struct {
    bool ended;  /* by its output line */
    Node *node;  /* the last one read */
    int n_begun; /* of that node's bodies */
} Level;

typedef struct {
    Scanner scanner;
    Model *model;
    bool has_header;
    bool untouched; /* the first program is there only to give the scanner a scope */
    Level levels[MAX_NESTING];
    GPtrArray *guards, *conditions;
} Reader;

static Level *current_level(Reader *reader) {
    return &reader->levels[reader->scanner.scope->depth];
}

static Graph *awaited_body(Reader *reader) {
    const Level *level = current_level(reader);
    return level->node && level->n_begun < level->node->n_bodies
               ? level->node->bodies[level->n_begun]
               : NULL;
}

static bool fail_awaiting(Reader *reader) {
    return fail(reader->scanner.error, "expected the body: a line 'graph %s {'",
                awaited_body(reader)->name);
}

static bool read_header(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    const char *mark = scan_mark(scanner);
    int64_t version;
    if (!scan_integer(scanner, 1, G_MAXINT, &version))
        return false;
    if (version > TEXT_VERSION)
        return scan_fail(scanner, mark,
                         "text graphs of version %d need a newer dimscope; this one reads %d",
                         (int)version, TEXT_VERSION);
    reader->has_header = true;
    return true;
}

static bool read_producer(Reader *reader) {
    reader->model->producer = scan_label(&reader->scanner);
    return reader->model->producer != NULL;
}

static bool read_module(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    const char *path = scan_label(scanner), *class_name = NULL;
    const Module *parent = NULL;
    if (!path)
        return false;
    if (scan_accept(scanner, ":")) {
        class_name = scan_label(scanner);
        if (!class_name)
            return false;
    }
    if (scan_accept_word(scanner, "in")) {
        const char *mark = scan_mark(scanner), *outer = scan_label(scanner);
        if (!outer)
            return false;
        parent = model_find_module(reader->model, outer);
        if (!parent)
            return scan_fail(scanner, mark, "no module '%s' is declared before this", outer);
    }
    model_module(reader->model, parent, path, class_name);
    return true;
}

/* Without the header, as in a test, a graph need not return anything. A file must say so, or one
 * that was cut off would pass for whole. */
static bool end_graph(Reader *reader) {
    if (awaited_body(reader))
        return fail_awaiting(reader);
    if (reader->has_header && !current_level(reader)->ended)
        return fail(reader->scanner.error, "the graph '%s' ends without an 'output' line",
                    reader->scanner.scope->name);
    return true;
}

static bool end_program(Reader *reader) {
    const Graph *graph = reader->scanner.scope;
    if (graph->parent)
        return fail(reader->scanner.error, "expected '}' to end the graph '%s'", graph->name);
    if (reader->guards->len)
        edit_set_guards(graph->program, (int)reader->guards->len,
                        (const char **)reader->guards->pdata, (Sym *)reader->conditions->pdata);
    g_ptr_array_set_size(reader->guards, 0);
    g_ptr_array_set_size(reader->conditions, 0);
    return end_graph(reader);
}

static bool read_dialect(Scanner *scanner, Program *program) {
    Scanner trial = *scanner;
    trial.error = NULL;
    g_autofree char *name = scan_name(&trial, "");
    const Dialect *dialect = name ? dialect_named(name) : NULL;
    if (!dialect || !scan_accept_word(scanner, name))
        return scan_expected(scanner, "aten, edge, executorch or onnx");
    int64_t opset = dialect->default_opset;
    program->functional = scan_accept_word(scanner, "functional");
    if (scan_accept_word(scanner, "opset") && !scan_integer(scanner, 0, G_MAXINT, &opset))
        return false;
    program->functional = program->functional || scan_accept_word(scanner, "functional");
    program->graph->dialect = dialect;
    program->opset = (int)opset;
    return true;
}

static bool read_program(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    if (!reader->untouched && !end_program(reader))
        return false;
    const char *name = scan_label(scanner);
    if (!name)
        return false;
    if (reader->untouched)
        scanner->scope->name = name;
    else
        scanner->scope = model_add_program(reader->model, name, &aten_dialect)->graph;
    *current_level(reader) = (Level){0};
    return !scan_peek(scanner) || read_dialect(scanner, scanner->scope->program);
}

static bool read_bound(Scanner *scanner, int64_t *bound) {
    char next = scan_peek(scanner);
    return (!g_ascii_isdigit(next) && next != '-') ||
           scan_integer(scanner, INT64_MIN, INT64_MAX, bound);
}

static bool read_symbol(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    const char *mark = scan_mark(scanner);
    Range range = {.min = RANGE_NO_MIN, .max = RANGE_NO_MAX};
    Sym key;
    if (!scan_sym(scanner, &key) || !scan_expect(scanner, ":") ||
        !read_bound(scanner, &range.min) || !scan_expect(scanner, "..") ||
        !read_bound(scanner, &range.max))
        return false;
    range.has_example = scan_accept_word(scanner, "example");
    if (range.has_example && !scan_integer(scanner, INT64_MIN, INT64_MAX, &range.example))
        return false;
    if (!key)
        return scan_fail(scanner, mark, "expected a symbol");
    if (range.min > range.max)
        return scan_fail(scanner, mark, "this range is empty");
    edit_set_range(scanner->scope->program, key, &range);
    return true;
}

static bool read_guard(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    const char *text = scan_label(scanner);
    Sym condition = NULL;
    if (!text || (scan_accept_word(scanner, "means") && !scan_sym(scanner, &condition)))
        return false;
    g_ptr_array_add(reader->guards, (void *)text);
    g_ptr_array_add(reader->conditions, (void *)condition);
    return true;
}

static bool read_arena(Scanner *scanner, void *data) {
    int64_t size;
    if (!scan_integer(scanner, 0, INT64_MAX, &size))
        return false;
    g_array_append_val(data, size);
    return true;
}

static bool read_arenas(Reader *reader) {
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (!scan_items(&reader->scanner, "", read_arena, sizes))
        return false;
    Program *program = reader->scanner.scope->program;
    program->n_arenas = (int)sizes->len;
    program->arena_sizes = model_keep(reader->model, g_array_steal(sizes, NULL), g_free);
    return true;
}

static bool begin_body(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    const char *mark = scan_mark(scanner), *name = scan_label(scanner);
    Graph *body = awaited_body(reader);
    if (!name || !scan_expect(scanner, "{"))
        return false;
    if (!body)
        return scan_fail(scanner, mark, "the node above has no argument graph(%s) left", name);
    if (!g_str_equal(body->name, name))
        return scan_fail(scanner, mark, "expected the graph '%s' first", body->name);
    current_level(reader)->n_begun++;
    scanner->scope = body;
    *current_level(reader) = (Level){0};
    return true;
}

static bool end_body(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    if (!scanner->scope->parent)
        return fail(scanner->error, "this '}' ends no graph");
    if (!end_graph(reader))
        return false;
    scanner->scope = scanner->scope->parent;
    return scan_expect(scanner, "}");
}

/* A keyword is one only if no `=`, `:` or the like makes it the name of a result. */
static bool accept_keyword(Scanner *scanner, const char *keyword) {
    const char *mark = scanner->at;
    if (scan_accept_word(scanner, keyword) &&
        (!scan_peek(scanner) || !strchr("=:,(", *scanner->at)))
        return true;
    scanner->at = mark;
    return false;
}

static bool read_node(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    Level *level = current_level(reader);
    if (awaited_body(reader))
        return fail_awaiting(reader);
    if (level->ended)
        return fail(scanner->error, "the graph '%s' has already ended with its 'output' line",
                    scanner->scope->name);
    *level = (Level){0};
    for (ValueKind kind = VALUE_INPUT; kind <= VALUE_CONSTANT; kind++)
        if (accept_keyword(scanner, value_kind_name(kind)))
            return read_placeholder(scanner, kind);
    level->ended = accept_keyword(scanner, "output");
    bool ok = level->ended ? read_output(scanner) : read_operator(scanner);
    level->node = level->ended ? scanner->scope->output : scanner->scope->output->previous;
    return ok;
}

static bool read_statement(Reader *reader) {
    static const struct {
        const char *keyword;
        bool (*read)(Reader *reader);
        bool in_program;
    } statements[] = {
        {"dimscope", read_header, false}, {"producer", read_producer, false},
        {"module", read_module, false},   {"program", read_program, true},
        {"symbol", read_symbol, true},    {"guard", read_guard, true},
        {"arenas", read_arenas, true},    {"graph", begin_body, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        if (accept_keyword(&reader->scanner, statements[i].keyword)) {
            bool ok = statements[i].read(reader);
            reader->untouched = reader->untouched && !statements[i].in_program;
            return ok;
        }
    }
    reader->untouched = false;
    return *reader->scanner.at == '}' ? end_body(reader) : read_node(reader);
}

static bool read_line(Reader *reader, const char *line, size_t length) {
    Scanner *scanner = &reader->scanner;
    if (!g_utf8_validate_len(line, length, &scanner->at))
        return fail(scanner->error, "this is not UTF-8 text; save the file as UTF-8");
    scanner->at = line;
    if (!scan_peek(scanner))
        return true;
    return read_statement(reader) &&
           (!scan_peek(scanner) || scan_expected(scanner, "the end of the line"));
}

/* Infers the types that the text leaves out, and what is proved of those that it only declares.
 * Those that it states are shown as written. */
static bool fill_types(Model *model, GError **error) {
    guint limit = model_value_limit(model);
    g_autofree const Type **stated = g_new0(const Type *, limit);
    bool has_work = false;
    for (guint id = 0; id < limit; id++) {
        const Value *value = model_value(model, id);
        has_work |= value && (value->derived || value->producer->graph->dialect->only_declares);
        stated[id] = value && !value->derived ? value->type : NULL;
    }
    if (has_work && !propagate_all(model, PROPAGATE_FILL, error))
        return false;
    for (guint id = 0; id < limit; id++) {
        Value *value = model_value(model, id);
        if (!stated[id] || value->type == stated[id])
            continue;
        bool is_declared = value->producer->graph->dialect->only_declares;
        edit_set_type(
            value, is_declared ? infer_beside(value, value->type, stated[id]) : stated[id], false);
    }
    return true;
}

/* Cuts `text`, which has a NUL at `length`, into lines where it lies. */
static bool read_lines(Model *model, char *text, size_t length, GError **error) {
    g_autoptr(GPtrArray) guards = g_ptr_array_new();
    g_autoptr(GPtrArray) conditions = g_ptr_array_new();
    Reader reader = {
        .scanner = {.scope = model_add_program(model, "model", &aten_dialect)->graph,
                    .error = error},
        .model = model,
        .untouched = true,
        .guards = guards,
        .conditions = conditions,
    };
    /* A CR ends a line too, unless an LF follows. */
    for (char *cr = strchr(text, '\r'); cr; cr = strchr(cr + 1, '\r'))
        *cr = cr[1] == '\n' ? '\r' : '\n';
    char *line = text + file_bom_length(text);
    for (guint number = 1;; number++) {
        char *newline = memchr(line, '\n', (size_t)(text + length - line));
        char *end = newline ? newline : text + length;
        *end = '\0';
        if (!progress_report("reading", (uint64_t)(line - text), length, error))
            return false;
        if (!read_line(&reader, line, (size_t)(end - line)) ||
            (!newline && !(end_program(&reader) && verify_model(model, error)))) {
            g_prefix_error(error, "%u:%ld: ", number,
                           g_utf8_pointer_to_offset(line, reader.scanner.at) + 1);
            return false;
        }
        if (!newline)
            return fill_types(model, error);
        line = newline + 1;
    }
}

bool text_recognize(const uint8_t *head, size_t length) {
    g_autofree char *text = g_strndup((const char *)head, length);
    Scanner scanner = {.at = text ? text + file_bom_length(text) : ""};
    while (*scan_mark(&scanner) == '#')
        scanner.at += strcspn(scanner.at, "\r\n");
    return scan_accept_word(&scanner, "dimscope") && g_ascii_isdigit(scan_peek(&scanner));
}

bool text_read(Model *model, GError **error) {
    uint64_t size = source_size(model->source);
    if (size > MAX_TEXT_BYTES)
        return fail(error, "1:1: a text graph holds at most 1 GiB");
    g_autofree char *text = source_read_all(model->source, error);
    return text && read_lines(model, text, size, error);
}
