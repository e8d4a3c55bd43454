/* ONNX Runtime's profile: a JSON list of events, in microseconds. They are those of the graph that
 * the runtime optimized, so some are no node of the file. */
#include "format/profile/samples.h"
#include "format/pt2/read/pull.h"
#include "ops/record.h"

#define KERNEL_SUFFIX "_kernel_time"

typedef struct {
    char *name, *op;
    double ms;
    int64_t index;
    int rank; /* of its first result */
    int64_t sizes[MAX_RANK];
} Event;

static void event_clear(Event *event) {
    g_free(event->name);
    g_free(event->op);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Event, event_clear)

/* [{"float": [1, 64]}, ...] */
static void read_shapes(Pull *pull, Event *event) {
    PULL_ITEMS(pull) {
        if (event->rank != RANK_UNKNOWN) {
            pull_skip(pull);
            continue;
        }
        PULL_MEMBERS(dtype, pull) {
            event->rank = 0;
            PULL_ITEMS(pull) {
                event->sizes[MIN(event->rank, MAX_RANK - 1)] = pull_int(pull);
                event->rank = MIN(event->rank + 1, MAX_RANK);
            }
        }
    }
}

static void read_details(Pull *pull, Event *event) {
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "op_name") && !event->op)
            event->op = g_strdup(pull_string(pull).text);
        else if (KEY_IS(key, "node_index") && pull_peek(pull) == PULL_STRING)
            event->index = g_ascii_strtoll(pull_string(pull).text, NULL, 10);
        else if (KEY_IS(key, "output_type_shape"))
            read_shapes(pull, event);
        else
            pull_skip(pull);
    }
}

static void read_event(Pull *pull, Event *event) {
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "name") && !event->name)
            event->name = g_strdup(pull_string(pull).text);
        else if (KEY_IS(key, "dur"))
            event->ms = pull_double(pull) / 1000;
        else if (KEY_IS(key, "args"))
            read_details(pull, event);
        else
            pull_skip(pull);
    }
}

/* A node without a name goes by its operator and its index; one that was rewritten by its own name
 * or its result's, with more after it. */
static Node *find_node(const Model *model, const GPtrArray *in_order, const Event *event) {
    static const char *const additions[] = {"_nchwc",  "_token_",    "_quant",
                                            "/Matmul", "/MatMulAdd", "/Gemm"};
    g_autofree char *unnamed = g_strdup_printf("%s_%" G_GINT64_FORMAT, event->op, event->index);
    g_autofree char *name =
        g_strdup(event->name + (g_str_has_prefix(event->name, "fused ") ? strlen("fused ") : 0));
    Node *node = model_find_node(model, NULL, name);
    if (!node && g_str_equal(name, unnamed) && event->index >= 0 && event->index < in_order->len &&
        g_str_equal(node_short_op(in_order->pdata[event->index]), event->op))
        return in_order->pdata[event->index];
    for (size_t i = 0; !node && i < G_N_ELEMENTS(additions); i++) {
        char *addition = g_strrstr(name, additions[i]);
        if (addition) {
            *addition = '\0';
            node = model_find_node(model, NULL, name);
        }
    }
    return node && node->kind == NODE_OPERATOR ? node : NULL;
}

/* The runtime pads channels for its own layout, but then it changes the name. */
static bool contradicts(const Event *event, const Node *node) {
    const Type *type = node->n_results ? node->results[0]->type : type_unknown();
    int64_t size;
    if (!g_str_equal(event->name, node_name(node)) ||
        !g_str_equal(event->op, node_short_op(node)) || event->rank != type->rank)
        return false;
    int64_t ours = 1, theirs = 1;
    for (int i = 0; i < type->rank; i++) {
        if (!sym_as_int(type->sizes[i], &size) || size > G_MAXINT32 || event->sizes[i] < 0)
            return false;
        ours = (int64_t)((uint64_t)ours * (uint64_t)size);
        theirs = (int64_t)((uint64_t)theirs * (uint64_t)event->sizes[i]);
    }
    /* It may have moved a transpose past the node, so only the number of elements tells. */
    return ours != theirs;
}

bool onnxruntime_profile_read(Model *model, Source *source, GError **error) {
    if (source_size(source) > G_MAXUINT32)
        return fail(error, "it is larger than 4 GiB; profile fewer runs");
    Program *program = model_program(model, 0);
    g_autoptr(Pull) pull =
        pull_from_storage(storage_in_file(model, source, 0, source_size(source)));
    g_autoptr(Samples) samples = samples_new();
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    guint n_events = 0, n_found = 0;
    FOR_EACH_NODE(node, program->graph)
        if (node->kind == NODE_OPERATOR && family_of(node) != FAMILY_CONSTANT)
            g_ptr_array_add(in_order, node);

    PULL_ITEMS(pull) {
        g_auto(Event) event = {.index = -1, .rank = RANK_UNKNOWN};
        read_event(pull, &event);
        if (g_strcmp0(event.name, "model_run") == 0)
            samples_end_run(samples, event.ms);
        if (!event.name || !event.op || !g_str_has_suffix(event.name, KERNEL_SUFFIX))
            continue;
        event.name[strlen(event.name) - strlen(KERNEL_SUFFIX)] = '\0';
        Node *node = find_node(model, in_order, &event);
        if (node && contradicts(&event, node))
            return fail(
                error,
                "it is not a profile of this model: its %s gives another shape; profile this one",
                event.name);
        /* What the runtime adds of its own counts neither way. */
        n_events += node || !g_str_has_prefix(event.op, "Reorder");
        n_found += node != NULL;
        samples_add(samples, event.name, (Timing){node, NULL, event.name, event.ms});
    }
    if (!pull_finish(pull, error))
        return false;
    if (n_found * 3 < n_events)
        return fail(error,
                    "it is not a profile of this model: only %u of its %u events are nodes here; "
                    "profile this one",
                    n_found, n_events);
    return samples_finish(samples, program, source_path(source)) ||
           fail(error, "it holds no times of nodes; run the session before end_profiling()");
}
