#include "analysis/cost/precision.h"

#include "analysis/cost/macs.h"
#include "analysis/measure.h"
#include "ops/quantization.h"
#include "ops/record.h"
#include "ops/runtime.h"

enum { MAX_STEPS = 8 };

static bool is_float(const Value *value) {
    return type_is_tensor(value->type) && dtype_category(value->type->dtype) == CATEGORY_FLOAT &&
           dtype_bits(value->type->dtype) > 8;
}

static bool only_moves(const Node *node) {
    Family family = family_of(node);
    return family == FAMILY_IDENTITY || family == FAMILY_DROPOUT ||
           (family >= FAMILY_PERMUTE && family <= FAMILY_SPLIT) || runtime_is_planned(node) ||
           runtime_is_control(node);
}

static bool computes(const Node *node) {
    Family family = family_of(node);
    return node->kind == NODE_OPERATOR && node->operands && node->n_results > 0 &&
           !node->n_bodies && !only_moves(node) && family != FAMILY_CAST &&
           (family < FAMILY_CONSTANT) && !runtime_backend(node) &&
           role_quantization(node) == QUANTIZATION_NONE;
}

/* Back ends fold such a bound into the operator before it. */
static bool is_clamp(const Node *node) {
    return record_of(node)->math == MATH_RELU || record_of(node)->math == MATH_CLAMP ||
           has_fact(node, BOUNDS);
}

static bool is_dequantized(const Value *value) {
    for (int step = 0; step < MAX_STEPS && only_moves(value->producer) && value->producer->operands;
         step++)
        value = value->producer->operands->value;
    return role_quantization(value->producer) == QUANTIZATION_DEQUANTIZE;
}

static bool gets_quantized(const Value *value, int steps) {
    FOR_EACH_USE(use, value) {
        const Node *user = use->node;
        if (role_quantization(user) != QUANTIZATION_QUANTIZE && family_of(user) != FAMILY_SIZE &&
            !(steps > 0 && (only_moves(user) || is_clamp(user)) && user->n_results == 1 &&
              gets_quantized(user->results[0], steps - 1)))
            return false;
    }
    return value->n_uses > 0;
}

static bool is_product(const Node *node) {
    Family family = family_of(node);
    return family == FAMILY_MATMUL || family == FAMILY_LINEAR || family == FAMILY_CONVOLUTION;
}

static bool is_annotated(const Node *node) {
    guint n_dequantized = 0;
    const Node *before = node->operands->value->producer;
    if (is_clamp(node) && computes(before) && !is_clamp(before) && is_annotated(before))
        return true;
    FOR_EACH_OPERAND(use, node) {
        if (is_dequantized(use->value))
            n_dequantized++;
        else if (is_float(use->value) && !use->value->storage)
            return false;
    }
    /* With its weight quantized too, it may give floats: so does dynamic quantization. */
    return n_dequantized > 0 &&
           ((is_product(node) && n_dequantized > 1) || gets_quantized(node->results[0], MAX_STEPS));
}

static bool is_quantized(const Value *value) {
    Quant quant;
    return quant_of(value, &quant);
}

Precision precision_of(const Node *node) {
    if (!computes(node))
        return PRECISION_NONE;
    const Value *first = node->operands->value;
    if (is_quantized(first) || is_quantized(node->results[0]) ||
        (is_product(node) && dtype_bits(first->type->dtype) == 8))
        return PRECISION_QUANTIZED;
    if (!is_float(node->results[0]))
        return PRECISION_NONE;
    return !node->instruction && is_annotated(node) ? PRECISION_QUANTIZED : PRECISION_FLOAT;
}

/* Which quantized activations count. Dynamic quantization leaves all but products in floats on
 * purpose, so only a product stands out between two of those. */
enum { STATIC_ONLY, DYNAMIC_TOO, N_KINDS };

/* The values that have such an activation before them, and after them. */
typedef struct {
    GHashTable *before, *after;
} Surroundings;

static bool is_quantized_activation(const Value *value, int kind) {
    const Use *source = value->producer->operands;
    Quant quant;
    return !value->storage && !(source && source->value->storage) && quant_of(value, &quant) &&
           (kind == DYNAMIC_TOO || quant.scheme != QUANT_DYNAMIC);
}

