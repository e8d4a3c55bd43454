/* Gives a model's images, where they enter and leave it, the layout of cameras and accelerators. */
#include "analysis/layout/axes.h"
#include "ops/build.h"
#include "pass/layout/restride.h"
#include "pass/runner.h"
#include "target/target.h"

static const PassOption options[] = {
    {"inputs", OPTION_STRING, NULL, "Their names, as in a,b, or none; else each that is an image"},
    {"outputs", OPTION_STRING, NULL, "The same for outputs"},
    {NULL},
};

enum { RANK = 4 };
static const int to_last[RANK] = {0, 2, 3, 1}, to_first[RANK] = {0, 3, 1, 2};

/* An input or an output, as callers know it. */
typedef struct {
    const char *name;
    Value *value;
    const Type *old_type;
    int position; /* among the output node's arguments; -1 for an input */
    bool is_chosen;
} Port;

static Value *value_of(const Graph *graph, const Port *port) {
    return port->position < 0 ? port->value
                              : arg_as_value(&graph->output->args[port->position].arg);
}

static void list_ports(const Graph *graph, GArray *inputs, GArray *outputs) {
    FOR_EACH_PLACEHOLDER(value, graph)
        if (value->kind == VALUE_INPUT)
            g_array_append_val(inputs, ((Port){value->name, value, value->type, -1}));
    for (int i = 0; i < graph->output->n_args; i++) {
        const NamedArg *output = &graph->output->args[i];
        Value *value = arg_as_value(&output->arg);
        if (value && output->role != ROLE_WRITE_BACK && output->role != ROLE_OTHER_OUTPUT)
            g_array_append_val(outputs, ((Port){*output->name ? output->name : value->name, value,
                                                value->type, i}));
    }
}

/* Without a convolution to say so, the permute that an earlier run left is the only sign. */
static bool has_channels_last_shape(const Port *port) {
    const Value *value = port->value;
    const Node *beside = port->position >= 0  ? value->producer
                         : value->n_uses == 1 ? value->first_use->node
                                              : NULL;
    int axes[MAX_RANK];
    if (axes_of(value))
        return g_str_equal(axes_of(value), "NHWC");
    return beside && role_permute(beside, axes) && !value->producer->graph->dialect->has_strides &&
           memcmp(axes, port->position >= 0 ? to_last : to_first, sizeof to_last) == 0;
}

static bool choose(PassContext *context, GArray *ports, const char *option, GError **error) {
    const char *text = option_text(pass_options(context), option);
    g_auto(GStrv) names = g_strsplit(text && !g_str_equal(text, "none") ? text : "", ",", -1);
    Port *first = (Port *)(void *)ports->data;
    for (Port *port = first; !text && port < first + ports->len; port++) {
        port->is_chosen = g_strcmp0(axes_of(port->value), "NCHW") == 0;
        if (port->value->type->rank == RANK && !axes_of(port->value) &&
            !has_channels_last_shape(port))
            pass_note(context, "left %s: nothing shows that it is an image; if it is, add %s=%s",
                      port->name, option, port->name);
    }
    for (char **name = names; *name; name++) {
        Port *port = first;
        g_strstrip(*name);
        while (port < first + ports->len && !g_str_equal(port->name, *name))
            port++;
        if (port == first + ports->len)
            return fail(error, "%s: there is none named '%s'; `dimscope info` lists them", option,
                        *name);
        if (port->value->type->rank != RANK)
            return fail(error, "%s is no image, which has the 4 dims N, C, H and W", *name);
        port->is_chosen = !has_channels_last_shape(port);
    }
    return true;
}

static bool restride_input(G_GNUC_UNUSED PassContext *context, Node *site, void *aliases,
                           GError **error) {
    Value *input = node_result(site);
    const Node *reader = aliases_storage_reader(aliases, input);
    if (reader)
        return decline(error, "%s reads its storage directly", node_name(reader));
    edit_set_type(input, type_with_order(input->type, to_last, value_ranges(input)), false);
    return true;
}

static bool reshape_input(G_GNUC_UNUSED PassContext *context, Node *site, G_GNUC_UNUSED void *data,
                          GError **error) {
    Value *input = node_result(site);
    Type draft = *type_shown(input->type);
    for (int i = 0; i < RANK; i++)
        draft.sizes[i] = type_shown(input->type)->sizes[to_last[i]];
    edit_set_type(input, type_with_named_sizes(type_intern(&draft)), false);
    Value *as_before = build_permute(site->graph->last_placeholder->next, input, to_first, error);
    if (as_before)
        edit_replace_uses(input, as_before);
    return as_before != NULL;
}

