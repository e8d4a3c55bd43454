/* What is computed from weights alone becomes a weight. */
#include "analysis/constants.h"
#include "analysis/liveness.h"
#include "ir/journal.h"
#include "ops/build.h"
#include "ops/quantization.h"
#include "pass/layout/restride.h"
#include "pass/support/replace.h"

typedef struct {
    Aliases *aliases;
    Constants *constants;
    GHashTable *sharers;
    uint64_t max_growth;
} Folder;

static uint64_t bytes_of(const Value *value) {
    uint64_t bytes;
    return type_bytes(value->type, NULL, &bytes) ? bytes : 0;
}

static bool has_one_user(const Value *value) {
    FOR_EACH_USE(use, value)
        if (use->node != value->first_use->node)
            return false;
    return true;
}

/* The bytes of the weights that would go with the node. */
static uint64_t bytes_freed(const Folder *folder, Node *site) {
    g_autoptr(GPtrArray) going = g_ptr_array_new();
    uint64_t freed = 0;
    g_ptr_array_add(going, site);
    for (guint i = 0; i < going->len; i++) {
        FOR_EACH_OPERAND(use, (Node *)going->pdata[i]) {
            const Value *value = use->value;
            const Storage *storage = value->storage;
            if (use != value->first_use || !has_one_user(value) || value->producer->n_results > 1)
                continue;
            if (!storage)
                g_ptr_array_add(going, value->producer);
            else if (!storage->pinned &&
                     GPOINTER_TO_UINT(g_hash_table_lookup(folder->sharers, storage)) <= 1)
                freed += MIN(bytes_of(value), storage->size);
        }
    }
    return freed;
}

static bool is_small_enough(const Folder *folder, Node *node) {
    uint64_t added = 0;
    for (int i = 0; i < node->n_results; i++)
        added += node->results[i]->n_uses ? bytes_of(node->results[i]) : 0;
    return added <= folder->max_growth || added - folder->max_growth <= bytes_freed(folder, node);
}

/* Weight-only quantization is often spelled as a cast and a product. */
static bool dequantizes(const Node *node) {
    const Type *result = node_result(node)->type;
    FOR_EACH_OPERAND(use, node) {
        const Type *type = use->value->type;
        if (dtype_bits(type->dtype) <= 8 && type->dtype != DTYPE_BOOL && type_is_static(type) &&
            !sym_is(type_element_count(type), 1) && dtype_bits(result->dtype) > 8)
            return true;
    }
    return role_quantization(node) == QUANTIZATION_DEQUANTIZE;
}

/* A weight is contiguous. An operator that needs the old strides then gets a copy, which would be
 * folded in its turn. */
static bool check_no_copies(PassContext *context, guint mark, GError **error) {
    const Model *model = pass_model(context);
    int growth = replace_growth(model, mark);
    if (!pass_settle(context, NULL, error) && (*error)->code != ERROR_FAILED)
        return false;
    bool has_failed = *error != NULL;
    g_clear_error(error);
    return (!has_failed && replace_growth(model, mark) <= growth) ||
           decline(error, "what follows needs the strides that it has");
}

/* Saving would put an Identity between a weight and an output of another name. */
static void name_weight(const Value *old, Value *weight) {
    const Node *output = old->producer->graph->output;
    replace_pass_name(old, weight);
    for (int i = output->n_args - 1; i >= 0; i--)
        if (arg_as_value(&output->args[i].arg) == weight && *output->args[i].name)
            edit_rename(weight, output->args[i].name, NULL);
}

