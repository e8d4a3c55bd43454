/* Inference over a whole model. */
#include "base/progress.h"
#include "ir/edit.h"
#include "ops/propagate.h"

typedef struct {
    PropagateMode mode;
    /* The inputs' symbols, where a file's word on results is only a declaration; else NULL. ONNX's
     * exporters store made-up names, such as unk__3, for sizes that they could not derive, and a
     * size in the inputs' own terms says more. */
    GHashTable *real_symbols;
    guint visited, total;
} Sweep;

static bool is_made_up(const Sweep *sweep, Sym size) {
    if (!sweep->real_symbols)
        return false;
    for (int i = 0; i < size->n_args; i++)
        if (is_made_up(sweep, size->args[i]))
            return true;
    return size->kind == SYM_SYMBOL && !g_hash_table_contains(sweep->real_symbols, size);
}

static const Type *filled(const Sweep *sweep, const Type *stored, const Type *inferred) {
    if (stored->kind == TYPE_UNKNOWN)
        return inferred;
    if (stored->kind != inferred->kind || (stored->rank >= 0 && stored->rank != inferred->rank))
        return stored;
    Type draft = *stored;
    draft.rank = inferred->rank;
    draft.dtype = stored->dtype ? stored->dtype : inferred->dtype;
    draft.scalar = stored->scalar ? stored->scalar : inferred->scalar;
    draft.offset = stored->offset ? stored->offset : inferred->offset;
    if (inferred->element)
        draft.element =
            stored->element ? filled(sweep, stored->element, inferred->element) : inferred->element;
    for (int i = 0; i < draft.rank; i++) {
        if (inferred->sizes[i] && (!draft.sizes[i] || is_made_up(sweep, draft.sizes[i])))
            draft.sizes[i] = inferred->sizes[i];
        draft.strides[i] = draft.strides[i] ? draft.strides[i] : inferred->strides[i];
    }
    return type_intern(&draft);
}

/* ONNX's stored shapes are hints that runtimes do not rely on, and tools that resize a model's
 * inputs leave them behind. An exporter may know more than inference, so only a plain conflict
 * counts. */
static bool is_stale(const Sweep *sweep, const Type *stored, const Type *inferred) {
    if (!sweep->real_symbols)
        return false;
    if (stored->dtype && inferred->dtype && stored->dtype != inferred->dtype)
        return true;
    if (stored->rank < 0 || inferred->rank < 0)
        return false;
    for (int i = 0; i < stored->rank && stored->rank == inferred->rank; i++) {
        Sym size = inferred->sizes[i];
        if (size && size != stored->sizes[i] && sym_as_int(stored->sizes[i], NULL) &&
            size->n_args == 0 && !is_made_up(sweep, size))
            return true;
    }
    return stored->rank != inferred->rank;
}

static const Type *with_content_of(const Type *type, const Type *inferred) {
    if (inferred->n_content == 0 || type->kind != inferred->kind || type->rank != inferred->rank)
        return type;
    Type draft = *type;
    draft.n_content = inferred->n_content;
    draft.content = inferred->content;
    return type_intern(&draft);
}

static void take(const Sweep *sweep, Value *value, const Type *inferred) {
    if (!inferred || value->type->kind == TYPE_NONE || inferred == value->type)
        return;
    const Type *stored = type_shown(value->type), *shown = type_shown(inferred);
    bool stale = value->kind == VALUE_RESULT && is_stale(sweep, stored, shown);
    value->producer->graph->model->has_stale_types |= stale;
    const Type *type =
        stale && sweep->mode == PROPAGATE_CORRECT ? shown : filled(sweep, stored, shown);
    /* No file stores content, so a type that gains only that is still the stored one. */
    bool derived = value->derived || type != stored;
    type = with_content_of(type, shown);
    edit_set_type(value, sweep->real_symbols ? infer_beside(value, inferred, type) : type, derived);
}

/* What was derived from a stale shape is stale too. */
static void forget(const Sweep *sweep, Value *value) {
    bool doubted =
        sweep->mode == PROPAGATE_FORGET || (sweep->mode == PROPAGATE_CORRECT && value->derived);
    if (doubted && value->type->kind != TYPE_NONE)
        edit_set_type(value, type_unknown(), true);
}

static bool walk_graph(Sweep *sweep, Graph *graph, GError **error);

static bool walk_body(Sweep *sweep, const Node *owner, Graph *body, GError **error) {
    g_autoptr(GPtrArray) types = infer_body_inputs(owner, body);
    const Node *input = body->first;
    for (guint i = 0; i < types->len && input->kind == NODE_PLACEHOLDER; i++, input = input->next) {
        if (types->pdata[i])
            forget(sweep, node_result(input));
        take(sweep, node_result(input), types->pdata[i]);
    }
    return walk_graph(sweep, body, error);
}

static bool is_complete(const Node *node) {
    for (int i = 0; i < node->n_results; i++)
        if (!type_has_shape(node->results[i]->type) || !type_has_strides(node->results[i]->type))
            return false;
    return true;
}

static bool walk_graph(Sweep *sweep, Graph *graph, GError **error) {
    FOR_EACH_NODE(node, graph) {
        if (sweep->visited++ % 1024 == 0 &&
            !progress_report("Inferring shapes", sweep->visited, sweep->total, error))
            return false;
        for (int i = 0; i < node->n_bodies; i++)
            if (!walk_body(sweep, node, node->bodies[i], error))
                return false;
        for (int i = 0; i < node->n_results && node->kind == NODE_OPERATOR; i++)
            forget(sweep, node->results[i]);
        if (node->kind != NODE_OPERATOR || (!sweep->real_symbols && is_complete(node)))
            continue;
        g_autoptr(Inference) inference = infer_node(node);
        bool usable = inference->status == INFER_OK || inference->status == INFER_ILLEGAL_VIEW;
        for (guint i = 0; i < (guint)node->n_results; i++)
            take(sweep, node->results[i],
                 usable && i < inference->types->len ? inference->types->pdata[i] : type_unknown());
    }
    return true;
}

/* Only the model's own inputs are a contract: a function gets whatever its callers give. */
static GHashTable *take_inputs(const Program *program) {
    GHashTable *symbols = g_hash_table_new(NULL, NULL);
    bool is_function =
        program->index > 0 && model_program(program->model, 0)->graph->dialect->only_declares;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    FOR_EACH_PLACEHOLDER(value, program->graph) {
        if (program->model->loading && value->kind == VALUE_INPUT)
            edit_set_type(value,
                          is_function ? type_declared(value->type)
                                      : type_with_named_sizes(value->type),
                          value->derived);
        type_collect_symbols(value->type, found);
        while (found->len > 0)
            g_hash_table_add(symbols, g_ptr_array_steal_index_fast(found, 0));
    }
    return symbols;
}

bool propagate_all(Model *model, PropagateMode mode, GError **error) {
    infer_renew_budget(model);
    for (guint i = 0; i < model->programs->len; i++) {
        const Program *program = model_program(model, i);
        g_autoptr(GHashTable) symbols =
            program->graph->dialect->only_declares ? take_inputs(program) : NULL;
        Sweep sweep = {mode, symbols, 0, program->graph->n_nodes};
        if ((symbols || mode != PROPAGATE_PROVE) && !walk_graph(&sweep, program->graph, error))
            return false;
    }
    infer_renew_budget(model);
    return true;
}
