#include "ops/dialect.h"

static const Dialect *const of_programs[] = {&aten_dialect, &edge_dialect, &executorch_dialect,
                                             &onnx_dialect};
static const struct {
    const char *backend;
    const Dialect *dialect;
} of_delegates[] = {
    {"XnnpackBackend", &xnnpack_dialect},
    {"TOSABackend", &tosa_dialect},
    {"VulkanBackend", &vulkan_dialect},
};

const Dialect *dialect_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(of_programs); i++)
        if (g_str_equal(of_programs[i]->name, name))
            return of_programs[i];
    return NULL;
}

const Dialect *dialect_of_backend(const char *backend) {
    for (size_t i = 0; i < G_N_ELEMENTS(of_delegates); i++)
        if (g_str_equal(backend, of_delegates[i].backend))
            return of_delegates[i].dialect;
    return NULL;
}

const OperatorSet *operators_of(const Node *node) {
    return node->graph->dialect->operators;
}

const Record *record_named(const OperatorSet *operators, const char *name) {
    static GHashTable *indexes;
    if (!indexes)
        indexes = g_hash_table_new(NULL, NULL);
    GHashTable *index = g_hash_table_lookup(indexes, operators);
    if (!index) {
        index = g_hash_table_new(g_str_hash, g_str_equal);
        g_hash_table_insert(indexes, (OperatorSet *)operators, index);
        for (const Record *record = operators->records;
             record < operators->records + operators->n_records; record++)
            g_hash_table_insert(index, (char *)record->name, (Record *)record);
    }
    return g_hash_table_lookup(index, name);
}

const Record *record_of(const Node *node) {
    typedef struct {
        const OperatorSet *operators;
        const Record *record;
    } Found;
    static const Record none = {""};
    static GHashTable *by_op;
    if (node->kind != NODE_OPERATOR)
        return &none;
    if (!by_op)
        by_op = g_hash_table_new(NULL, NULL);
    Found *found = g_hash_table_lookup(by_op, node->op);
    if (!found)
        g_hash_table_insert(by_op, (char *)node->op, found = g_new0(Found, 1));
    const OperatorSet *operators = operators_of(node);
    if (found->operators != operators)
        *found = (Found){operators, operators->find_record ? operators->find_record(node->op)
                                                           : record_named(operators, node->op)};
    return found->record ? found->record : &none;
}

Family family_of(const Node *node) {
    return record_of(node)->family;
}

bool has_fact(const Node *node, Fact fact) {
    return (record_of(node)->facts & fact) != 0;
}

bool has_fact_within(const Node *node, Fact fact) {
    for (int i = 0; i < node->n_bodies; i++)
        FOR_EACH_NODE(inner, node->bodies[i])
            if (has_fact_within(inner, fact))
                return true;
    return has_fact(node, fact);
}

Value *first_tensor(const Node *node) {
    const Schema *schema = schema_of(node);
    for (int i = 0; schema && i < schema->n_params; i++) {
        if (schema->params[i].keyword_only)
            continue;
        Value *first = arg_as_value(node_arg(node, schema->params[i].name));
        return first && type_is_tensor(first->type) ? first : NULL;
    }
    return NULL;
}