static bool fold(PassContext *context, Node *node, void *data, GError **error) {
    const Folder *folder = data;
    bool restrides = false;
    for (int i = 0; i < node->n_results; i++)
        restrides |= value_has_odd_layout(node->results[i]);
    if (restrides && !pass_settle(context, NULL, error))
        return false;
    guint mark = journal_pending(pass_model(context))->len;
    g_autofree Value **weights = g_new0(Value *, node->n_results);
    for (int i = 0; i < node->n_results; i++) {
        Value *old = node->results[i];
        Constant constant;
        if (old->n_uses == 0)
            continue;
        if (!constants_find(folder->constants, old, &constant, error) ||
            !constant_verify(constant, error))
            return false;
        const Type *type = constant.type;
        Value *weight = build_constant(node, old->name, type->dtype, type->rank, type->sizes,
                                       constant.storage, error);
        if (!weight)
            return false;
        if (!role_has_strides(node->graph->program)) {
            edit_replace_uses(old, weight);
            liveness_sweep(node);
        } else if (!replace_with_equal(folder->aliases, old, weight, error)) {
            return false;
        }
        weights[i] = weight;
    }
    for (int i = 0; i < node->n_results && !node->graph->parent; i++)
        if (weights[i])
            name_weight(node->results[i], weights[i]);
    return !restrides || check_no_copies(context, mark, error);
}

static bool reads_only_weights(Constants *constants, const Node *node) {
    Constant constant;
    FOR_EACH_OPERAND(use, node)
        if (!use->value->storage || !constants_find(constants, use->value, &constant, NULL))
            return false;
    return node->operands && node->n_bodies == 0 && !role_effects(node) && !role_quantization(node);
}

/* Where tensors have strides, callers could write to the weight; a body has to compute its own. */
static bool stays_for_output(const Node *node) {
    for (int i = 0; i < node->n_results; i++)
        if (value_is_output(node->results[i]))
            return node->graph->parent || role_has_strides(node->graph->program);
    return false;
}

static const Value *first_used_result(const Node *node) {
    for (int i = 0; i < node->n_results; i++)
        if (node->results[i]->n_uses > 0)
            return node->results[i];
    return NULL;
}

/* A result that is left is still known, so what is made of it may yet be folded, and take it along.
 */
static bool run(PassContext *context, Graph *graph, GError **error) {
    int64_t max_growth = option_int(pass_options(context), "max_growth");
    if (max_growth < 0)
        return fail(error, "max_growth is a number of bytes, and cannot be negative");
    if (graph->parent && !role_bodies_capture(graph->program))
        return true;
    g_autoptr(Aliases) aliases = aliases_new(graph);
    g_autoptr(Constants) constants = constants_new(aliases);
    g_autoptr(GHashTable) sharers = NULL;
    g_autoptr(GPtrArray) too_large = g_ptr_array_new();
    PASS_FOR_EACH_NODE(node, context, graph) {
        const Value *result = node->kind == NODE_OPERATOR ? first_used_result(node) : NULL;
        g_autoptr(GError) problem = NULL;
        Constant constant;
        if (!result || result->storage || stays_for_output(node))
            continue;
        if (dequantizes(node)) {
            constants_exclude(constants, result);
        } else if (constants_find(constants, result, &constant, &problem)) {
            sharers = sharers ? sharers : restride_count_sharers(graph->model);
            Folder folder = {aliases, constants, sharers, (uint64_t)max_growth};
            if (is_small_enough(&folder, node))
                restride_rewrite(context, aliases, result, node, fold, &folder);
            else
                g_ptr_array_add(too_large, node);
        } else if (problem && problem->code != ERROR_DECLINED) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        } else if (problem || reads_only_weights(constants, node)) {
            pass_leave(context, node, problem ? problem->message : "it is not evaluated here");
        }
    }
    for (guint i = 0; i < too_large->len; i++)
        if (((Node *)too_large->pdata[i])->live)
            pass_leave(context, too_large->pdata[i], "it would add more bytes than max_growth");
    return true;
}

const Pass fold_constants_pass = {
    .name = "fold-constants",
    .summary = "Store what is computed from weights alone, unless that makes the model larger",
    .options = (const PassOption[]){{"max_growth", OPTION_INT, "65536",
                                     "The bytes that one fold may add to the model"},
                                    {NULL}},
    .visit = VISIT_EVERY_GRAPH,
    .is_cleanup = true,
    .run = run,
};