/* An output that is not chosen keeps the strides that it had. */
static bool convert_output(G_GNUC_UNUSED PassContext *context, Node *site, void *data,
                           GError **error) {
    const Port *port = data;
    Graph *graph = site->graph;
    Value *value = value_of(graph, port), *converted;
    if (!graph->dialect->has_strides) {
        converted = build_permute(graph->output, value, to_last, error);
    } else {
        const Ranges *ranges = value_ranges(value);
        const Type *wanted =
            port->is_chosen ? type_with_order(value->type, to_last, ranges) : port->old_type;
        if (!type_has_strides(wanted) || type_same_layout(wanted, value->type, ranges))
            return true;
        g_autoptr(Aliases) aliases = aliases_new(graph);
        if (aliases_are_external(aliases, value))
            return decline(
                error,
                "as an output it shares memory with an input or a weight, and a copy would not");
        converted = build_restride(graph->output, value, wanted, error);
    }
    if (converted)
        edit_set_use(&graph->output->args[port->position].arg.use, converted);
    return converted != NULL;
}

/* Its notes are passed on. */
static bool run_other(PassContext *context, const char *spec, GError **error) {
    if (!pass_settle(context, NULL, error))
        return false;
    g_autoptr(PassResult) result = pass_run(pass_model(context), spec, error);
    pass_trust_types(context);
    for (guint i = 0; result && i < result->notes->len; i++)
        pass_note(context, "%s", (const char *)result->notes->pdata[i]);
    return result && pass_settle(context, NULL, error);
}

static bool convert_outputs(PassContext *context, Graph *graph, GArray *outputs, GError **error) {
    if (!pass_settle(context, NULL, error))
        return false;
    for (guint i = 0; i < outputs->len; i++) {
        Port *port = &g_array_index(outputs, Port, i);
        Node *site = value_of(graph, port)->producer;
        if (graph->dialect->has_strides)
            pass_rewrite(context, site, convert_output, port);
        else if (port->is_chosen)
            port->is_chosen = pass_rewrite(context, site, convert_output, port);
    }
    return pass_settle(context, NULL, error);
}

static bool has_changed(const Graph *graph, const Port *port) {
    const Type *now = value_of(graph, port)->type;
    return graph->dialect->has_strides
               ? type_has_strides(now) &&
                     !type_same_layout(port->old_type, now, graph_ranges(graph))
               : port->is_chosen;
}

/* Returns how many it told of. */
static guint tell_callers(PassContext *context, const Graph *graph, const GArray *ports) {
    guint count = 0;
    for (guint i = 0; i < ports->len; i++) {
        const Port *port = &g_array_index(ports, Port, i);
        if (!has_changed(graph, port))
            continue;
        const Type *type = value_of(graph, port)->type;
        g_autoptr(GString) text = g_string_new(NULL);
        type_append_shape(text, type);
        type_append_layout(g_string_append(text, graph->dialect->has_strides ? ", " : " (NHWC)"),
                           type, graph_ranges(graph));
        if (port->position < 0)
            pass_note(context, "callers now pass %s as %s: %s.%s", port->name, text->str,
                      port->name,
                      graph->dialect->has_strides ? "contiguous(memory_format=torch.channels_last)"
                                                  : "transpose(0, 2, 3, 1)");
        else
            pass_note(context, "callers now get %s as %s", port->name, text->str);
        count++;
    }
    return count;
}

static bool run(PassContext *context, Graph *graph, GError **error) {
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(Port));
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(Port));
    Target target = target_of(graph->program);
    bool has_strides = graph->dialect->has_strides;
    list_ports(graph, inputs, outputs);
    if (!choose(context, inputs, "inputs", error) || !choose(context, outputs, "outputs", error))
        return false;
    if (target.backend && target.backend->ignores_dim_order)
        return fail(error, "%s is not known to heed dim orders, so its images stay contiguous",
                    target.backend->title);
    guint mark = journal_pending(graph->model)->len;
    g_autoptr(Aliases) aliases = aliases_new(graph);
    for (guint i = 0; i < inputs->len; i++) {
        Port *port = &g_array_index(inputs, Port, i);
        if (port->is_chosen)
            port->is_chosen =
                restride_rewrite(context, aliases, port->value, port->value->producer,
                                 has_strides ? restride_input : reshape_input, aliases);
    }
    if (!convert_outputs(context, graph, outputs, error))
        return false;
    if (journal_pending(graph->model)->len == mark)
        return true;
    /* With no back end, the portable kernels run it all, and many of them misread another order. */
    bool is_portable = has_strides && !target.backend;
    if ((!has_strides && !run_other(context, "fuse-permutes", error)) ||
        (is_portable && (!run_other(context, "legalize-dim-order", error) ||
                         !convert_outputs(context, graph, outputs, error))))
        return false;
    if (tell_callers(context, graph, inputs) > 0 && has_strides)
        pass_note(context, "the file's example inputs are as they were: convert them too before "
                           "you quantize or export it again");
    tell_callers(context, graph, outputs);
    if (has_strides && target.backend)
        pass_note(context,
                  "no copies were added for what %s does not take; `check` on the .pte finds those "
                  "that the portable kernels need",
                  target.backend->title);
    return true;
}

const Pass channels_last_pass = {
    .name = "channels-last",
    .summary = "Give image inputs and outputs the layout that cameras and accelerators use",
    .options = options,
    .visit = VISIT_ONCE,
    .keeps_meaning = true,
    .run = run,
};
