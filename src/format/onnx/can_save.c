/* Refuses an edit that would give a file which does not load. */
#include "analysis/sizes/loader.h"
#include "format/onnx/types.h"
#include "format/onnx/writer.h"
#include "ir/journal.h"
#include "ops/onnx/signature.h"
#include "ops/record.h"
#include "ops/size_tensors.h"

static bool check_op(const Node *node, GError **error) {
    const NodeRecord *record = node->origin;
    const Program *program = node->graph->program;
    if ((record && record->op == node->op) || schema_of(node) || onnx_callee(node))
        return true;
    const char *domain = onnx_domain_of(node->op);
    if (!*domain)
        return fail(error, "opset %d of ONNX has no operator %s", program->opset, node->op);
    if (!g_hash_table_contains(((const ProgramRecord *)program->origin)->domains, domain))
        return fail(error, "%s is not known, and the model does not import the domain %s", node->op,
                    domain);
    return true;
}

static bool is_operand(const Arg *arg) {
    if (arg->kind != ARG_LIST)
        return arg->kind == ARG_VALUE || arg->kind == ARG_NONE;
    for (int i = 0; i < arg->list.count; i++)
        if (arg->list.items[i].kind != ARG_VALUE && arg->list.items[i].kind != ARG_NONE)
            return false;
    return true;
}

static bool check_arg(const Node *node, const NamedArg *named, GError **error) {
    const OnnxFile *file = node->graph->model->origin;
    const Arg *arg = &named->arg;
    if (!onnx_is_attribute(node, named))
        return is_operand(arg) ||
               fail(error, "%s: the input '%s' takes a tensor, such as a constant", node_name(node),
                    named->name);
    if (arg->kind == ARG_RAW ? g_hash_table_contains(file->raw_attributes, arg->text)
                             : arg->kind == ARG_NONE || onnx_attribute_kind(arg, NULL))
        return true;
    return fail(error, "%s: ONNX cannot store what the attribute '%s' holds", node_name(node),
                named->name);
}

static bool is_interface(const Graph *graph) {
    return !graph->parent && graph->program->index == 0;
}

static bool check_placeholder(const Value *value, GError **error) {
    const ValueRecord *record = value->origin;
    bool needs_type = value_is_weight(value) || is_interface(value->producer->graph);
    if (!needs_type || (record && record->typing.type == value->type) ||
        onnx_can_write_type(value->type))
        return true;
    g_autofree char *type = type_to_string(value->type);
    return fail(error, "%s: ONNX cannot store an input or weight of type %s", value->name, type);
}

static bool check_node(const Node *node, GError **error) {
    if (node->kind == NODE_PLACEHOLDER)
        return check_placeholder(node_result(node), error);
    for (int i = 0; i < node->n_args; i++) {
        if (node->kind == NODE_OUTPUT && node->args[i].arg.kind != ARG_VALUE)
            return fail(error, "an output of an ONNX graph has to be a value");
        if (node->kind == NODE_OPERATOR && !check_arg(node, &node->args[i], error))
            return false;
    }
    return node->kind == NODE_OUTPUT || check_op(node, error);
}

static bool check_public_names(const Graph *graph, GError **error) {
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < graph->output->n_args; i++) {
        Value *value = arg_as_value(&graph->output->args[i].arg);
        const char *name = *graph->output->args[i].name ? graph->output->args[i].name : value->name;
        const Value *namesake = graph_find_value(graph, name);
        const Value *earlier = g_hash_table_lookup(values, name);
        if (earlier && earlier != value)
            return fail(error, "two outputs would be named '%s'", name);
        if (namesake && namesake != value && namesake->kind == VALUE_INPUT)
            return fail(error, "an input and another value's output would both be named '%s'",
                        name);
        g_hash_table_insert(values, (char *)name, value);
    }
    return true;
}

/* A reshape's sizes stay hidden from the loader while they are computed. */
static bool check_loader(const Node *node, GError **error) {
    const Value *target = reshaping_target(node);
    if ((target && !target->storage) || !loader_misjudges(node))
        return true;
    if (target)
        return fail(error,
                    "at this size %s has a -1 beside a size of 0, which ONNX's loader refuses; "
                    "choose another size",
                    node_name(node));
    g_auto(LoaderView) view = loader_view(node->graph->model);
    return view.refused->len == 0 ||
           fail(error,
                "at this size ONNX's loader derives another shape for %s than it has, and so "
                "refuses %s; choose another size%s",
                node_name(node), node_name(view.refused->pdata[0]),
                family_of(node) == FAMILY_POOL ? ", or export the model at opset 22 or later" : "");
}

bool onnx_can_save(Model *model, guint mark, GError **error) {
    const GArray *edits = journal_pending(model);
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    bool names_changed = false;
    for (guint i = mark; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        Node *node = edit->node;
        if (!node || !node->live)
            continue;
        names_changed |= node->kind != NODE_OPERATOR || edit->kind == EDIT_NAME;
        if ((g_hash_table_add(checked, node) && !check_node(node, error)) ||
            (edit->kind == EDIT_TYPE && edit->value->type != edit->typing.type &&
             type_is_tensor(edit->typing.type) && !check_loader(node, error)))
            return false;
    }
    return !names_changed || check_public_names(model_program(model, 0)->graph, error);
}
