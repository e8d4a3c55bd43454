/* ExecuTorch's ETDump: for each run, an event for each instruction, and for each operator inside
 * XNNPACK. It does not name its method, and its times are ticks, which most hosts make nanoseconds.
 */
#include "analysis/cost/macs.h"
#include "base/intern.h"
#include "format/flatbuffers/flat.h"
#include "format/profile/samples.h"
#include "ops/record.h"
#include "ops/runtime.h"
#include <inttypes.h>
#include <string.h>

enum { DUMP_RUNS = 1 };
enum { RUN_EVENTS = 3 };
enum { EVENT_PROFILE };
enum { NAME, CHAIN, INSTRUCTION, INNER_NUMBER, INNER_NAME, START = 6, END };
enum { WORK_PER_BYTE = 64, WORK_ALLOWANCE = 1 << 20 };

#define KERNEL_PREFIX "native_call_"

typedef struct {
    const char *name;
    char instruction[sizeof "-2147483648:-2147483648"];
    bool is_inner; /* a delegate reported it */
    double ms;
} Event;

static GArray *read_events(FlatTable run) {
    GArray *events = g_array_new(FALSE, FALSE, sizeof(Event));
    FlatVector list = flat_vector(run, RUN_EVENTS, FLAT_OFFSET);
    for (uint32_t i = 0; i < list.count; i++) {
        FlatTable table = flat_table(flat_table_item(list, i), EVENT_PROFILE);
        uint64_t start = flat_uint(table, START, 8), end = flat_uint(table, END, 8);
        Event event = {flat_string(table, INNER_NAME), .is_inner = true,
                       .ms = (double)(end - MIN(start, end)) / 1e6};
        if (!*event.name && flat_has(table, INNER_NUMBER)) {
            g_autofree char *name =
                g_strdup_printf("event %" PRId64, flat_int(table, INNER_NUMBER, 4));
            event.name = intern_text(name);
        } else if (!*event.name) {
            event = (Event){flat_string(table, NAME), .ms = event.ms};
        }
        g_snprintf(event.instruction, sizeof event.instruction, "%d:%d",
                   (int)flat_int(table, CHAIN, 4),
                   flat_has(table, INSTRUCTION) ? (int)flat_int(table, INSTRUCTION, 4) : -1);
        if (table.at)
            g_array_append_val(events, event);
    }
    return events;
}

static bool is_call(const Event *event) {
    return !event->is_inner &&
           (g_str_equal(event->name, "OPERATOR_CALL") || g_str_equal(event->name, "DELEGATE_CALL"));
}

/* XNNPACK names its operators for what they do, as in "Convolution (NHWC, F32) IGEMM #1". */
static bool is_product(const char *event) {
    return strstr(event, "onvolution") || g_str_has_prefix(event, "Fully Connected") ||
           g_str_has_prefix(event, "Dynamic Fully") || g_str_has_prefix(event, "Batch Matrix");
}

static bool may_be(const char *event, const Node *node) {
    Family family = family_of(node);
    if (is_product(event) || macs_apply_to(node))
        return is_product(event) && macs_apply_to(node);
    if (g_str_has_prefix(event, "Transpose"))
        return family == FAMILY_PERMUTE;
    if (strstr(event, "Pooling") || g_str_has_prefix(event, "Mean") ||
        g_str_has_prefix(event, "Reduce"))
        return family == FAMILY_POOL || family == FAMILY_ADAPTIVE_POOL;
    if (g_str_has_prefix(event, "Copy"))
        return family == FAMILY_RESHAPE || family == FAMILY_IDENTITY || family == FAMILY_CONCAT;
    if (g_str_has_prefix(event, "Convert"))
        return family == FAMILY_CAST;
    if (g_str_has_prefix(event, "Binary"))
        return node->operands && node->operands->next_operand &&
               (family == FAMILY_ELEMENTWISE || family == FAMILY_OTHER);
    if (strstr(event, "Unary"))
        return node->operands && !node->operands->next_operand &&
               (family == FAMILY_ELEMENTWISE || family == FAMILY_CAST);
    /* The rest are spelt much as their nodes are: Divide and Div, HardSwish and Hardswish. */
    return node->kind == NODE_OPERATOR && g_ascii_strncasecmp(node_short_op(node), event, 3) == 0;
}

/* XNNPACK runs its nodes in order, but drops some and adds others. Products anchor the two lists.
 * Between two anchors, an event gets a node if that is the same from either end. */
static void match_stretch(const Event *events, Node **found, int count, Node *first, Node *end) {
    g_autofree Node **latest = g_new0(Node *, count + 1);
    Node *from = first, *to = end;
    for (int i = 0; i < count; i++) {
        Node *node = from;
        while (node != end && !may_be(events[i].name, node))
            node = node->next;
        found[i] = node != end ? node : NULL;
        from = node != end ? node->next : from;
    }
    for (int i = count; i-- > 0;) {
        Node *node = to;
        while (node != first && !may_be(events[i].name, node->previous))
            node = node->previous;
        latest[i] = node != first ? node->previous : NULL;
        to = latest[i] ? latest[i] : to;
        found[i] = found[i] == latest[i] ? found[i] : NULL;
    }
}

