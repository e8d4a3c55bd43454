/* ONNX asks for sorted nodes, but runtimes do not, and so some converters leave them unsorted. */
#include "format/onnx/proto.h"
#include "format/onnx/reader.h"

typedef struct {
    Wire *wire;
    GStringChunk *names; /* equal names are one pointer */
} Scan;

static char *scan_name(Scan *scan, Span text) {
    return g_string_chunk_insert_const(scan->names, wire_text(scan->wire, text));
}

static void scan_body(Scan *scan, Span graph, int depth, GPtrArray *used);

static void scan_node(Scan *scan, Span node, int depth, GPtrArray *used, GPtrArray *defined) {
    Field field, inner;
    while (wire_next(scan->wire, &node, &field)) {
        if (field.number == CALL_INPUT && span_size(field.payload) > 0)
            g_ptr_array_add(used, scan_name(scan, field.payload));
        else if (field.number == CALL_OUTPUT)
            g_ptr_array_add(defined, scan_name(scan, field.payload));
        else if (field.number == CALL_ATTRIBUTE && depth < MAX_NESTING)
            while (wire_next(scan->wire, &field.payload, &inner))
                if (inner.number == ATTRIBUTE_G || inner.number == ATTRIBUTE_GRAPHS)
                    scan_body(scan, inner.payload, depth + 1, used);
    }
}

/* Appends the names that a body takes from around it. */
static void scan_body(Scan *scan, Span graph, int depth, GPtrArray *used) {
    g_autoptr(GPtrArray) mentioned = g_ptr_array_new();
    g_autoptr(GPtrArray) defined = g_ptr_array_new();
    Field field;
    while (wire_next(scan->wire, &graph, &field)) {
        if (field.number == GRAPH_NODE) {
            scan_node(scan, field.payload, depth, mentioned, defined);
        } else if (field.number == GRAPH_INPUT || field.number == GRAPH_OUTPUT ||
                   field.number == GRAPH_INITIALIZER) {
            uint32_t number = field.number == GRAPH_INITIALIZER ? TENSOR_NAME : INFO_NAME;
            g_ptr_array_add(field.number == GRAPH_OUTPUT ? mentioned : defined,
                            scan_name(scan, wire_find(scan->wire, field.payload, number).payload));
        }
    }
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < defined->len; i++)
        g_hash_table_add(own, defined->pdata[i]);
    for (guint i = 0; i < mentioned->len; i++)
        if (!g_hash_table_contains(own, mentioned->pdata[i]))
            g_ptr_array_add(used, mentioned->pdata[i]);
}

typedef struct {
    Span span;
    guint next, end; /* what it uses, and has yet to wait for, among all used names */
    bool seen;
} Pending;

/* Emits a node after those that it waits for. A cycle is left for the reader to report. */
static void emit(Pending *node, const GPtrArray *used, GHashTable *producers, GPtrArray *stack,
                 GArray *sorted) {
    node->seen = true;
    g_ptr_array_add(stack, node);
    while (stack->len > 0) {
        Pending *top = stack->pdata[stack->len - 1];
        if (top->next == top->end) {
            g_array_append_val(sorted, top->span);
            g_ptr_array_remove_index(stack, stack->len - 1);
            continue;
        }
        Pending *producer = g_hash_table_lookup(producers, used->pdata[top->next++]);
        if (producer && !producer->seen) {
            producer->seen = true;
            g_ptr_array_add(stack, producer);
        }
    }
}

bool onnx_sort_nodes(Wire *wire, GArray *nodes) {
    g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    g_autoptr(GPtrArray) defined = g_ptr_array_new();
    g_autoptr(GHashTable) producers = g_hash_table_new(NULL, NULL);
    guint count = nodes->len;
    g_autofree Pending *pending = g_new0(Pending, count);
    for (guint i = 0; i < count; i++) {
        pending[i] = (Pending){g_array_index(nodes, Span, i), used->len};
        scan_node(&(Scan){wire, names}, pending[i].span, 0, used, defined);
        pending[i].end = used->len;
        while (defined->len > 0)
            g_hash_table_insert(producers, g_ptr_array_steal_index(defined, defined->len - 1),
                                &pending[i]);
    }
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    bool moved = false;
    g_array_set_size(nodes, 0);
    for (guint i = 0; i < count; i++) {
        if (pending[i].seen)
            moved = true;
        else
            emit(&pending[i], used, producers, stack, nodes);
    }
    return moved;
}
