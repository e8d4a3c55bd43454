/* Where a node comes from in the model's source, as exporters record it. */
#include "format/onnx/proto.h"
#include "format/onnx/reader.h"

enum { MAX_MODULE_DEPTH = 32, MAX_PROVENANCE = 16 << 10 };

/* PyTorch's tracing exporter repeats the container in the name of an item: "block/block.1". */
static void append_scope(GString *path, const char *previous, const char *scope) {
    size_t length = strlen(previous);
    if (length > 0 && g_str_has_prefix(scope, previous) && scope[length] == '.')
        g_string_append(path, scope + length);
    else
        g_string_append_printf(path, "%s%s", path->len ? "." : "", scope);
}

const Module *onnx_module_of_name(Model *model, const char *name) {
    if (!strchr(name, '/') || strlen(name) > MAX_PROVENANCE)
        return NULL;
    /* TensorFlow joins the names of fused nodes with semicolons. */
    g_autofree char *scopes = g_strndup(name, strcspn(name, ";"));
    g_autoptr(GString) path = g_string_new(NULL);
    const Module *module = NULL;
    const char *previous = "";
    for (char *scope = scopes, *end; (end = strchr(scope, '/')); scope = end + 1) {
        *end = '\0';
        if (!*scope || (module && module->depth >= MAX_MODULE_DEPTH))
            continue;
        append_scope(path, previous, scope);
        module = model_module(model, module, path->str, NULL);
        previous = scope;
    }
    return module;
}

/* ": Net/layers.0: torch.nn.Linear/linear: aten.linear.default", where the last is the node. */
static const Module *module_of_namespace(Model *model, char *text) {
    const Module *module = NULL;
    for (char *scope = text, *end; (end = strchr(scope, '/')); scope = end + 1) {
        *end = '\0';
        char *separator = strstr(scope, ": ");
        if (!separator || separator == scope || (module && module->depth >= MAX_MODULE_DEPTH))
            continue;
        *separator = '\0';
        const char *dot = strrchr(separator + 2, '.');
        module = model_module(model, module, scope, dot ? dot + 1 : separator + 2);
    }
    return module;
}

/* The innermost frame of a Python traceback, as "model.py:61" and the line's text. */
static const char *source_of_trace(Model *model, char *trace) {
    char *frame = g_strrstr(trace, "File \"");
    char *quote = frame ? strstr(frame, "\", line ") : NULL;
    if (!quote || quote < frame + strlen("File \""))
        return NULL;
    *quote = '\0';
    char *rest = quote + strlen("\", line ");
    g_autoptr(GString) source = g_string_new(frame + strlen("File \""));
    g_string_append_printf(source, ":%.*s", (int)strspn(rest, "0123456789"), rest);
    char *code = strchr(rest, '\n');
    if (code) {
        code += strspn(code, "\n ");
        g_string_append_printf(source, "\n%.*s", (int)strcspn(code, "\n"), code);
    }
    return model_intern(model, source->str);
}

void onnx_read_provenance(Wire *wire, Span entry, Node *node) {
    Span key = wire_find(wire, entry, ENTRY_KEY).payload;
    bool is_namespace = wire_text_is(wire, key, "namespace");
    if (!is_namespace && !wire_text_is(wire, key, "pkg.torch.onnx.stack_trace"))
        return;
    Span value = wire_find(wire, entry, ENTRY_VALUE).payload;
    char text[MAX_PROVENANCE + 1];
    if (span_size(value) > MAX_PROVENANCE || !wire_read(wire, value, text))
        return;
    text[span_size(value)] = '\0';
    ((NodeRecord *)node->origin)->is_placed |= is_namespace;
    if (is_namespace)
        node->module = module_of_namespace(node->graph->model, text);
    else
        node->source = source_of_trace(node->graph->model, text);
}

/* "block.0.conv" for a node with the weight "block.0.conv.weight". Levels above it are made only
 * if `makes_levels`, since exporters leave out those that are plain lists. */
static const Module *module_of_weight(const Node *node, bool makes_levels) {
    const Use *use = node->operands ? node->operands->next_operand : NULL;
    const char *name = use && value_is_weight(use->value) ? use->value->name : "";
    if (!g_str_has_suffix(name, ".weight") || strlen(name) > MAX_PROVENANCE)
        return NULL;
    Model *model = node->graph->model;
    const Module *module = NULL;
    for (const char *dot = strchr(name + 1, '.'); dot; dot = strchr(dot + 1, '.')) {
        g_autofree char *path = g_strndup(name, (size_t)(dot - name));
        bool is_level = makes_levels || !strchr(dot + 1, '.') || model_find_module(model, path);
        if (is_level && (!module || module->depth < MAX_MODULE_DEPTH))
            module = model_module(model, module, path, NULL);
    }
    return module;
}

static bool is_placed(const Node *node) {
    return node->module || (node->origin && ((const NodeRecord *)node->origin)->is_placed);
}

void onnx_place_strays(Graph *graph) {
    bool any_placed = false;
    FOR_EACH_NODE(node, graph)
        any_placed |= is_placed(node);
    Node *last = NULL;
    FOR_EACH_NODE(node, graph) {
        if (node->kind == NODE_OPERATOR && !is_placed(node))
            node->module = module_of_weight(node, !any_placed);
        if (!is_placed(node))
            continue;
        const Module *around = last && node->module ? last->module : NULL;
        while (around && !module_is_within(node->module, around))
            around = around->parent;
        for (Node *stray = last ? last->next : node; stray != node; stray = stray->next)
            stray->module = around;
        last = node;
    }
}
