/* Finds a node's rule, and derives the other forms of an operator from its functional one. */
#include "ops/dialect.h"

#include <string.h>

#include "ops/aten/registry.h"
#include "ops/aten/rules/rules.h"

static const AtenRule *const families[] = {
    attention_rules, control_rules,   convolution_rules, copy_rules,      einsum_rules,
    factory_rules,   fft_rules,       index_rules,       join_rules,      loss_rules,
    matmul_rules,    norm_rules,      pad_rules,         pointwise_rules, pool_rules,
    quantize_rules,  recurrent_rules, reduce_rules,      resample_rules,  reshape_rules,
    scalar_rules,    scatter_rules,   split_rules,       view_rules,
};

typedef struct {
    const AtenName *name;
    const Schema *schema;
    const AtenRule *rule;
    bool returns_self; /* in place, with its shape and strides kept */
    int first_out;     /* the first parameter that receives a result, or -1 */
    bool hides_dtype;  /* an out form that takes its dtype from its destination alone */
} Operator;

static GHashTable *index_rules_by_name(void) {
    GHashTable *rules = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        for (const AtenRule *rule = families[i]; rule->operators; rule++) {
            g_auto(GStrv) words = g_strsplit(rule->operators, " ", -1);
            for (char **word = words; *word; word++) {
                char *key = g_strconcat(strchr(*word, ':') ? "" : "aten.", *word, NULL);
                g_hash_table_insert(rules, g_strdelimit(key, ":", '.'), (void *)rule);
            }
        }
    }
    return rules;
}

static const AtenRule *find_rule(const AtenName *name) {
    static GHashTable *rules;
    if (!rules)
        rules = index_rules_by_name();
    g_autofree char *exact = g_strconcat(name->base, ".", name->overload, NULL);
    const AtenRule *rule = g_hash_table_lookup(rules, exact);
    return rule ? rule : g_hash_table_lookup(rules, name->base);
}

static Operator *describe(const char *op) {
    Operator *found = g_new0(Operator, 1);
    const AtenName *name = found->name = aten_name(op);
    const Schema *schema = found->schema = aten_find_schema(NULL, op);
    if (schema || g_str_has_prefix(name->base, "higher_order."))
        found->rule = find_rule(name);
    found->first_out = -1;
    if (!schema)
        return found;
    found->returns_self = name->in_place && schema->n_returns == 1 &&
                          !(schema->tags & TAG_INPLACE_VIEW) &&
                          !g_str_equal(name->base, "aten.set");
    for (int i = schema->n_params - 1; i >= 0; i--)
        if (schema->params[i].written && schema->params[i].keyword_only)
            found->first_out = i;
    if (found->first_out >= 0 && !schema_param(schema, "dtype")) {
        g_autofree char *functional = g_strconcat(name->base, ".default", NULL);
        const Schema *sibling = aten_find_schema(NULL, functional);
        found->hides_dtype = sibling ? schema_param(sibling, "dtype") != NULL
                                     : schema->params[0].type != PARAM_TENSOR;
    }
    return found;
}

static const Operator *find_operator(const char *interned) {
    static GHashTable *operators;
    if (!operators)
        operators = g_hash_table_new(NULL, NULL);
    Operator *found = g_hash_table_lookup(operators, interned);
    if (!found) {
        found = describe(interned);
        g_hash_table_insert(operators, (void *)interned, found);
    }
    return found;
}

static void survey_operands(Op *op) {
    FOR_EACH_OPERAND(use, op->node) {
        op->symbolic = op->symbolic || type_is_dynamic(use->value->type);
        if (!op->device)
            op->device = use->value->type->device;
    }
    const Arg *device = node_arg(op->node, "device");
    if (device && device->kind == ARG_DEVICE)
        op->device = g_str_equal(device->text, "cpu") ? NULL : device->text;
    op->autocast = control_in_autocast(op->node->graph);
}

static void forget_findings(Inference *inference) {
    inference->status = INFER_OK;
    g_clear_pointer(&inference->problem, g_free);
    g_ptr_array_set_size(inference->types, 0);
    g_ptr_array_set_size(inference->assumptions, 0);
}

static void give_unknown_results(const Op *op) {
    const Schema *schema = op->schema;
    int declared = schema ? schema->n_returns : 0;
    bool is_list = declared == 1 && schema->returns[0].is_list;
    int count = is_list ? op->node->n_results : MAX(declared, op->node->n_results);
    for (int i = 0; i < count; i++) {
        int at = is_list ? 0 : i;
        bool is_tensor = at < declared && schema->returns[at].type == PARAM_TENSOR;
        infer_result(op->inference,
                     is_tensor ? type_tensor(DTYPE_UNKNOWN, RANK_UNKNOWN, NULL) : type_unknown());
    }
}

/* The functional rule has checked the operands; the result is the first of them. */
static void return_self(Op *op) {
    GPtrArray *types = op->inference->types;
    const Value *self = arg_as_value(op_arg(op, op_param(op, 0)));
    if (!self) {
        infer_invalid(op->inference, "needs a tensor to write to");
        return;
    }
    const Type *computed = types->len ? types->pdata[0] : type_unknown();
    if (type_is_tensor(computed) && type_is_tensor(self->type) && self->type->rank >= 0)
        op_need_shape(op, *computed, self->type->rank, self->type->sizes);
    g_ptr_array_set_size(types, 0);
    Type result = *self->type;
    result.n_content = 0;
    result.content = NULL;
    infer_result(op->inference, type_intern(&result));
}

/* An out form writes whatever dtype its destination has, and autocast has rules of its own. */
static Dtype final_dtype(const Op *op, const Operator *found, int result, Dtype computed) {
    const Value *out = found->first_out < 0
                           ? NULL
                           : arg_as_value(op_arg(op, op_param(op, found->first_out + result)));
    if (out)
        return out->type->dtype;
    if (found->hides_dtype || (op->autocast && dtype_category(computed) == CATEGORY_FLOAT))
        return op_stored(op, result)->dtype;
    return computed;
}

static void adjust_results(const Op *op, const Operator *found) {
    GPtrArray *types = op->inference->types;
    for (guint i = 0; i < types->len; i++) {
        Type result = *(const Type *)types->pdata[i];
        if (result.kind != TYPE_TENSOR || result.rank < 0)
            continue;
        if (found->name->is_copy)
            result = meta_fresh(result);
        result.dtype = final_dtype(op, found, (int)i, result.dtype);
        types->pdata[i] = (void *)type_intern(&result);
    }
}

static void infer(Inference *inference) {
    const Operator *found = find_operator(inference->node->op);
    if (!found->rule && !found->returns_self) {
        inference->status = INFER_NO_RULE;
        return;
    }
    Op op = {.inference = inference,
             .node = inference->node,
             .ranges = inference->ranges,
             .schema = found->schema,
             .name = found->name};
    survey_operands(&op);
    if (found->rule) {
        op.variant = found->rule->variant;
        found->rule->infer(&op);
    }
    if (op.gave_up)
        forget_findings(inference);
    if (found->returns_self)
        return_self(&op);
    else if (op.gave_up)
        give_unknown_results(&op);
    else if (found->name->is_copy || found->first_out >= 0 || op.autocast)
        adjust_results(&op, found);
    if (inference->status == INFER_INVALID)
        g_ptr_array_set_size(inference->types, 0);
}

const Dialect aten_dialect = {aten_find_schema, aten_list_operators, infer, control_body_inputs};
