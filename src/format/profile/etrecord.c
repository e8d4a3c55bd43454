/* An ETRecord: a zip archive with each method's Edge program, whose nodes have debug handles, and
 * the handles of each instruction. Its pickles are not read. */
#include "base/intern.h"
#include "format/profile/samples.h"
#include "format/pt2/read/reader.h"
#include "ops/runtime.h"

#define EDGE_PROGRAM "edge_dialect_exported_program"

typedef struct {
    Node *node;
    const Module *module;
    const char *source;
} Annotation;

/* Nodes stand at several depths, in the bodies of control flow too. Each becomes a loose Node that
 * has only its operator, module and source. */
static void find_origins(Reader *reader, GHashTable *origins) {
    Pull *pull = reader->pull;
    NodeRecord record = {0};
    Node origin = {.origin = &record};
    if (pull_peek(pull) == PULL_ARRAY) {
        PULL_ITEMS(pull)
            find_origins(reader, origins);
    } else if (pull_peek(pull) != PULL_OBJECT) {
        pull_skip(pull);
    } else {
        PULL_MEMBERS(key, pull) {
            if (KEY_IS(key, "target") && pull_peek(pull) == PULL_STRING)
                origin.op = intern_text(pull_string(pull).text);
            else if (KEY_IS(key, "metadata") && pull_peek(pull) == PULL_OBJECT)
                pt2_read_metadata(reader, &origin);
            else
                find_origins(reader, origins);
        }
    }
    if (origin.op && origin.debug_handle)
        g_hash_table_insert(origins, GUINT_TO_POINTER(origin.debug_handle),
                            g_memdup2(&origin, sizeof origin));
}

static bool read_origins(Model *model, const Member *program, GHashTable *origins, GError **error) {
    if (program->bytes.size > G_MAXINT32)
        return fail(error, "its Edge program is larger than 2 GiB");
    g_autoptr(Pull) pull = pull_from_storage(&program->bytes);
    g_autoptr(GString) text = g_string_new(NULL);
    find_origins(&(Reader){model, .pull = pull, .text = text}, origins);
    return pull_finish(pull, error);
}

static const Module *around_both(const Module *a, const Module *b) {
    while (a && !module_is_within(b, a))
        a = a->parent;
    return a;
}

/* Reads one instruction's handle, or the list of a delegate's. */
static void annotate(Pull *pull, Node *node, GHashTable *origins, GArray *annotations) {
    Annotation own = {node};
    bool is_list = pull_peek(pull) == PULL_ARRAY, is_first = true;
    if (is_list)
        pull_open(pull, PULL_ARRAY);
    while (is_list ? pull_item(pull) : is_first) {
        const Node *origin = g_hash_table_lookup(origins, GUINT_TO_POINTER((guint)pull_int(pull)));
        own.source = own.source || !origin ? own.source : origin->source;
        if (origin)
            own.module = is_first ? origin->module : around_both(own.module, origin->module);
        is_first = false;
    }
    g_array_append_val(annotations, own);
    for (int i = 0; i < node->n_bodies; i++) {
        FOR_EACH_NODE(inner, node->bodies[i]) {
            const Node *origin =
                g_hash_table_lookup(origins, GUINT_TO_POINTER(inner->debug_handle));
            if (origin)
                g_array_append_vals(annotations,
                                    &(Annotation){inner, origin->module, origin->source}, 1);
        }
    }
}

static bool read_method(Pull *pull, const Archive *archive, Graph *graph, GArray *annotations,
                        GError **error) {
    g_autoptr(GHashTable) origins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) numbered = g_hash_table_new(g_str_hash, g_str_equal);
    const Member *program = archive_find(archive, EDGE_PROGRAM "/%s", graph->name);
    program = program ? program : archive_find(archive, EDGE_PROGRAM);
    if (program && !read_origins(graph->model, program, origins, error))
        return false;
    guint n_delegates = 0;
    FOR_EACH_NODE(node, graph) {
        n_delegates += runtime_is_delegate(node);
        if (node->instruction)
            g_hash_table_insert(numbered, (char *)node->instruction, node);
    }
    PULL_MEMBERS(number, pull) {
        g_autofree char *instruction = g_strconcat("0:", number.text, NULL);
        Node *node = g_hash_table_lookup(numbered, instruction);
        if (!node || runtime_is_delegate(node) != (pull_peek(pull) == PULL_ARRAY))
            return fail(error,
                        "it is not a record of this model: its instruction %s is not that of %s; "
                        "use the one from the same export",
                        instruction, graph->name);
        n_delegates -= runtime_is_delegate(node);
        annotate(pull, node, origins, annotations);
    }
    return n_delegates == 0 || pull_failed(pull) ||
           fail(error,
                "it is not a record of this model: %s has other delegates; use the one from the "
                "same export",
                graph->name);
}

bool etrecord_read(Model *model, const char *path, GError **error) {
    g_autoptr(Model) holder = model_new(path, "etrecord");
    const Archive *archive =
        (holder->source = source_open(path, error)) ? archive_open(holder, error) : NULL;
    if (!archive)
        return false;
    const Member *handles = archive_find(archive, "debug_handle_map");
    if (!handles || handles->bytes.size > G_MAXINT32)
        return fail(error, "it is a zip archive, but no ETRecord of a lowered program");
    g_autoptr(Pull) pull = pull_from_storage(&handles->bytes);
    g_autoptr(GArray) annotations = g_array_new(FALSE, FALSE, sizeof(Annotation));
    PULL_MEMBERS(method, pull) {
        Graph *graph = model_find_graph(model, method.text);
        if (!graph)
            return fail(error,
                        "it is not a record of this model, which has no method %s; use the one "
                        "from the same export",
                        method.text);
        if (!read_method(pull, archive, graph, annotations, error))
            return false;
    }
    if (!pull_finish(pull, error))
        return false;
    for (guint i = 0; i < annotations->len; i++) {
        const Annotation *annotation = &g_array_index(annotations, Annotation, i);
        annotation->node->module = annotation->module;
        annotation->node->source =
            annotation->source ? annotation->source : annotation->node->source;
    }
    return true;
}