/* False if the events cannot be this body's. */
static bool match_inner(const Event *events, Node **found, int count, const Graph *body) {
    Node *first = body->first;
    int start = 0;
    for (int i = 0; i <= count; i++) {
        if (i < count && !is_product(events[i].name))
            continue;
        Node *anchor = first;
        while (anchor != body->output && !macs_apply_to(anchor))
            anchor = anchor->next;
        if ((anchor == body->output) != (i == count))
            return false;
        match_stretch(events + start, found + start, i - start, first, anchor);
        found[i] = anchor;
        first = anchor->next;
        start = i + 1;
    }
    return true;
}

static bool has_jumps(const Graph *graph) {
    FOR_EACH_NODE(node, graph)
        if (runtime_is_control(node))
            return true;
    return false;
}

/* The nodes that the events are, by their index; or NULL and why. `numbered` has the instructions.
 */
static Node **match_run(const GArray *events, const Graph *graph, GHashTable *numbered,
                        GError **error) {
    const Event *all = (const Event *)(void *)events->data;
    g_autofree Node **found = g_new0(Node *, events->len + 1);
    guint n_calls = 0;
    for (guint i = 0, end; i < events->len; i = end) {
        Node *node = g_hash_table_lookup(numbered, all[i].instruction);
        const char *kernel = g_str_has_prefix(all[i].name, KERNEL_PREFIX)
                                 ? all[i].name + strlen(KERNEL_PREFIX)
                                 : NULL;
        bool is_delegate = all[i].is_inner || g_str_equal(all[i].name, "DELEGATE_CALL");
        end = i + 1;
        if (!kernel && !all[i].is_inner && !is_call(&all[i]))
            continue;
        if (!node || runtime_is_delegate(node) != is_delegate ||
            (kernel && !strstr(node->op, kernel))) {
            fail(error, "it ran %s as instruction %s, where %s has %s",
                 kernel        ? kernel
                 : is_delegate ? "a delegate"
                               : "a kernel",
                 all[i].instruction, graph->name, node ? node->op : "none");
            return NULL;
        }
        n_calls += is_call(&all[i]);
        found[i] = is_call(&all[i]) ? node : NULL;
        while (all[i].is_inner && end < events->len && all[end].is_inner &&
               g_str_equal(all[end].instruction, all[i].instruction))
            end++;
        if (all[i].is_inner && node->n_bodies && strstr(all[i].name, " #") &&
            !match_inner(all + i, found + i, (int)(end - i), node->bodies[0])) {
            fail(error,
                 "its delegate at %s has another number of convolutions and products than %s",
                 all[i].instruction, node->bodies[0]->name);
            return NULL;
        }
        found[end] = NULL;
    }
    if (n_calls == g_hash_table_size(numbered) || has_jumps(graph))
        return g_steal_pointer(&found);
    fail(error, "it ran %u instructions, and %s has %u", n_calls, graph->name,
         g_hash_table_size(numbered));
    return NULL;
}

static void add_run(Samples *samples, const GArray *events, Node **found, GHashTable *numbered) {
    double whole = -1;
    for (guint i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        g_autofree char *key = g_strconcat(event->instruction, event->name, NULL);
        if (event->is_inner)
            samples_add(samples, key,
                        (Timing){found[i], g_hash_table_lookup(numbered, event->instruction),
                                 event->name, event->ms});
        else if (is_call(event))
            samples_add(samples, key, (Timing){found[i], .ms = event->ms});
        else if (g_str_equal(event->name, "Method::execute"))
            whole = event->ms;
    }
    samples_end_run(samples, whole);
}

static bool has_calls(const GArray *events) {
    for (guint i = 0; i < events->len; i++)
        if (is_call(&g_array_index(events, Event, i)))
            return true;
    return false;
}

/* Takes the runs that fit this method. `why` keeps the first reason that one does not. */
static bool read_runs(Program *program, const GPtrArray *runs, const char *path, GError **why) {
    g_autoptr(Samples) samples = samples_new();
    g_autoptr(GHashTable) numbered = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_NODE(node, program->graph)
        if (node->instruction && !runtime_is_control(node))
            g_hash_table_insert(numbered, (char *)node->instruction, node);
    for (guint i = 0; i < runs->len; i++) {
        g_autofree Node **found =
            match_run(runs->pdata[i], program->graph, numbered, *why ? NULL : why);
        if (found)
            add_run(samples, runs->pdata[i], found, numbered);
    }
    return samples_finish(samples, program, path);
}

bool etdump_read(Model *model, Source *source, GError **error) {
    uint64_t size = source_size(source), budget = WORK_PER_BYTE * size + WORK_ALLOWANCE;
    g_autoptr(Flat) whole = flat_open(source, 0, size, &budget);
    uint64_t prefix = flat_has_magic(whole, 4, "ED00") ? 0 : 4;
    g_autoptr(Flat) flat = flat_open(source, prefix, size - prefix, &budget);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    FlatVector list = flat_vector(flat_root(flat), DUMP_RUNS, FLAT_OFFSET);
    for (uint32_t i = 0; i < list.count; i++) {
        g_autoptr(GArray) events = read_events(flat_table_item(list, i));
        if (has_calls(events))
            g_ptr_array_add(runs, g_steal_pointer(&events));
    }
    if (!flat_check(flat, error))
        return false;
    if (runs->len == 0)
        return fail(error, "it holds no times; run the method with ExecuTorch's event tracer on");
    g_autoptr(GError) why = NULL;
    for (guint i = 0; i < model->programs->len; i++)
        if (read_runs(model_program(model, i), runs, source_path(source), &why))
            return true;
    return fail(error, "it is not a profile of this model: %s; profile this .pte",
                why ? why->message : "no run fits");
}