/* Carries marks between a delegate call and its body: at the inputs, or at the outputs. */
static void link_body(const Node *call, bool inputs, GHashTable *marked, bool forwards) {
    const Graph *body = call->bodies[0];
    g_autoptr(GPtrArray) placeholders = graph_inputs(body);
    const Arg *operands = node_arg(call, "inputs");
    int count = !inputs ? MIN(call->n_results, body->output->n_args)
                : operands && operands->kind == ARG_LIST
                    ? MIN(operands->list.count, (int)placeholders->len)
                    : 0;
    for (int i = 0; i < count; i++) {
        Value *from = arg_as_value(inputs ? &operands->list.items[i] : &body->output->args[i].arg);
        Value *to = inputs ? placeholders->pdata[i] : call->results[i];
        if (from && g_hash_table_contains(marked, forwards ? from : to))
            g_hash_table_add(marked, forwards ? to : from);
    }
}

static bool has_delegated_body(const Node *node) {
    return runtime_is_delegate(node) && node->n_bodies > 0;
}

/* Marks the values that a quantized activation leads to or, backwards, that lead to one. */
static void spread(const Graph *graph, GHashTable *marked, bool forwards, int kind) {
    for (const Node *node = forwards ? graph->first : graph->output; node;
         node = forwards ? node->next : node->previous) {
        bool reached = false;
        if (has_delegated_body(node)) {
            link_body(node, forwards, marked, forwards);
            spread(node->bodies[0], marked, forwards, kind);
            link_body(node, !forwards, marked, forwards);
            continue;
        }
        if (family_of(node) == FAMILY_SIZE)
            continue;
        FOR_EACH_OPERAND(use, node)
            reached = reached || (forwards && g_hash_table_contains(marked, use->value));
        for (int i = 0; i < node->n_results; i++) {
            Value *result = node->results[i];
            if ((forwards && reached) || is_quantized_activation(result, kind))
                g_hash_table_add(marked, result);
            reached = reached || (!forwards && g_hash_table_contains(marked, result));
        }
        FOR_EACH_OPERAND(use, node)
            if (!forwards && reached)
                g_hash_table_add(marked, use->value);
    }
}

/* The island of the nearest operator that feeds it in floats. */
static GPtrArray *island_before(GHashTable *islands, const Node *node) {
    FOR_EACH_OPERAND(use, node) {
        GPtrArray *island = g_hash_table_lookup(islands, use->value->producer);
        if (island && is_float(use->value))
            return island;
    }
    return NULL;
}

static void collect(const Graph *graph, const Surroundings *around, GHashTable *by_node,
                    GPtrArray *islands) {
    FOR_EACH_NODE(node, graph) {
        if (has_delegated_body(node))
            collect(node->bodies[0], around, by_node, islands);
        GPtrArray *island = island_before(by_node, node);
        const Surroundings *own = &around[macs_apply_to(node) ? DYNAMIC_TOO : STATIC_ONLY];
        bool stayed = g_hash_table_contains(own->before, node_result(node)) &&
                      g_hash_table_contains(own->after, node_result(node)) &&
                      precision_of(node) == PRECISION_FLOAT;
        if (stayed && !island)
            g_ptr_array_add(islands, island = g_ptr_array_new());
        if (stayed)
            g_ptr_array_add(island, node);
        if (island && (stayed || only_moves(node)))
            g_hash_table_insert(by_node, node, island);
    }
}

GPtrArray *precision_float_islands(const Graph *graph) {
    GPtrArray *islands = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_node = g_hash_table_new(NULL, NULL);
    Surroundings around[N_KINDS];
    bool has_any = true;
    for (int kind = DYNAMIC_TOO; kind >= STATIC_ONLY; kind--) {
        around[kind] = (Surroundings){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
        if (has_any)
            spread(graph, around[kind].before, true, kind);
        has_any = g_hash_table_size(around[kind].before) > 0;
        if (has_any)
            spread(graph, around[kind].after, false, kind);
    }
    collect(graph, around, by_node, islands);
    for (int kind = 0; kind < N_KINDS; kind++) {
        g_hash_table_unref(around[kind].before);
        g_hash_table_unref(around[kind].after);
    }
    return islands;
}

void precision_measure(Model *model) {
    MeasureId id = MEASURE_PRECISION;
    Measure *measure = measure_start(model, id, "of each operator");
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            Precision precision = precision_of(node);
            const char *text = precision == PRECISION_FLOAT ? "float" : "quantized";
            if (precision)
                measure_set(measure, node, (Reading){precision == PRECISION_FLOAT, text});
        }
    measures_show(model, 1, &id);
}
