#include "analysis/diff/match_keys.h"

#include "analysis/diff/match.h"
#include "base/progress.h"
#include "ir/weights/tensor.h"
#include "ops/schema.h"

enum { SAMPLED_ELEMENTS = 8 };

static uint64_t mix(uint64_t hash, uint64_t item) {
    hash = (hash ^ (hash >> 29) ^ item) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ (hash >> 32);
}

static uint64_t hash_values(const Type *type, const Storage *storage) {
    uint64_t hash = mix(type->dtype, (uint64_t)type->rank), count;
    for (int i = 0; i < type->rank; i++) {
        int64_t size = -1;
        sym_as_int(type->sizes[i], &size);
        hash = mix(hash, (uint64_t)size);
    }
    double samples[SAMPLED_ELEMENTS] = {0};
    if (tensor_check(type, storage, &count, NULL) &&
        tensor_read_doubles(type, storage, 0, MIN(count, SAMPLED_ELEMENTS), samples, NULL))
        for (int i = 0; i < SAMPLED_ELEMENTS; i++) {
            uint64_t bits;
            memcpy(&bits, &samples[i], sizeof bits);
            hash = mix(hash, bits);
        }
    return hash;
}

static uint64_t hash_arg(const Keys *keys, const Arg *arg, KeyKind kind) {
    switch (arg->kind) {
    case ARG_VALUE: {
        const Value *value = arg->use.value;
        if (kind == KEY_LOCAL && !value_is_weight(value))
            return ARG_VALUE;
        return mix(keys[value->producer->id].of[kind], (uint64_t)value->index);
    }
    case ARG_GRAPH:
        return kind == KEY_LOCAL ? ARG_GRAPH : keys[arg->graph->output->id].of[kind];
    case ARG_TENSOR:
        return hash_values(arg->tensor.type, arg->tensor.storage);
    case ARG_LIST: {
        uint64_t hash = ARG_LIST;
        for (int i = 0; i < arg->list.count; i++)
            hash = mix(hash, hash_arg(keys, &arg->list.items[i], kind));
        return hash;
    }
    default:
        return arg_hash(arg);
    }
}

static bool is_default(const Schema *schema, const NamedArg *arg) {
    const Param *param = schema && arg->name ? schema_param(schema, arg->name) : NULL;
    if (param && param->has_default)
        return match_same_literal(&arg->arg, &param->default_value, param->list_length > 0);
    return arg->arg.kind == ARG_NONE;
}

static Keys keys_of(const Keys *keys, const Node *node, guint position) {
    uint64_t op = g_str_hash(node->op), own = op;
    for (int i = 0; i < node->n_results; i++) {
        const Value *value = node->results[i];
        if (value_is_weight(value) || value->storage)
            own = mix(own, hash_values(type_shown(value->type), value->storage));
        else if (value->kind == VALUE_INPUT)
            own = mix(own, position);
    }
    Keys result = {{[KEY_HISTORY] = own, [KEY_LOCAL] = own, [KEY_OPERATOR] = op}};
    const Schema *schema = node->kind == NODE_OPERATOR ? schema_of(node) : NULL;
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *arg = &node->args[i];
        if (is_default(schema, arg))
            continue;
        /* A sum, since named arguments may come in any order. */
        uint64_t slot = node->kind == NODE_OPERATOR && arg->name ? g_str_hash(arg->name) : (guint)i;
        result.of[KEY_HISTORY] += mix(slot, hash_arg(keys, &arg->arg, KEY_HISTORY));
        result.of[KEY_LOCAL] += mix(slot, hash_arg(keys, &arg->arg, KEY_LOCAL));
    }
    return result;
}

static bool hash_graph(Keys *keys, const Graph *graph, GError **error) {
    guint n_inputs = 0, done = 0;
    FOR_EACH_NODE(node, graph) {
        if (done++ % 256 == 0 && !progress_report("Matching", done, graph->n_nodes, error))
            return false;
        for (int i = 0; i < node->n_bodies; i++)
            if (!hash_graph(keys, node->bodies[i], error))
                return false;
        keys[node->id] = keys_of(keys, node, n_inputs);
        n_inputs += node->kind == NODE_PLACEHOLDER && node_result(node)->kind == VALUE_INPUT;
    }
    return true;
}

Keys *match_keys(const Model *model, GError **error) {
    g_autofree Keys *keys = g_new0(Keys, model_node_limit(model) + 1);
    for (guint i = 0; i < model->programs->len; i++)
        if (!hash_graph(keys, model_program(model, i)->graph, error))
            return NULL;
    return g_steal_pointer(&keys);
}
