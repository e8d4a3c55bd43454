/* Infers a body or a function for one use, in a Frame, and leaves its own types as they were. */
#include "ops/onnx/rules/rules.h"

enum { MAX_DEPTH = 32 };

/* `caller` hears of assumptions and problems; it is NULL for a body, which reports its own. */
static void evaluate_node(const Site *site, Frame *frame, Loans *loans, const Node *node,
                          Inference *caller) {
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    g_autoptr(GPtrArray) unheard = g_ptr_array_new();
    Inference inference = {.node = node,
                           .ranges = site->ranges,
                           .types = types,
                           .assumptions = caller ? caller->assumptions : unheard,
                           .assuming = site->inference->assuming,
                           .first_assumed = site->inference->first_assumed};
    onnx_infer_in(&inference, frame);
    site->inference->diverges |= inference.diverges;
    site->inference->first_assumed = inference.first_assumed;
    if (inference.status == INFER_INVALID && caller)
        infer_invalid(caller, "calls %s, which %s", node_name(node), inference.problem);
    g_free(inference.problem);
    for (int i = 0; inference.status != INFER_NO_RULE && i < node->n_results; i++)
        loans_lend(loans, node->results[i],
                   inference.status == INFER_OK ? types->pdata[i] : type_unknown());
}

static GPtrArray *evaluate(Site *site, const Graph *graph, const GPtrArray *inputs, bool is_call) {
    const Frame *around = site->frame;
    Frame frame = {is_call ? site : around ? around->call : NULL, around ? around->depth + 1 : 0};
    g_auto(Loans) loans = NULL;
    GPtrArray *outputs = g_ptr_array_new();
    guint position = 0;
    FOR_EACH_NODE(node, graph) {
        if (!infer_spend(site->inference) || frame.depth > MAX_DEPTH)
            return outputs;
        if (node->kind == NODE_OPERATOR)
            evaluate_node(site, &frame, &loans, node, is_call ? site->inference : NULL);
        else if (node->kind == NODE_PLACEHOLDER && !value_is_weight(node_result(node)) &&
                 position < inputs->len)
            loans_lend(&loans, node_result(node), inputs->pdata[position++]);
    }
    FOR_EACH_OPERAND(use, graph->output)
        g_ptr_array_add(outputs, (Type *)site_type(site, use->value));
    return outputs;
}

GPtrArray *onnx_evaluate_body(Site *site, const Graph *body, const GPtrArray *inputs) {
    return evaluate(site, body, inputs, false);
}

void onnx_infer_call(Site *site, const Program *function) {
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    for (guint i = 0; i < site->inputs->len; i++) {
        Type type = *site_input(site, i);
        Content content;
        if (type.n_content == 0 && site_content(site, i, &content)) {
            type.n_content = content.count;
            type.content = content.items;
        }
        g_ptr_array_add(inputs, (Type *)type_intern(&type));
    }
    g_autoptr(GPtrArray) outputs = evaluate(site, function->graph, inputs, true);
    for (guint i = 0; i < outputs->len; i++)
        infer_result(site->inference, outputs->pdata[i]);
}

const Graph *onnx_body(const Site *site, const char *name) {
    const Arg *arg = node_arg(site->node, name);
    return arg && arg->kind == ARG_GRAPH ? arg->graph : NULL;
}

const Type *onnx_join_types(const Type *a, const Type *b) {
    if (a == b)
        return a;
    if (a->kind != b->kind || a->kind == TYPE_OPAQUE)
        return type_unknown();
    if (a->element && b->element)
        return type_intern(
            &(Type){.kind = a->kind, .element = onnx_join_types(a->element, b->element)});
    if (!type_is_tensor(a))
        return type_unknown();
    Type joined = shape_of_rank(a->rank == b->rank ? a->rank : RANK_UNKNOWN);
    joined.dtype = a->dtype ? a->dtype : b->dtype;
    for (int i = 0; i < joined.rank; i++)
        joined.sizes[i] = a->sizes[i] == b->sizes[i] ? a->sizes[i] : NULL;
    return type_intern(&joined);
}
